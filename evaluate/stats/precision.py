"""How many deals to play, so that the differences are known closely enough."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from hagglegym.evaluate.stats.intervals import MISS, Sample, over_deals, over_seeds

FIRST_LOOK = 64  # deals; fewer say too little about their own spread
LEAST_GROWTH = 1.05  # of the number of deals, from one look to the next
MOST_GROWTH = 2


class Reach(NamedTuple):
    """How far an interval reaches to its wider side, owing to each kind of luck."""

    deals: float
    seeds: float

    def shortfall(self, precision: float) -> float:
        """How many times too wide the deals' part is. Where the seeds alone are too wide, only that part must fit."""
        room = math.sqrt(precision**2 - self.seeds**2) if self.seeds < precision else precision
        return self.deals / room


def reaches(samples: Mapping[str, Sample]) -> Iterator[Reach]:
    """Of each pair's difference, or of the mean of a lone sample."""
    ranked = sorted(samples.values(), key=lambda sample: -sample.mean)
    pairs = list(itertools.combinations(ranked, 2))
    miss = MISS / max(1, len(pairs))
    for sample in itertools.starmap(Sample.minus, pairs) if pairs else ranked:
        low, high = over_deals(sample, miss)
        yield Reach(max(sample.mean - low, high - sample.mean), over_seeds(sample, miss))


def looks(
    measure: Callable[[], Mapping[str, Sample]], precision: float, most: int, give_up: bool = False
) -> Iterator[int]:
    """Each number of deals to play on to, after which `measure` must sum those up.

    With `give_up` they end as soon as even `most` deals could not be enough: no interval narrows faster than 1 / deals.
    """
    deals = min(most, FIRST_LOOK)
    while True:
        yield deals
        shortfall = max(reach.shortfall(precision) for reach in reaches(measure()))
        if shortfall <= 1 or deals == most or (give_up and deals * shortfall > most):
            return
        growth = min(max(shortfall**2, LEAST_GROWTH), MOST_GROWTH)
        deals = min(most, math.ceil(deals * growth))
