"""95% intervals for a mean over deals."""

import numpy as np
from scipy import stats

from hagglegym.envs.records import Array

CONFIDENCE = 0.95
RESAMPLES = 2000
NUMBERS_AT_ONCE = 1_000_000


def interval(by_deal: Array, bounds: tuple[float, float] | None = None) -> tuple[float, float]:
    """A percentile bootstrap over deals, never over single games.

    If the metric has `bounds`, each end is found as if one more deal had hit that bound. So twenty deals
    without a win do not give 0% +/- 0, but about what the exact binomial interval gives.
    """
    if bounds is None:
        return _bootstrap(by_deal)
    return _bootstrap(np.append(by_deal, bounds[0]))[0], _bootstrap(np.append(by_deal, bounds[1]))[1]


def _bootstrap(values: Array) -> tuple[float, float]:
    count = len(values)
    if np.ptp(values) == 0:
        return float(values[0]), float(values[0])
    # Plain percentiles are too narrow for few deals. Widen them as Student's t widens the normal interval.
    reach = np.sqrt(count / (count - 1)) * stats.t.ppf((1 + CONFIDENCE) / 2, count - 1)
    low, high = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=max(1, NUMBERS_AT_ONCE // count),
        confidence_level=min(2 * stats.norm.cdf(reach) - 1, 1 - 1 / RESAMPLES),
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)
