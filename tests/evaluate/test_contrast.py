"""Comparing settings on the same deals."""

import json
import shutil

import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym import UsageError
from hagglegym.evaluate.stats.intervals import interval
from hagglegym.evaluate.stats.ratios import Ratio
from tests.promises.record import HERE

SHORT = {"market": {"ticks": 40}, "trading": {"turns": 8}, "farm": {"seconds": 30}}
CHANGES = {
    "market": {"extension": 3},
    "dilemma": {"noise": 0.2},
    "trading": {"turns": 12},
    "ultimatum": {"rounds": 3},
    "auction": {"players": 2},
    "farm": {"seconds": 40},
}
FORMATS = {"first": {"format": "first_price"}, "second": {"format": "second_price"}}


def effects(contrast):
    return {effect.statistic: effect for effect in contrast.differences}


@pytest.mark.parametrize("team", [False, True])
@pytest.mark.parametrize("game", CHANGES)
def test_it_agrees_with_two_evaluations(game, team):
    table = {"team": team, "against": None if team else "random", "deals": 4, "seed": 3}
    short, alternatives = SHORT.get(game, {}), [{}, CHANGES[game]]
    contrast = hagglegym.compare_settings(game, "random", alternatives, settings=short, **table)
    before, after = (
        hagglegym.evaluate_policies(game, "random", settings=short | changes, **table).results[0]
        for changes in alternatives
    )
    assert [evaluation.results[0].statistics_ci for evaluation in contrast.evaluations] == [
        before.statistics_ci,
        after.statistics_ci,
    ]
    shared = before.statistics.keys() & after.statistics.keys()
    expected = {name: after.statistics[name] - before.statistics[name] for name in shared}
    expected[contrast.metric] = after.mean - before.mean
    assert {name: effect.mean for name, effect in effects(contrast).items()} == pytest.approx(expected, abs=1e-9)
    assert not CHANGES[game].keys() & contrast.config.keys() and contrast.metric in str(contrast)
    json.loads(contrast.to_json(), parse_constant=pytest.fail)


def test_revenue_is_equivalent_and_pairing_narrows_the_interval():
    contrast = hagglegym.compare_settings("auction", ["shader", "truthful"], FORMATS, team=True, deals=2000)
    first, second = ([game["revenue"] for game in each.games()] for each in contrast.evaluations)
    revenue = effects(contrast)["revenue"]
    low, high = stats.ttest_rel(second, first).confidence_interval()  # ours is this, with an allowance for skew
    assert low - 0.02 < revenue.ci[0] <= low and high <= revenue.ci[1] < high + 0.02
    assert revenue.ci[0] < -0.25 < revenue.ci[1]  # not quite 0, since values and bids are whole numbers
    assert np.ptp(revenue.ci) < 0.7 * np.ptp(stats.ttest_ind(second, first).confidence_interval())
    # Truthful bidders pay the highest of four uniform values at first price, and else the second highest.
    truthful = effects(hagglegym.compare_settings("auction", "truthful", FORMATS, team=True, deals=2000))["revenue"]
    assert truthful.clear and truthful.ci[0] < -101 / 5 < truthful.ci[1]


def test_a_setting_that_changes_nothing_shows_nothing():
    contrast = hagglegym.compare_settings("market", "sniper", [{}, {"accrual": True}], deals=40)
    assert {(effect.mean, effect.clear) for effect in contrast.differences} == {(0, False)}


def paired(after, before, same_runs=True):
    return interval(after.minus(before, same_runs))


def coverage(draw, truth, **options):
    rng = np.random.default_rng(0)
    intervals = [paired(*draw(rng), **options) for _ in range(400)]
    return np.mean([low <= truth <= high for low, high in intervals])


def test_intervals_cover_a_difference_of_figures_that_only_some_games_have():
    def draw(rng):
        luck = rng.normal(size=(1, 150))  # a lucky deal has more figures, and higher ones
        counts = [rng.binomial(4, np.where(luck > 0, *chances)) for chances in ((0.6, 0.2), (0.2, 0.2))]
        return [Ratio(count * (5.0 * (luck > 0) + rng.normal(size=luck.shape)), count) for count in counts]

    assert 0.92 < coverage(draw, 5 * 0.75 - 5 * 0.5) < 0.98


def test_intervals_cover_a_difference_in_something_rare():
    def draw(rng):
        luck = rng.random((1, 50))
        return [Ratio(1.0 * (luck < chance), np.ones((1, 50)), is_share=True) for chance in (0.33, 0.3)]

    assert coverage(draw, 0.03) > 0.94


@pytest.mark.parametrize("same_runs", [True, False])
def test_intervals_allow_for_the_luck_of_training(same_runs):
    def draw(rng):
        skill = 10 * rng.normal(size=(1 if same_runs else 2, 4, 1))
        totals = skill + rng.normal(size=(2, 4, 1)) + rng.normal(size=(2, 1, 200))
        return [Ratio(each, np.ones((4, 200))) for each in totals]

    assert coverage(draw, 0, same_runs=same_runs) > 0.93
    low, high = paired(*draw(np.random.default_rng(1)), same_runs)
    assert (high - low < 10) == same_runs


@pytest.mark.parametrize("same_runs", [True, False])
def test_intervals_cover_a_difference_where_most_runs_find_the_same_policy(same_runs):
    def draw(rng):
        found = rng.random((3, 1)) < 0.8  # the table has no chance in it, and one run in five fails
        ones = np.ones((3, 40))
        return Ratio(np.where(found, 32, 10) * ones, ones, exact=True), Ratio(10 * ones, ones, exact=True)

    assert coverage(draw, 0.8 * 22, same_runs=same_runs) > 0.95


def test_a_figure_that_few_deals_have_gets_no_interval():
    values, few = np.arange(100.0)[None], np.arange(100)[None] < 3
    assert Ratio(values * few, few).minus(Ratio(values, np.ones((1, 100))), same_runs=True) is None


def test_a_folder_of_seeds_is_one_policy(tmp_path):
    for seed in range(2):
        shutil.copytree(HERE / "samples/run-1", tmp_path / f"seed_{seed}")
    twice, once = (
        hagglegym.compare_settings("dilemma", policy, [{}, {"noise": 0.1}], deals=40)
        for policy in (tmp_path, tmp_path / "seed_0")
    )
    assert len(twice.evaluations[0].results[0].runs) == 2
    for name, effect in effects(once).items():
        tied = effects(twice)[name]  # two runs that tie don't show that a third would
        assert tied.mean == pytest.approx(effect.mean) and tied.ci[0] < effect.ci[0] and effect.ci[1] < tied.ci[1]


def test_the_command_compares_each_with_the_first_and_saves(cli, tmp_path):
    command = "compare", "dilemma", "tit_for_tat", "noise=0", "noise=0.1,rounds=20", "rounds=30", "--team"
    code, out, _ = cli(*command, "--out", tmp_path / "out")
    document = json.loads((tmp_path / "out/contrast.json").read_text())
    assert not code and document["alternatives"] == ["noise=0", "noise=0.1, rounds=20", "rounds=30"]
    payoffs = [each for each in document["differences"] if each["statistic"] == "payoff"]
    assert payoffs[1] == payoffs[1] | {"reference": "noise=0", "mean": 3 * 20, "clear": True} and "+60.00" in out
    assert {"differences_1.csv", "differences_2.tex"} <= {path.name for path in (tmp_path / "out").iterdir()}
    (alone, *_) = hagglegym.compare_settings(
        "dilemma", "tit_for_tat", [{}, {"noise": 0.1, "rounds": 20}], team=True
    ).differences
    assert payoffs[0]["ci"][0] < alone.ci[0] < alone.ci[1] < payoffs[0]["ci"][1]  # widened for two comparisons
    assert "already" in cli(*command, "--out", tmp_path / "out")[2]


@pytest.mark.parametrize(
    "policy, alternatives, options, cause",
    [
        ("shader", {"players": [2, 4]}, {}, "Each alternative is a dict"),
        ("shader", "players=2", {}, "Each alternative is a dict"),
        ("shader", [{"players": 2}], {}, "from 2 to 100"),
        ("shader", [{}, {}], {}, "both 'unchanged'"),
        ("shader", {1: {}, 2: {}}, {}, "line of text"),
        ("shader", [{}, {"playrs": 2}], {}, "Did you mean 'players'"),
        ("shader,shader,truthful", FORMATS, {}, "one for each of the 2"),
        ([], FORMATS, {}, "not 0"),
        ("shader", FORMATS, {"team": True, "against": "wary"}, "no opponents"),
        ("shader", FORMATS, {"scenario": "all"}, "Unknown auction scenario"),
        ("shader", FORMATS, {"deals": 1}, "deals must be"),
    ],
)
def test_mistakes_are_named_before_play(policy, alternatives, options, cause):
    with pytest.raises(UsageError, match=cause):
        hagglegym.compare_settings("auction", policy, alternatives, **{"deals": 10**7, **options})
