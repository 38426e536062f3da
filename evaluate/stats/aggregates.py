"""Figures over runs and scenarios, as in rliable, with intervals that hold for few runs.

A bootstrap can't reach past the runs that it has, so none is used.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special, stats

from hagglegym.envs.core.records import Array
from hagglegym.evaluate.stats.intervals import MISS, Interval, Sample, over_deals, over_seeds, t_quantile


def normalised(sample: Sample, floor: Array, yardstick: Array) -> Sample:
    """Each deal's part in the score, by the delta method. So the luck of both anchors is in its intervals too."""
    units = yardstick - floor
    gains = sample.values - floor
    scores = gains.mean(axis=1, keepdims=True) / units.mean()
    values = scores + (gains - scores * units) / units.mean()
    return Sample(values, sample.stake / units.mean(), sequential=sample.sequential)


def average(scenarios: Sequence[Sample]) -> Sample:
    """Scenarios share their deals' luck, so they are averaged deal by deal."""
    return replace(
        scenarios[0],
        values=np.mean([each.values for each in scenarios], axis=0),
        stake=np.mean([each.stake for each in scenarios]).item(),
        bounds=Interval(*np.mean([each.bounds for each in scenarios], axis=0)),
        is_rate=all(each.is_rate for each in scenarios),
        exact=all(each.exact for each in scenarios),
        scenarios=tuple(scenarios),
    )


def interquartile_mean(sample: Sample) -> tuple[float, Interval]:
    """Over runs and scenarios, with its interval."""
    results = np.stack([each.values for each in sample.scenarios or [sample]], axis=1)
    means = results.mean(axis=2)
    iqm = float(stats.trim_mean(means, 0.25, axis=None))
    cut = means.size // 4
    middle = np.unravel_index(means.argsort(axis=None)[cut : means.size - cut], means.shape)
    ends = over_deals(replace(sample, values=results[middle]))
    if len(means) > 1:
        # Yuen's interval sees nothing of the runs that were cut, though with other seeds some like them would be kept.
        low, high = ends.widened(iqm, max(_yuens_reach(means, means[middle]), over_seeds(sample)))
        # Only whole results are cut, which can be less than the quarter that more runs would lose.
        shift = stats.trim_mean(np.repeat(means, 4), 0.25) - iqm
        ends = Interval(low + min(shift, 0), high + max(shift, 0))
    return iqm, ends.within(sample.bounds)


def _yuens_reach(means: Array, middle: Array) -> float:
    """A run plays every scenario, so the runs are the independent units."""
    kept = middle.size / means.size
    winsorized = np.clip(means, middle.min(), middle.max()).mean(axis=1)
    return t_quantile(max(2, len(means) * kept)) * winsorized.std(ddof=1) / (kept * math.sqrt(len(means)))


def probability_of_improvement(ours: Sample, theirs: Sample) -> tuple[float, Interval]:
    """The share of all pairs of runs in which ours is better, averaged over the scenarios. A tie counts half.

    The interval is Clopper and Pearson's, with a trial for each run of the method that has fewer: the share of all
    pairs varies no more than that of so many separate ones would (Hoeffding, 1963). A pair that the deals can't tell
    apart counts as lost for the lower end, and as won for the upper one.
    """
    leads = (
        replace(own, values=run[None]).minus(replace(other, values=rival[None]))
        for own, other in zip(ours.scenarios or [ours], theirs.scenarios or [theirs], strict=True)
        for run in own.values
        for rival in other.values
    )
    signs = np.sign(np.round([(lead.mean, *over_deals(lead)) for lead in leads], 12))
    share, surely, perhaps = (signs.mean(axis=0) + 1) / 2
    trials = min(len(side.values) for side in (ours, theirs) if len(side.values) > 1)  # a lone run is a fixed policy

    def lower_end(wins: float) -> float:
        return float(special.betaincinv(wins * trials, (1 - wins) * trials + 1, MISS)) if wins else 0.0

    return float(share), Interval(lower_end(surely), 1 - lower_end(1 - perhaps))
