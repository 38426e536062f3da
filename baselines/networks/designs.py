"""Finds the networks that games bring of their own."""

from typing import Any

from torch import nn

from hagglegym.baselines.networks.bodies import ACTIVATIONS
from hagglegym.baselines.roster import own_roster
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError, look_up


def own_design(shape: Any, inputs: int, actions: int) -> nn.Module:
    """The network that `shape.design` names, as `GAME` or `GAME.NAME`."""
    game, _, name = shape.design.partition(".")
    design = own_roster(game).network if game in registry.GAMES else None
    if design is not None and name:
        design = look_up(f"{game} network", name, own_roster(game).other_networks)
    if design is None:
        raise UsageError(f"No game called {shape.design!r} has a network of its own.")
    body = registry.loaded(design, f"the network of {shape.design!r}")
    if (inputs, actions) != body.spaces or shape.head != "free":
        raise UsageError(f"The network of {shape.design} plays only that game, and takes no other head.")
    return body(shape.width, shape.depth, ACTIVATIONS[shape.activation])
