"""The intervals of the interquartile mean and of the probability of improvement, by simulation."""

import numpy as np
import pytest
from scipy import stats

from hagglegym.evaluate.stats.aggregates import average, interquartile_mean, probability_of_improvement
from hagglegym.evaluate.stats.intervals import interval
from tests.evaluate.test_intervals import assert_covers, sample_of

SEEDS = {  # what training makes of a seed
    "normal": lambda rng, shape: rng.normal(size=shape),
    "skewed": lambda rng, shape: -rng.exponential(size=shape),
    "two policies": lambda rng, shape: -2.0 * (rng.random(shape) < 0.35),
}
SHAPES = [(2, 1, 30), (3, 1, 3), (5, 1, 30), (2, 3, 30), (8, 3, 10)]  # runs, scenarios, deals


def true_means(rng, kind, runs, scenarios):
    """A run that is good in one scenario tends to be good in the others."""
    return 3 + np.arange(scenarios) ** 2 + SEEDS[kind](rng, (runs, 1)) * np.linspace(1, 0.5, scenarios)


def played(rng, deals, *means):
    """A sample for each method's true means, which are `[run, scenario]`."""
    luck = rng.normal(size=deals)
    results = [true[..., None] + luck + 0.5 * rng.normal(size=(*true.shape, deals)) for true in means]
    return [average([sample_of(scenario) for scenario in each.swapaxes(0, 1)]) for each in results]


def without_luck(means):
    return sample_of(np.tile(np.array(means, float).reshape(-1, 1), 2), exact=True)


@pytest.mark.parametrize("kind", ["normal", "skewed"])
@pytest.mark.parametrize("runs, scenarios, deals", [*SHAPES, (1, 5, 2), (1, 5, 50)])
def test_the_interquartile_mean_is_covered(kind, runs, scenarios, deals):
    rng = np.random.default_rng(0)
    everybody = true_means(rng, kind, 20_000 if runs > 1 else 1, scenarios)
    trials = (played(rng, deals, rng.choice(everybody, runs))[0] for _ in range(150))
    assert_covers([interquartile_mean(t)[1] for t in trials], stats.trim_mean(everybody, 0.25, axis=None))


@pytest.mark.parametrize("runs", [2, 3, 5, 10])
def test_seeds_that_find_one_of_two_policies_are_covered(runs):
    rng = np.random.default_rng(0)
    trials = [without_luck(3 + SEEDS["two policies"](rng, runs)) for _ in range(150)]
    assert_covers([interquartile_mean(trial)[1] for trial in trials], 3 - 2 * 0.1 / 0.5)
    assert_covers([interval(trial) for trial in trials], 3 - 2 * 0.35)


@pytest.mark.parametrize("runs, others, lead", [(2, 2, 1), (3, 3, 2), (5, 1, 0.5), (8, 4, 0)])
def test_the_probability_of_improvement_is_covered_where_a_bootstrap_is_not(runs, others, lead):
    rng = np.random.default_rng(0)
    truth = stats.norm.cdf(lead / np.sqrt(2 if others > 1 else 1))
    means = [(lead + rng.normal(size=(runs, 1)), rng.normal(size=(others, 1)) * (others > 1)) for _ in range(100)]
    assert_covers([probability_of_improvement(without_luck(a), without_luck(b))[1] for a, b in means], truth)
    assert_covers([probability_of_improvement(*played(rng, 5, a, b))[1] for a, b in means[:40]], truth)
    if others == runs:  # every resample of runs that don't overlap says 1
        assert np.mean([a.min() > b.max() for a, b in means]) > 0.3


def test_the_intervals_are_the_known_ones_and_narrow_with_more_seeds():
    rng = np.random.default_rng(0)
    ours = without_luck(10 + rng.random(10))
    share, ci = probability_of_improvement(ours, without_luck(rng.random(12)))
    assert share == 1 and ci == pytest.approx(stats.binomtest(10, 10).proportion_ci())
    share, ci = probability_of_improvement(ours, without_luck([10.5]))
    assert ci == pytest.approx(stats.binomtest(round(10 * share), 10).proportion_ci())
    means = rng.normal(size=40)
    reach = stats.t.ppf(0.975, 19) * stats.mstats.trimmed_stde(means, (0.25, 0.25))
    low, high = interquartile_mean(without_luck(means))[1]
    assert (high - low) / 2 == pytest.approx(reach, rel=0.2)
