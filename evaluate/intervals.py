"""95% intervals for a mean over deals."""

import numpy as np
from scipy import special, stats

from hagglegym.envs.core.records import Array

CONFIDENCE = 0.95
RESAMPLES = 2000
NUMBERS_AT_ONCE = 1_000_000


def interval(by_deal: Array, bounds: tuple[float, float] | None = None) -> tuple[float, float]:
    """A percentile bootstrap over deals, never over single games.

    If the metric has `bounds`, each end is found as if one more deal had hit that bound. So twenty deals
    without a win do not give 0% +/- 0, but about what the exact binomial interval gives.
    """
    return intervals(by_deal[None], bounds)[0]


def intervals(rows: Array, bounds: tuple[float, float] | None = None) -> list[tuple[float, float]]:
    """The interval of each row."""
    if bounds is None:
        lows, highs = _bootstrap(rows)
    else:
        lows, highs = (_bootstrap(np.insert(rows, 0, bound, axis=1))[end] for end, bound in enumerate(bounds))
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


def interval_over_seeds(scores: Array, bounds: tuple[float, float] | None = None) -> tuple[float, float]:
    """For `[training seed, deal]`: both are resampled. It is never narrower than the interval over deals alone."""
    seeds, deals = scores.shape
    low, high = stats.bootstrap(
        (np.arange(seeds), np.arange(deals)),
        lambda drawn_seeds, drawn_deals: scores[drawn_seeds].mean(axis=0)[drawn_deals].mean(),
        vectorized=False,
        n_resamples=RESAMPLES,
        batch=max(1, NUMBERS_AT_ONCE // deals),
        confidence_level=_widened_confidence(min(seeds, deals)),
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    by_deals = interval(scores.mean(axis=0), bounds)
    return min(float(low), by_deals[0]), max(float(high), by_deals[1])


def _widened_confidence(count: int) -> float:
    """Plain percentiles are too narrow for small samples. Widen them as Student's t widens the normal interval."""
    reach = np.sqrt(count / (count - 1)) * special.stdtrit(count - 1, (1 + CONFIDENCE) / 2)
    return min(2 * special.ndtr(reach) - 1, 1 - 1 / RESAMPLES)


def _means(rows: Array, drawn: Array) -> Array:
    """`[row, resample]`, from the deals that each resample drew."""
    return np.stack([row[drawn].mean(axis=-1) for row in rows])
