"""What a seat thinks with during one decision."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hagglegym.baselines.trading.search.moves import MOST_MOVES, MOVE_LIST
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS
from hagglegym.envs.games.trading.state import STATE
from hagglegym.envs.kit import Record, layout

Leaf: TypeAlias = Callable[[Record, Record, int, Any], float]
"""A `@rule` of `(state, config, seat, judge)`: that seat's standing in leaf points, and `WIN` once it has won."""

MAX_NODES = 1000
_CAPACITY = MAX_NODES + MOST_MOVES  # the last node to be expanded gets all its children

TREE = layout(
    size=np.int64,
    spent=np.int64,  # leaves scored
    moves=MOVE_LIST,
    keys=(np.uint64, _CAPACITY),  # equal for lines that make the same moves in another order
    values=(np.float64, _CAPACITY),
    urgency=(np.float64, _CAPACITY),  # the most urgent node is expanded next
    openings=(np.int64, _CAPACITY),  # the first action of each node's line
    parents=(np.int64, _CAPACITY),
    actions=(np.int64, _CAPACITY),  # that lead from each node's parent to it
    states=(STATE, _CAPACITY),
)

DESK = layout(
    world=STATE,  # the game, with all that the seat can't see drawn anew
    waiting=(np.float64, MAX_PLAYERS),  # each seat's best line with no swap, or NaN until it is needed
    prices=(np.float64, MAX_PLAYERS),  # each seat's threat, as far as it is charged for
    tree=TREE,
)


class Mind(NamedTuple):
    """It holds no true state, so nothing that is given only a mind can peek."""

    seat: int
    config: Record
    options: Record
    desk: Record
    leaf: Leaf
    judge: Any  # what the leaf score works with: the options, or the trader's `Judge`
