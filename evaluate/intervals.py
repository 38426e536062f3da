"""95% intervals for a mean over deals, and over training seeds."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from scipy import special, stats

from hagglegym.envs.core.records import Array

CONFIDENCE = 0.95
RESAMPLES = 2000
NUMBERS_AT_ONCE = 1_000_000
FEW_DEALS = 30  # below this a bootstrap is too narrow, since it can't reach past the deals that it has
SKEW_ALLOWANCE = 3  # over the number of deals: the widening at which t covers results as skewed as an exponential

Bounds: TypeAlias = tuple[float, float] | None


def interval(by_deal: Array, bounds: Bounds = None) -> tuple[float, float]:
    """A percentile bootstrap over deals, never over single games. With few deals it is at least `t_interval`.

    If the metric has `bounds`, each end is found as if one more deal had hit that bound. So twenty deals
    without a win do not give 0% +/- 0, but about what the exact binomial interval gives.
    """
    return intervals(by_deal[None], bounds)[0]


def intervals(rows: Array, bounds: Bounds = None) -> list[tuple[float, float]]:
    """The interval of each row."""
    if bounds is None:
        lows, highs = _bootstrap(rows)
    else:
        lows, highs = (_bootstrap(np.insert(rows, 0, bound, axis=1))[end] for end, bound in enumerate(bounds))
    if rows.shape[1] < FEW_DEALS:
        t_lows, t_highs = np.transpose([t_interval(row, bounds) for row in rows])
        lows, highs = np.minimum(lows, t_lows), np.maximum(highs, t_highs)
    return list(zip(lows.tolist(), highs.tolist(), strict=True))


def _bootstrap(rows: Array) -> Array:
    count = rows.shape[1]
    ends, varies = np.tile(rows[:, 0], (2, 1)), np.ptp(rows, axis=1) > 0
    if varies.any():
        ends[:, varies] = stats.bootstrap(
            (np.arange(count),),
            lambda drawn, axis: _means(rows[varies], drawn),
            n_resamples=RESAMPLES,
            batch=max(1, NUMBERS_AT_ONCE // count),
            confidence_level=_widened_confidence(count),
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    return ends


def t_interval(by_deal: Array, bounds: Bounds = None, comparisons: int = 1) -> tuple[float, float]:
    """Student's. So many of them hold together with 95% confidence, by Bonferroni's rule."""
    if bounds is None:
        mean = by_deal.mean() if np.ptp(by_deal) else by_deal[0]
        reach = reach_of(by_deal, comparisons) * (1 + SKEW_ALLOWANCE / len(by_deal))
        return float(mean - reach), float(mean + reach)
    lower, upper = (np.append(by_deal, bound) for bound in bounds)
    low, high = lower.mean() - reach_of(lower, comparisons), upper.mean() + reach_of(upper, comparisons)
    return float(max(low, bounds[0])), float(min(high, bounds[1]))


def reach_of(values: Array, comparisons: int = 1) -> float:
    """Half the width of Student's interval for their mean."""
    if not np.ptp(values):
        return 0.0
    return _quantile(len(values), comparisons) * float(values.std(ddof=1)) / math.sqrt(len(values))


def _quantile(count: float, comparisons: int = 1) -> float:
    return float(special.stdtrit(count - 1, 1 - (1 - CONFIDENCE) / 2 / comparisons))


def interval_over_seeds(scores: Array, bounds: Bounds = None) -> tuple[float, float]:
    """For `[training seed, deal]`. It is never narrower than the interval over deals alone."""
    over_deals = interval(scores.mean(axis=0), bounds)
    return widened_by_seeds(float(scores.mean()), over_deals, reach_of(scores.mean(axis=1)), bounds)


def widened_by_seeds(mean: float, ends: tuple[float, float], reach: float, bounds: Bounds) -> tuple[float, float]:
    """Reaches add as the sides of a right triangle do. Each has its own t, so two seeds count as only two."""
    if not reach:
        return ends
    low, high = mean - math.hypot(mean - ends[0], reach), mean + math.hypot(ends[1] - mean, reach)
    return (low, high) if bounds is None else (max(low, bounds[0]), min(high, bounds[1]))


def ratio_sums(figures: Array) -> Array:
    """Of `[deal, game]`, with NaN for none: sums that add up across chunks, beginning with the total and the count."""
    figures = figures.astype(float)
    totals, counts = np.nansum(figures, axis=1), np.count_nonzero(~np.isnan(figures), axis=1).astype(float)
    products = (totals * totals).sum(), (totals * counts).sum(), (counts * counts).sum()
    no_shares = np.count_nonzero((figures < 0) | (figures > 1))
    return np.array([np.nansum(figures), counts.sum(), *products, np.count_nonzero(counts), no_shares])


def ratio_interval_over_seeds(runs: Sequence[Array]) -> tuple[float, float] | None:
    """For a statistic's mean, from each run's `ratio_sums`. There is none unless two deals have the figure."""
    runs = [sums for sums in runs if sums[1]]
    totals, counts, *_, deals, no_shares = np.transpose(runs)
    if deals.min() < 2:
        return None
    bounds, means = None if no_shares.any() else (0.0, 1.0), totals / counts
    # The runs share their deals, so the luck of the deals is not taken to shrink with their number.
    low, high = np.average([_ratio_interval(sums, bounds) for sums in runs], axis=0, weights=counts).tolist()
    return widened_by_seeds(float(totals.sum() / counts.sum()), (low, high), reach_of(means), bounds)


def _ratio_interval(sums: Array, bounds: Bounds) -> tuple[float, float]:
    """As `t_interval`, where deals weigh as much as the number of their games that have the figure."""

    def end(side: int, sums: Array) -> float:
        total, count, total_squares, products, count_squares, deals = sums.tolist()
        mean = total / count
        misses = total_squares - 2 * mean * products + mean**2 * count_squares
        misses = misses if misses > 1e-14 * total_squares else 0.0  # else it is rounding
        allowance = 1 if bounds else 1 + SKEW_ALLOWANCE / deals
        return mean + side * allowance * _quantile(deals) * math.sqrt(misses * deals / (deals - 1)) / count

    if bounds is None:
        return end(-1, sums[:6]), end(1, sums[:6])
    size = sums[1] / sums[5]
    lower, upper = (sums[:6] + np.array([b * size, size, (b * size) ** 2, b * size**2, size**2, 1]) for b in bounds)
    return max(end(-1, lower), bounds[0]), min(end(1, upper), bounds[1])


def _widened_confidence(count: int) -> float:
    """Plain percentiles are too narrow for small samples. Widen them as Student's t widens the normal interval."""
    reach = np.sqrt(count / (count - 1)) * special.stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    return min(2 * special.ndtr(reach) - 1, 1 - 1 / RESAMPLES)


def _means(rows: Array, drawn: Array) -> Array:
    """`[row, resample]`, from the deals that each resample drew."""
    return np.stack([row[drawn].mean(axis=-1) for row in rows])
