"""The flat action space. An action is a kind of move and a detail, such as a road and its edge."""

import itertools
from enum import IntEnum

import numpy as np

from hagglegym.envs.games.trading.geometry import EDGES, HEXES, VERTICES
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS, RESOURCE_NAMES, RESOURCES
from hagglegym.envs.games.trading.terms import TERM_NAMES
from hagglegym.envs.kit import rule


class Move(IntEnum):
    """A rival is named by its place: 1 plays next after the mover, then 2, then 3."""

    WAIT = 0
    ROLL = 1
    END_TURN = 2
    BUY_CARD = 3
    KNIGHT = 4
    ROAD_BUILDING = 5
    YEAR_OF_PLENTY = 6
    MONOPOLY = 7  # resource
    BANK = 8  # see `bank_action`
    SETTLEMENT = 9  # vertex
    CITY = 10  # vertex
    ROAD = 11  # edge
    TAKE = 12  # resource, after a year of plenty
    DISCARD = 13  # resource
    ROBBER = 14  # hex
    STEAL = 15  # place
    REQUEST = 16  # resource
    TERMS = 17  # terms: they open an offer, or counter one
    ASK = 18  # a set of places, with place 1 as its lowest bit
    REASON = 19  # a `Reason`
    ACCEPT = 20
    DECLINE = 21  # a `Refusal`
    CLOSE = 22  # place
    WITHDRAW = 23


class Reason(IntEnum):
    """Why an offer is made."""

    NONE = 0
    ROAD = 1  # these four: it completes that build
    SETTLEMENT = 2
    CITY = 3
    CARD = 4
    SPARE = 5  # the cards offered are of no use to the proposer
    BLOCK = 6  # it takes the top threat's next site


class Refusal(IntEnum):
    """Why an offer is declined."""

    NONE = 0
    YOU_ARE_AHEAD = 1
    FINISHES_YOUR_BUILD = 2
    SAME_SITES = 3
    TOO_LITTLE = 4
    NEED_THE_CARDS = 5


_PLACES = range(1, MAX_PLAYERS)
_SWAPS = list(itertools.permutations(range(RESOURCES), 2))
BANK_GIVE, BANK_GET = (np.array(side) for side in zip(*_SWAPS, strict=True))

# The details of each kind of move, and the words that name them.
_DETAILS: dict[Move, dict[int, object]] = {
    **{move: dict(enumerate(RESOURCE_NAMES)) for move in (Move.MONOPOLY, Move.TAKE, Move.DISCARD, Move.REQUEST)},
    **{move: {place: f"rival{place}" for place in _PLACES} for move in (Move.STEAL, Move.CLOSE)},
    **{move: dict(enumerate(range(VERTICES))) for move in (Move.SETTLEMENT, Move.CITY)},
    Move.ROAD: dict(enumerate(range(EDGES))),
    Move.ROBBER: dict(enumerate(range(HEXES))),
    Move.BANK: dict(enumerate(f"{RESOURCE_NAMES[give]}_for_{RESOURCE_NAMES[get]}" for give, get in _SWAPS)),
    Move.TERMS: dict(enumerate(TERM_NAMES)),
    Move.ASK: {
        places: "+".join(f"rival{place}" for place in _PLACES if places >> (place - 1) & 1)
        for places in range(1, 2 ** len(_PLACES))
    },
    Move.REASON: {reason: reason.name.lower() for reason in Reason},
    Move.DECLINE: {refusal: refusal.name.lower() for refusal in Refusal},
}
_LISTED = [(move, detail, word) for move in Move for detail, word in _DETAILS.get(move, {0: ""}).items()]

ACTIONS = tuple(f"{move.name.lower()}_{word}".rstrip("_") for move, _, word in _LISTED)
MOVE_OF = np.array([move for move, _, _ in _LISTED])
DETAIL_OF = np.array([detail for _, detail, _ in _LISTED])
MOVES = len(Move)
FIRST_ACTION = np.searchsorted(MOVE_OF, range(MOVES + 1))  # of each kind of move, and one past the last
_ORIGIN = FIRST_ACTION[:-1] - DETAIL_OF[FIRST_ACTION[:-1]]


@rule
def action_for(move: Move, detail: int = 0) -> int:
    return _ORIGIN[move.value] + detail


@rule
def bank_action(give: int, get: int) -> int:
    return action_for(Move.BANK, give * (RESOURCES - 1) + get - int(get > give))
