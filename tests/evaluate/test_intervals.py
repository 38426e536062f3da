"""Coverage, by simulation from distributions whose means are known."""

import numpy as np
import pytest
from scipy import stats

from hagglegym.evaluate.stats.aggregates import normalised
from hagglegym.evaluate.stats.intervals import FEW_DEALS, ZERO_TO_ONE, Sample, interval, stake_of
from hagglegym.evaluate.stats.precision import FIRST_LOOK, looks
from hagglegym.evaluate.stats.ranking import comparisons_of, groups_of, ranking_of
from hagglegym.evaluate.stats.ratios import Ratio

DRAWS = {  # each has a mean of 0
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.random(shape) - 0.5,
    "skewed": lambda rng, shape: rng.exponential(size=shape) - 1,
    "rare": lambda rng, shape: 10 * (rng.random(shape) < 0.01) - 0.1,
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_covers(cis, truth=0.0):
    covered = sum(low <= truth <= high for low, high in cis)
    assert stats.binomtest(covered, len(cis), 0.95, alternative="less").pvalue > 0.01, covered / len(cis)
    return covered / len(cis)


def sample_of(values, **known):
    return Sample(np.atleast_2d(values), stake_of(values), **known)


def win_rate(wins):
    return sample_of(wins.astype(float), bounds=ZERO_TO_ONE, is_rate=True)


def lead(ours, theirs, **known):
    return sample_of(ours, **known).minus(sample_of(theirs, **known))


@pytest.mark.parametrize("kind", ["normal", "uniform", "skewed"])
@pytest.mark.parametrize("deals", [2, 3, 4, 10])
def test_few_deals_are_covered(rng, kind, deals):
    assert_covers([interval(sample_of(values)) for values in DRAWS[kind](rng, (600, deals))])


@pytest.mark.parametrize("chance", [0.05, 0.3, 0.5])
@pytest.mark.parametrize("deals", [2, 3, 4, 30, 200])
def test_wins_and_losses_are_covered(rng, chance, deals):
    assert_covers([interval(win_rate(wins)) for wins in rng.random((300, deals)) < chance], chance)


@pytest.mark.parametrize("gain", [0.01, 0.2])
@pytest.mark.parametrize("deals", [3, 30, 200])
def test_a_lead_in_wins_is_covered(rng, gain, deals):
    leads = (win_rate(luck < 0.3 + gain).minus(win_rate(luck < 0.3)) for luck in rng.random((300, deals)))
    assert_covers(list(map(interval, leads)), gain)


@pytest.mark.parametrize("between_seeds", [0.1, 3])
@pytest.mark.parametrize("seeds", [2, 3, 5])
def test_few_seeds_are_covered_alone_and_in_a_difference(rng, seeds, between_seeds):
    def method(luck):
        return between_seeds * rng.normal(size=(seeds, 1)) + luck + rng.normal(size=(seeds, 30))

    assert_covers([interval(sample_of(method(rng.normal(size=30)))) for _ in range(250)])
    assert_covers([interval(lead(method(luck), method(luck))) for luck in rng.normal(size=(150, 30))])


def test_where_only_seeds_differ_the_interval_is_students():
    means = np.array([1.0, 2.0, 6.0])
    expected = stats.ttest_1samp(means, 0).confidence_interval()
    assert interval(sample_of(np.tile(means[:, None], 50), exact=True)) == pytest.approx(expected)


@pytest.mark.parametrize("deals", [2, 40])
def test_a_statistic_that_some_games_lack_is_covered_though_a_deals_games_are_alike(rng, deals):
    def trial():
        figures = 5 + rng.normal(size=(deals, 1)) + 0.2 * rng.normal(size=(deals, 4))
        figures[:, 1:][rng.random((deals, 3)) < 0.5] = np.nan
        return Ratio.of([figures[:1], figures[1:]]).interval()

    covered = assert_covers([trial() for _ in range(500)], 5)
    assert deals < FEW_DEALS or covered < 0.995  # fewer deals allow for outcomes that this draw lacks


def test_a_statistics_interval_at_the_edges(rng):
    whole = 5 + rng.normal(size=(12, 1))
    assert Ratio.of([whole]).interval() == pytest.approx(interval(sample_of(whole[:, 0])))
    never = Ratio.of([np.zeros((20, 4))]).interval()
    assert never == pytest.approx(stats.binomtest(0, 20).proportion_ci(), abs=0.03)
    assert Ratio.of([np.array([[3.0], [np.nan]])]).interval() is None


@pytest.mark.parametrize("share", [False, True])
def test_many_deals_give_a_statistic_about_the_normal_interval(rng, share):
    figures = (rng.random((20_500, 1)) < 0.3) if share else rng.normal(size=(20_500, 1))
    low, high = Ratio.of([figures[:777], figures[777:]]).interval()
    assert (high - low) / 2 == pytest.approx(1.96 * stats.sem(figures.ravel().astype(float)), rel=0.07)
    assert low < figures.mean() < high


def test_equal_policies_are_split_into_groups_one_time_in_twenty_at_most(rng):
    trials = [dict(zip("abcdef", map(sample_of, rng.normal(size=(6, 50))), strict=True)) for _ in range(200)]
    split = sum(len(groups_of(ranking_of(trial), comparisons_of(trial))) > 1 for trial in trials)
    ranked = [[trial[name] for name in ranking_of(trial)] for trial in trials]
    unadjusted = sum(interval(best.minus(worst)).low > 0 for best, *_, worst in ranked)
    assert split <= 10 and unadjusted > 40


def test_the_suggested_deals_settle_a_lead_of_the_size_that_was_seen(rng):
    leads = stats.zscore(rng.normal(size=50), ddof=1) + 0.15
    (pair,) = comparisons_of({"a": sample_of(leads), "b": sample_of(np.zeros(50))})
    settled = np.mean([interval(sample_of(rng.normal(0.15, 1, pair.deals_needed))).low > 0 for _ in range(400)])
    assert not pair.clear and 0.74 < settled < 0.88


def played_until(precision, ours, theirs):
    def measure():
        deals = stops[-1]
        return {"a": sample_of(ours[:deals], sequential=True), "b": sample_of(theirs[:deals], sequential=True)}

    stops = []
    for stop in looks(measure, precision, len(ours)):
        stops.append(stop)
    return interval(Sample.minus(*measure().values())), stops[-1]


@pytest.mark.parametrize("kind, precision", [("normal", 0.25), ("normal", 0.1), ("skewed", 0.2), ("rare", 0.06)])
def test_stopping_at_a_precision_keeps_the_coverage(rng, kind, precision):
    cis, stops = [], set()
    for luck, leads in zip(10 * rng.random((200, 4000)), DRAWS[kind](rng, (200, 4000)), strict=True):
        ci, deals = played_until(precision, luck + leads, luck)
        cis.append(ci)
        stops.add(deals)
    assert_covers(cis)
    assert max(high - low for low, high in cis) <= 2 * precision and len(stops) > 5 and max(stops) < 4000


def test_stopping_at_the_first_narrow_plain_interval_would_not(rng):
    first_looks = [interval(sample_of(leads)) for leads in DRAWS["rare"](rng, (200, FIRST_LOOK))]
    assert np.mean([high - low < 0.16 and not low <= 0 <= high for low, high in first_looks]) > 0.4


def test_a_scores_interval_allows_for_the_luck_of_its_anchors(rng):
    def trial():
        floor, yardstick = rng.normal(0, 1, 100), rng.normal(2, 1, 100)
        return interval(normalised(sample_of(np.full(100, 1.5)), floor, yardstick))

    assert assert_covers([trial() for _ in range(500)], 0.75) < 0.985


def test_a_statistic_is_covered_over_seeds_that_have_it_in_different_games(rng):
    def trial():
        figures = 5 + 2 * rng.normal(size=(3, 1, 1)) + rng.normal(size=(3, 40, 2))
        figures[rng.random(figures.shape) < 0.5] = np.nan
        return Ratio.of(figures, runs=3).interval()

    assert_covers([trial() for _ in range(300)], 5)


def test_intervals_over_seeds_cover_where_those_over_deals_do_not(rng):
    trials = [rng.normal(size=(6, 1)) + rng.normal(size=(6, 30)) for _ in range(40)]
    both = [interval(sample_of(scores)) for scores in trials]
    deals_only = [interval(sample_of(scores.mean(axis=0))) for scores in trials]
    assert sum(low < 0 < high for low, high in both) >= 35 > 20 > sum(low < 0 < high for low, high in deals_only)
