"""The learned score, compiled: the log odds of winning, as the seat's own strength against its rivals' together."""

import math

import numpy as np

from hagglegym.baselines.trading.learned_leaf.inputs import INPUTS, OWN_SIZE, RIVAL_SIZE, SIZE, describe
from hagglegym.baselines.trading.search.leaf import WIN, appraise
from hagglegym.envs.games.trading.state import points
from hagglegym.envs.kit import Array, Record, borrow, clear, layout, rule

WIDTH = 32  # hidden units. The first is not rectified
POINTS_PER_LOG_ODDS = 50.0  # so that a victory point is worth about as much as in the tuned score

_SCRATCH = layout(inputs=INPUTS, hidden=(np.float32, WIDTH))


@rule
def learned_score(state: Record, config: Record, seat: int, weights: Record) -> float:
    if points(state, seat) >= config["points"]:
        return WIN
    return _blended(np.empty(1, _SCRATCH), state, config, seat, weights)  # an argument lasts until the call is over


@rule
def _blended(room: Array, state: Record, config: Record, seat: int, weights: Record) -> float:
    scratch, numbers = room[0], borrow(room).view(np.float32)
    appraisal = appraise(state, config, seat, weights)
    clear(scratch["inputs"])
    describe(state, config, seat, appraisal, scratch["inputs"])
    log_odds = _own_strength(numbers, scratch["hidden"], weights) - _rivals_strength(numbers, config, weights)
    return (1 - weights["blend"]) * appraisal.score + weights["blend"] * POINTS_PER_LOG_ODDS * log_odds


@rule
def _own_strength(numbers: Array, hidden: Array, weights: Record) -> float:
    layer = weights["layer"]
    for unit in range(WIDTH):
        hidden[unit] = weights["bias"][unit]
    for at in range(0, OWN_SIZE, 4):  # a multiple of 4. Taking four at once saves loading and storing the sums
        a, b, c, d = numbers[at], numbers[at + 1], numbers[at + 2], numbers[at + 3]
        for unit in range(WIDTH):
            first = a * layer[at, unit] + b * layer[at + 1, unit]
            hidden[unit] += first + (c * layer[at + 2, unit] + d * layer[at + 3, unit])
    strength = hidden[0] * weights["out"][0]
    for unit in range(1, WIDTH):
        strength += (hidden[unit] + abs(hidden[unit])) * np.float32(0.5) * weights["out"][unit]  # with no branch
    return float(strength)


@rule
def _rivals_strength(numbers: Array, config: Record, weights: Record) -> float:
    odds = 0.0
    for first in range(OWN_SIZE, min(SIZE, OWN_SIZE + (config["players"] - 1) * RIVAL_SIZE), RIVAL_SIZE):
        strength = np.float32(0.0)
        for index in range(RIVAL_SIZE):
            strength += numbers[first + index] * weights["rival"][index]
        odds += math.exp(strength)
    return math.log(odds)
