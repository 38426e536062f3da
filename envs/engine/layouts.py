"""The records that `Tables` and its kernels share: a table, its seats, the lineup and the batch's settings."""

from enum import IntEnum
from typing import Any

import numpy as np

from hagglegym.envs.core.chance import STREAM
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import layout

ALL_FINE = -1


class Role(IntEnum):
    CALLER = 0  # whoever steps the environment
    SCRIPT = 1
    BATCH = 2


class Seating(IntEnum):
    DRAWN = 0  # the deal chooses all seats
    FOCAL_GIVEN = 1  # it chooses only the opponents'
    ALL_GIVEN = 2


class Luck(IntEnum):
    """The first streams under a deal's key. Each seat's policy has one of those that follow."""

    GAME = 0
    SEAT = 1
    ORDER = 2
    POLICIES = 3
    VARIANT = 2**30


ENTRY = layout(role=np.int64, code=np.uintp, options=np.uintp)
BATCH_SETTINGS = layout(
    players=np.int64,
    learners=np.int64,  # seats that the focal policy takes
    max_steps=np.int64,
    skip_forced=np.bool_,
    strict=np.bool_,  # refuse masked actions
    observed=np.bool_,  # return to Python after every step
    mixing=np.int32,  # of the weighted opponents, so many share tables, and each later one fills a table
)


def table_layout(game: Game[Any]) -> np.dtype:
    seat = layout(
        luck=STREAM,
        reward=np.float64,  # earned and not yet collected
        total=np.float64,
        last_reward=np.float64,  # what it collected last,
        last_elapsed=np.int64,  # and over how many joint steps
        steps_collected=np.int64,
        mask=(np.uint8, len(game.actions)),  # aligned, to be read in words; numba has no arrays of bool inside records
        number=np.int32,
        entry=np.int32,  # who sits here, as an index into the lineup
        choices=np.int32,  # how many actions are legal; 0 when the seat need not act
        illegal_moves=np.int32,
        role=np.int8,
        waiting=np.bool_,  # for an answer from Python
        has_acted=np.bool_,
        illegal=np.bool_,  # its last answer was replaced
    )
    return layout(
        seed=np.uint64,
        next_deal=np.uint64,
        dealer=STREAM,
        games_dealt=np.int64,  # tells a game from an earlier one of the same deal
        steps=np.int64,
        variant=np.int32,  # of the settings: an index into the kernels' `config`
        asking=np.int32,  # 1 + the entry whose script is being asked, so that a failure can be blamed on it
        seating=np.int8,
        waiting=np.int32,
        status=np.int8,
        moves_requested=np.bool_,  # the masks belong to the present state
        focal_seats=(np.int32, game.capacity),
        actions=(np.int64, game.capacity),
        rewards=(np.float64, game.capacity),
        seats=(seat, game.capacity),
        state=game.state,
    )
