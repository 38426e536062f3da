"""A bargainer that searches with the learned score."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from hagglegym.baselines.kit import Script
from hagglegym.baselines.trading.learned_leaf.inputs import OWN_SIZE, RIVAL_SIZE
from hagglegym.baselines.trading.learned_leaf.score import WIDTH, learned_score
from hagglegym.baselines.trading.search.leaf import WEIGHTS
from hagglegym.baselines.trading.search.script import decide
from hagglegym.baselines.trading.search.seats import Bargaining, SearchSeat
from hagglegym.envs.kit import Array, Game, Record, UsageError, rule, setting

_TENSORS = {
    **{name: np.array(weight, float) for name, weight in WEIGHTS.items()},
    "layer": np.empty((OWN_SIZE, WIDTH), np.float32),
    "bias": np.empty(WIDTH, np.float32),
    "out": np.empty(WIDTH, np.float32),
    "rival": np.empty(RIVAL_SIZE, np.float32),
}


class Options(Bargaining):
    blend: float = setting(1.0, "the learned score's share of a leaf; the tuned score has the rest", 0, 1)
    version: Literal[1] = setting(1, "of the score's inputs")


@rule
def act(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return decide(state, config, seat, options, memory, learned_score)


def seat_leaf(game: Game[Any], label: str, tensors: Mapping[str, Array], options: Options) -> Script:
    if {name: tensor.shape for name, tensor in tensors.items()} != {n: like.shape for n, like in _TENSORS.items()}:
        raise UsageError(f"The weights of {label!r} are damaged, or are not those of a leaf score.")
    weights = {name: tensors[name].astype(like.dtype) for name, like in _TENSORS.items()}
    bargaining = Bargaining(**{name: getattr(options, name) for name in Bargaining.model_fields})
    return SearchSeat(label, "", act, bargaining, weights={**weights, "blend": options.blend}).policy(game, label, {})
