"""Every swap that can be put to another seat, numbered. Terms are read from the speaker's side."""

import itertools

import numpy as np

from hagglegym.envs.games.trading.pieces import RESOURCE_NAMES, RESOURCES
from hagglegym.envs.kit import Array, rule

SHAPES = ((1, 1), (2, 1), (1, 2), (2, 2), (3, 1), (1, 3))  # cards given, cards got
MOST_CARDS = 3  # on one side


def _bundles(size: int) -> list[tuple[int, ...]]:
    return list(itertools.combinations_with_replacement(range(RESOURCES), size))


_SWAPS = [
    (give, get)
    for given, got in SHAPES
    for give, get in itertools.product(_bundles(given), _bundles(got))
    if not set(give) & set(get)
]
TERMS = len(_SWAPS)
TERM_NAMES = tuple("_for_".join("+".join(RESOURCE_NAMES[r] for r in side) for side in swap) for swap in _SWAPS)
GIVE = np.array([np.bincount(give, minlength=RESOURCES) for give, _ in _SWAPS])
GET = np.array([np.bincount(get, minlength=RESOURCES) for _, get in _SWAPS])
GIVE_COUNT = GIVE.sum(axis=1)
GET_COUNT = GET.sum(axis=1)
MIRROR = np.array([_SWAPS.index((get, give)) for give, get in _SWAPS])  # the same swap, from the other side


@rule
def tally(cards: Array) -> int:
    """Cards as a set, with a member for the first, second and third of each resource."""
    members = 0
    for resource in range(RESOURCES):
        members |= ((1 << min(int(cards[resource]), MOST_CARDS)) - 1) << (MOST_CARDS * resource)
    return members


GIVE_TALLY = np.array([tally(cards) for cards in GIVE], np.int16)


@rule
def can_give(hand: Array, terms: int) -> bool:
    return GIVE_TALLY[terms] & ~tally(hand) == 0
