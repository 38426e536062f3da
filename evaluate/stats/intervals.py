"""Results as an array of runs by deals, and the 95% interval of their mean."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from hagglegym.envs.core.records import Array

MISS = 0.025  # the chance with which one end of an interval may miss
FEW_DEALS = 30  # so many that differ from the usual result show enough of how results can differ
SKEW_ALLOWANCE = 3  # over the number of deals: the widening at which t covers results as skewed as an exponential
SKEW_MARGIN = 1.5  # a sample's skewness falls short of the truth, and most of all when it has missed the long tail


class Interval(NamedTuple):
    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    def minus(self, other: "Interval") -> "Interval":
        return Interval(self.low - other.high, self.high - other.low)

    def within(self, bounds: "Interval") -> "Interval":
        return Interval(*np.clip(self, *bounds).tolist())

    def widened(self, mean: float, reach: float) -> "Interval":
        """By a further, independent source of luck. Reaches add in quadrature."""
        return Interval(mean - math.hypot(mean - self.low, reach), mean + math.hypot(self.high - mean, reach))


UNBOUNDED = Interval(-math.inf, math.inf)
ZERO_TO_ONE = Interval(0.0, 1.0)


@dataclass(frozen=True)
class Sample:
    """What each training seed of a method made of the same deals. A fixed policy is a single run."""

    values: Array  # [run, deal]
    stake: float = 0  # the range of 0 and the single games' results
    bounds: Interval = UNBOUNDED  # that no result can pass
    is_rate: bool = False  # results lie at the bounds, as wins and losses do
    exact: bool = False  # the table is known to have no chance in it
    sequential: bool = False  # the results themselves decided how many deals were played
    scenarios: tuple["Sample", ...] = ()  # if it is their mean
    sides: tuple["Sample", ...] = ()  # if it is the difference of two that were trained independently

    @property
    def mean(self) -> float:
        return float(self.values.mean())

    @property
    def by_deal(self) -> Array:
        return self.values.mean(axis=0) if len(self.values) > 1 else self.values[0]

    @property
    def by_run(self) -> Array:
        return self.values.mean(axis=1)

    @property
    def scale(self) -> float:
        """How far from the others an unseen result is taken to lie. It is infinite if nothing tells."""
        return self.stake or self.bounds.width

    def minus(self, other: "Sample", same_runs: bool = False) -> "Sample":
        """Paired by deal, and by run too if the same runs played on both sides."""
        leads = self.values - other.values if same_runs else (self.by_deal - other.by_deal)[None]
        return replace(
            self,
            values=leads,
            stake=max(self.stake, other.stake) + abs(leads.mean()),  # an unseen deal may go the other way
            bounds=self.bounds.minus(other.bounds),
            exact=self.exact and other.exact,
            sides=() if same_runs else (self, other),
        )


def stake_of(results: ArrayLike) -> float:
    return float(np.max(results, initial=0) - np.min(results, initial=0))


def interval(sample: Sample, comparisons: int = 1) -> Interval:
    """Over deals and training seeds. So many `comparisons` hold together, by Bonferroni's rule."""
    miss = MISS / comparisons
    return over_deals(sample, miss).widened(sample.mean, over_seeds(sample, miss)).within(sample.bounds)


def over_deals(sample: Sample, miss: float = MISS) -> Interval:
    """Student's, widened for skew and for outcomes that no deal has shown."""
    values = sample.by_deal
    mean = sample.mean
    if sample.exact and not unusual(values):
        return Interval(mean, mean)
    if sample.is_rate:
        return _with_one_more(values, *sample.bounds, miss)
    reach = _students_reach(values, miss) * (1 + SKEW_ALLOWANCE / len(values))
    reach += _unseen_reach(values, sample.scale, miss)
    tail = _tail_reach(values, miss)
    low = mean - reach + min(tail, 0)
    high = mean + reach + max(tail, 0)
    if not sample.sequential:
        return Interval(low, high)
    # Play stops just when the deals so far happen to be alike, which would make the interval too sure.
    farthest = np.abs(values - mean).max()
    wary = _with_one_more(values, mean - farthest, mean + farthest, miss)
    return Interval(min(low, wary.low), max(high, wary.high))


def over_seeds(sample: Sample, miss: float = MISS) -> float:
    """How far the luck of training reaches. Runs that tie found the same policy, which not every run need do."""
    if sample.sides:
        return math.hypot(*(over_seeds(side, miss) for side in sample.sides))
    means = sample.by_run
    unseen = _unseen_reach(means, sample.scale, miss) if _repeats(means) else 0
    return _students_reach(means, miss) + unseen


def t_quantile(count: float, miss: float = MISS) -> float:
    return float(special.stdtrit(count - 1, 1 - miss))


def _students_reach(values: Array, miss: float) -> float:
    if not np.ptp(values):
        return 0.0
    return t_quantile(len(values), miss) * values.std(ddof=1) / math.sqrt(len(values))


def _with_one_more(values: Array, lowest: float, highest: float, miss: float) -> Interval:
    """Each end is found as if one more deal had hit that bound. No wins in 20 then give about the binomial interval."""
    lower = np.append(values, lowest)
    upper = np.append(values, highest)
    return Interval(lower.mean() - _students_reach(lower, miss), upper.mean() + _students_reach(upper, miss))


def _tail_reach(values: Array, miss: float) -> float:
    """How far skew moves an end of Student's interval, by the first term of its Cornish-Fisher expansion."""
    if not np.ptp(values):
        return 0.0
    deviations = values - values.mean()
    skew_times_spread = np.einsum("i,i,i", deviations, deviations, deviations) / np.square(deviations).sum()
    return SKEW_MARGIN * skew_times_spread * (2 * special.ndtri(miss) ** 2 + 1) / (6 * len(values))


def _unseen_reach(values: Array, scale: float, miss: float) -> float:
    """How far an outcome that they all missed could move their mean, if it lay `scale` away.

    For equal values this is the exact binomial bound. Values that differ speak for themselves through their spread,
    so it shrinks with the share that repeats no other, and is gone once `FEW_DEALS` are unusual.
    """
    still_few = 1 - unusual(values) / FEW_DEALS
    if still_few <= 0:
        return 0.0
    chance = 1 - miss ** (1 / len(values))
    return scale * chance * (1 + _repeats(values)) / len(values) * still_few


def unusual(values: Array) -> int:
    """How many differ from the middle value by more than rounding."""
    middle = len(values) // 2
    return _differing(values, np.partition(values, middle)[middle])


def _repeats(values: Array) -> int:
    ordered = np.sort(values)
    return len(values) - 1 - _differing(ordered[1:], ordered[:-1])


def _differing(values: Array, others: Array) -> int:
    return int(np.count_nonzero(np.abs(values - others) > 1e-12 + 1e-9 * np.abs(others)))
