"""The trader's chances of winning, for shaping another learner's rewards. Unlike a seat, this reads every hand."""

import math
import threading
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Policy, Script
from hagglegym.baselines.trading.trader.layers import activations_layout, evaluate
from hagglegym.baselines.trading.trader.seat import act
from hagglegym.baselines.trading.trader.standing import STANDING, WIDE, describe_standing
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS
from hagglegym.envs.games.trading.state import STATE
from hagglegym.envs.kit import Array, Game, Record, clear, layout, rule, run_compiled

KNOWN = layout(key=np.uint64, chances=(np.float64, MAX_PLAYERS))
SLOT_BITS = 15
ROOM = layout(activations=activations_layout(STANDING, WIDE), known=(KNOWN, 2**SLOT_BITS))


def _key_factors() -> Array:
    """A position's key is the sum of its bytes, each times its factor. That is 0 for what only talk changes."""
    talk = np.zeros(1, STATE)
    talk["offer"] = talk["phase"] = talk["offers_made"] = -1
    for name in "counter", "answer", "refusal", "request":
        talk["seats"][name] = -1
    return np.random.default_rng(0).integers(2**64, size=STATE.itemsize, dtype=np.uint64) * (talk.view(np.uint8) == 0)


_FACTORS = _key_factors()


class ChancesOfWinning:
    """Most positions are asked about again: before the next step, after talk, and for another seat."""

    def __init__(self, config: Array, options: Array) -> None:
        self._config = config
        self._options = options
        self._rooms: dict[int, Array] = {}  # by thread

    def __call__(self, states: Array, seats: Array) -> Array:
        if (thread := threading.get_ident()) not in self._rooms:
            self._rooms[thread] = np.zeros(1, ROOM)
        as_bytes = states[:, None].view(np.uint8)
        chances = np.empty(len(states))
        run_compiled(
            _fill_in_chances, self._config, self._options, states, as_bytes, seats, self._rooms[thread], chances
        )
        return chances


def potential_of(game: Game[Any], policy: Policy) -> ChancesOfWinning | None:
    return ChancesOfWinning(game.config, policy.options) if isinstance(policy, Script) and policy.act is act else None


def _fill_in_chances(
    config: Array, options: Array, states: Array, as_bytes: Array, seats: Array, room: Array, chances: Array
) -> None:
    for row in range(len(states)):
        key = np.uint64(1)
        for index in range(len(_FACTORS)):
            key += _FACTORS[index] * as_bytes[row, index]
        entry = room[0]["known"][key >> np.uint64(64 - SLOT_BITS)]
        if entry["key"] != key:
            entry["key"] = key
            _judge(states[row], config[0], options[0], room[0], entry["chances"])
        chances[row] = entry["chances"][seats[row]]


@rule
def _judge(state: Record, config: Record, options: Record, room: Record, chances: Array) -> None:
    activations = room["activations"]
    standing = activations["inputs"]["named"]
    total = 0.0
    clear(activations)  # or the last bits would depend on what was asked before
    for seat in range(config["players"]):
        describe_standing(state, config, seat, True, options, standing)
        chances[seat] = math.exp(evaluate(activations, options["strength"]))
        total += chances[seat]
    for seat in range(config["players"]):
        chances[seat] /= total
