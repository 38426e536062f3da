"""All that is known of earlier formats. What a release stored passes through here, and comes out in today's form."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

# The first trader's `strength` network was narrower and read fewer inputs. Zeros in their place change no output.
TRADER_PADDING: dict[tuple[int, ...], Any] = {
    (147, 64): ((0, 49), (0, 64)),
    (64,): (0, 64),
    (64, 32): ((0, 64), (0, 0)),
}


def trading_manifest(stored: dict[str, Any]) -> dict[str, Any]:
    """The contents of a `run.json` of format 1, in which the design `trading` meant an earlier network."""
    recipe = dict(stored["recipe"])
    network = dict(stored["network"])
    asked = dict(recipe.get("network", {}))
    for table in network, asked:
        if table.get("design") == "trading":
            table["design"] = "trading.stored"
    if stored["game"] == "trading" and recipe.get("algo") in ("leaf", "trader"):
        network.pop("sparring", None)  # an option of training, which the recipe keeps
        for table in network, asked:
            table.pop("version", None)
            table.pop("reads_rivals", None)
    if asked:
        recipe["network"] = asked
    return {**stored, "recipe": recipe, "network": network}


def trader_arrays(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The tensors of a policy file or a checkpoint. Any that are not an earlier trader's stay as they are."""
    if not {"strength.first", "consent.first"} <= {name.rpartition("/")[2] for name in stored}:
        return dict(stored)
    arrays = {}
    for name, array in stored.items():
        of_strength = re.search(r"strength\.|^optimizer[012]/", name)  # the optimiser numbers the same tensors
        padding = TRADER_PADDING.get(tuple(array.shape)) if of_strength else None
        arrays[name.replace("consent.", "acceptance.")] = np.pad(array, padding) if padding else array
    return arrays
