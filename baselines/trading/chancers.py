"""Seats that move by lot. They draw a kind of move first, so that 430 terms count for no more than one roll."""

import numpy as np

from hagglegym.baselines.roster import Baseline
from hagglegym.envs.chance import below
from hagglegym.envs.compiled import rule
from hagglegym.envs.records import Array, Record
from hagglegym.envs.trading.actions import FIRST_ACTION, MOVES, Move
from hagglegym.envs.trading.geometry import only, take_lowest

EVEN = np.ones(MOVES, np.int64)
KEEN = EVEN.copy()
KEEN[[Move.CITY, Move.SETTLEMENT, Move.BUY_CARD]] = 1000, 100, 10


@rule
def _count_legal(mask: Array, move: int) -> int:
    count = 0
    for action in range(FIRST_ACTION[move], FIRST_ACTION[move + 1]):
        count += int(mask[action])
    return count


@rule
def _draw_action(seat: Record, weights: Array) -> int:
    mask, moves, total = seat["mask"], 0, 0
    for move in range(MOVES):
        if _count_legal(mask, move):
            moves, total = moves | only(move), total + weights[move]
    to_skip = below(seat["luck"], total)
    while to_skip >= 0:
        move, moves = take_lowest(moves)
        to_skip -= weights[move]
    to_skip, action = below(seat["luck"], _count_legal(mask, move)), FIRST_ACTION[move] - 1
    while to_skip >= 0:
        action += 1
        to_skip -= int(mask[action])
    return action


@rule
def act_evenly(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return _draw_action(seat, EVEN)


@rule
def act_keenly(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return _draw_action(seat, KEEN)


RANDOM = Baseline("random", "any kind of legal move, and then any move of that kind", act_evenly)
WEIGHTED = Baseline("weighted", "random, but prefers cities, then settlements, then development cards", act_keenly)
