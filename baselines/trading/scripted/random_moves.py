"""Seats that move at random. They draw a kind of move first, so that 430 terms count for no more than one roll."""

import numpy as np

from hagglegym.baselines.kit import Baseline
from hagglegym.envs.games.trading.actions import FIRST_ACTION, MOVE_OF, MOVES, Move
from hagglegym.envs.games.trading.geometry import has, only, take_lowest
from hagglegym.envs.kit import WINDOW, Array, Record, below, count_bits, flags_as_bits, inlined_rule, lowest_bit, rule

EVEN = np.ones(MOVES, np.int64)
KEEN = EVEN.copy()
KEEN[[Move.CITY, Move.SETTLEMENT, Move.BUY_CARD]] = 1000, 100, 10


# The mask is read a window at a time. `IN_WINDOW[move, window]` is the set of that kind's actions there.
WINDOWS = len(MOVE_OF) // WINDOW
assert len(MOVE_OF) == WINDOWS * WINDOW
_OF_KIND = np.equal.outer(range(MOVES), MOVE_OF)
IN_WINDOW = np.array([[flags_as_bits(flags, w * WINDOW) for w in range(WINDOWS)] for flags in _OF_KIND])


@rule
def _legal_in(mask: Array, move: int, window: int) -> int:
    return flags_as_bits(mask, window * WINDOW) & IN_WINDOW[move, window]


@inlined_rule
def _draw_move(seat: Record, weights: Array) -> int:
    moves = total = 0
    for window in range(WINDOWS):
        actions = flags_as_bits(seat["mask"], window * WINDOW)
        while actions:
            move = MOVE_OF[window * WINDOW + lowest_bit(actions)]
            total += 0 if has(moves, move) else weights[move]
            moves |= only(move)
            actions = actions & ~IN_WINDOW[move, window]
    to_skip = below(seat["luck"], total)
    while to_skip >= 0:
        move, moves = take_lowest(moves)
        to_skip -= weights[move]
    return move


@inlined_rule
def _draw_action(seat: Record, move: int) -> int:
    mask = seat["mask"]
    first = FIRST_ACTION[move]
    end = FIRST_ACTION[move + 1]
    if end - first == 1:
        return first
    window = first // WINDOW
    count = 0
    for each in range(window, (end - 1) // WINDOW + 1):
        count += count_bits(_legal_in(mask, move, each))
    to_skip = below(seat["luck"], count)
    actions = _legal_in(mask, move, window)
    while to_skip >= count_bits(actions):
        to_skip -= count_bits(actions)
        window += 1
        actions = _legal_in(mask, move, window)
    for _ in range(to_skip):
        actions &= actions - 1
    return window * WINDOW + lowest_bit(actions)


@rule
def act_evenly(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return _draw_action(seat, _draw_move(seat, EVEN))


@rule
def act_keenly(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return _draw_action(seat, _draw_move(seat, KEEN))


RANDOM = Baseline("random", "any kind of legal move, and then any move of that kind", act_evenly)
WEIGHTED = Baseline("weighted", "random, but prefers cities, then settlements, then development cards", act_keenly)
