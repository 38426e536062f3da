"""The four kinds of counter, worked out for all terms."""

from enum import IntEnum

import numpy as np

from hagglegym.envs.games.trading.pieces import NOTHING, RESOURCES
from hagglegym.envs.games.trading.terms import GET, GIVE, TERMS
from hagglegym.envs.kit import Array


class Counter(IntEnum):
    MORE_OF_THE_SAME = 0
    EXTRA_CARD = 1  # of a kind that the seat lacks
    OTHER_RESOURCE = 2  # in place of one of the cards offered
    PAY_LESS = 3


def _counters() -> Array:
    numbers = {(*give, *get): terms for terms, (give, get) in enumerate(zip(GIVE.tolist(), GET.tolist(), strict=True))}
    one = np.eye(RESOURCES, dtype=int)
    give, get = (np.repeat(side[:, None], RESOURCES, axis=1) for side in (GIVE, GET))
    most_offered = one[GET.argmax(axis=1)][:, None]
    changed = {
        Counter.MORE_OF_THE_SAME: (give, get + one, GET > 0),
        Counter.EXTRA_CARD: (give, get + one, GET == 0),
        Counter.OTHER_RESOURCE: (give, get + one - most_offered, GET == 0),
        Counter.PAY_LESS: (give - one, get, GIVE > 0),
    }
    table = np.full((TERMS, len(Counter), RESOURCES), NOTHING)
    for kind, (new_give, new_get, applies) in changed.items():
        swaps = np.concatenate([new_give, new_get], axis=2)[applies].tolist()
        table[:, kind][applies] = [numbers.get(tuple(swap), NOTHING) for swap in swaps]
    return table


COUNTERS = _counters()
"""`[terms asked, kind, resource]`: the terms of that counter, from the same side, or `NOTHING` if there are none."""
KINDS = len(Counter)
