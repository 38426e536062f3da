"""The records that `Tables` and its kernels share: a table, its seats, the lineup and the house rules."""

from enum import IntEnum
from typing import Any

import numpy as np

from hagglegym.envs.chance import STREAM
from hagglegym.envs.game import Game
from hagglegym.envs.records import layout

DRAWN = -1  # in place of the entrant's seat: let the deal choose it
GIVEN = -2  # in place of the entrant's seat: all seats are filled already
ALL_FINE = -1


class Role(IntEnum):
    CALLER = 0  # whoever steps the environment
    SCRIPT = 1
    BATCH = 2


class Luck(IntEnum):
    """The first streams under a deal's key. Each seat's policy has one of those that follow."""

    GAME = 0
    SEAT = 1
    ORDER = 2
    POLICIES = 3


ENTRY = layout(role=np.int64, code=np.uintp, options=np.uintp)
HOUSE = layout(
    players=np.int64,
    max_steps=np.int64,
    skip_forced=np.bool_,
    strict=np.bool_,  # refuse masked actions
    last_asked=np.int64,  # which entry of the lineup is to blame if a script fails
    dealer=STREAM,
)


def table_layout(game: Game[Any]) -> np.dtype:
    seat = layout(
        luck=STREAM,
        reward=np.float64,  # earned and not yet collected
        total=np.float64,
        number=np.int32,
        entry=np.int32,  # who sits here, as an index into the lineup
        choices=np.int32,  # how many actions are legal; 0 when the seat need not act
        illegal_moves=np.int32,
        role=np.int8,
        waiting=np.bool_,  # for an answer from Python
        illegal=np.bool_,  # its last answer was replaced
        mask=(np.uint8, len(game.actions)),  # numba has no arrays of bool inside records
    )
    return layout(
        seed=np.uint64,
        next_deal=np.uint64,
        steps=np.int64,
        steps_collected=np.int64,
        seat_wish=np.int32,
        entrant_seat=np.int32,
        waiting=np.int32,
        status=np.int8,
        posed=np.bool_,  # the masks belong to the present state
        actions=(np.int64, game.capacity),
        rewards=(np.float64, game.capacity),
        seats=(seat, game.capacity),
        state=game.state,
    )
