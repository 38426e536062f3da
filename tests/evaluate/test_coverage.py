"""Coverage on the games' own scores. A pool of deals stands for them all, so its mean is the truth."""

import functools
import json
import math
import re

import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.ultimatum.game import Ultimatum
from hagglegym.evaluate.play.deals import metric_sample
from hagglegym.evaluate.stats.intervals import interval, stake_of
from hagglegym.evaluate.stats.ratios import Ratio
from tests.evaluate.test_intervals import assert_covers

TABLES = {  # the size of the pool, and two policies
    "dilemma field": (2000, "tit_for_tat", "grudger"),
    "dilemma strangers": (2000, "late_tit_for_tat", "tit_for_tat"),
    "dilemma open_ended": (2000, "always_share", "generous_tit_for_tat"),
    "ultimatum secretive": (2000, "proud", "fair"),
    "auction cursed": (2000, "wary", "idle"),
    "market mixed": (60, "sniper", "miser"),
    "farm homestead": (30, "planner", "urgent"),
    "trading randoms": (60, "weighted", "builder"),
}


@functools.cache
def pool(table):
    """Each policy's scores as `[deal, its own seat, seat]`, and the game."""
    (game, scenario), (deals, *names) = table.split(), TABLES[table]
    matchup, resolver = catalogue.make_matchup(game, None, scenario, {})
    players, scores = matchup.game.players, {}
    for name in names:
        tables = Tables(matchup.game, deals * players, resolver.policy(name), matchup.against)
        tables.start(0, np.repeat(np.arange(deals), players), np.tile(np.arange(players), deals))
        scores[name] = matchup.game.scores(tables.states, tables.seats["total"]).reshape(deals, players, players)
    return scores, matchup.game


def drawn(table, deals):
    """The first policy's results in these deals, and its lead over the second."""
    scores, game = pool(table)
    first, second = (
        metric_sample(game, games[deals].diagonal(axis1=1, axis2=2).mean(axis=1)[None], stake_of(games[deals]))
        for games in scores.values()
    )
    return first, first.minus(second)


@pytest.mark.parametrize("table", TABLES)
def test_means_and_leads_are_covered_from_two_deals(table):
    rng = np.random.default_rng(0)
    for deals in 2, 3, 4, 10, 30:
        trials = [drawn(table, rng.integers(TABLES[table][0], size=deals)) for _ in range(120)]
        for whole, *samples in zip(drawn(table, slice(None)), *trials, strict=True):
            assert_covers(list(map(interval, samples)), whole.mean)


@pytest.mark.parametrize("table", ["dilemma field", "ultimatum secretive", "auction cursed", "market mixed"])
def test_hundreds_of_deals_give_about_students_interval(table):
    sample, _ = drawn(table, np.random.default_rng(0).integers(TABLES[table][0], size=300))
    assert 1 < interval(sample).width / np.ptp(stats.ttest_1samp(sample.by_deal, 0).confidence_interval()) < 1.1


@pytest.mark.parametrize("deals", [2, 4, 10])
def test_a_statistic_that_often_ties_is_covered(deals):
    welfare, rng = pool("dilemma field")[0]["tit_for_tat"].sum(axis=2), np.random.default_rng(0)
    assert_covers([Ratio.of([rng.choice(welfare, deals)]).interval() for _ in range(200)], welfare.mean())


def test_equal_deals_give_the_exact_binomial_bound_on_the_stakes():
    def snatch(view):
        return np.ones(len(view.seat), int)

    few, many = (
        hagglegym.evaluate_policies("dilemma", [snatch, "grudger"], against="always_share", deals=n) for n in (2, 200)
    )
    reach = 50 * (1 - 0.025 ** (1 / 200))
    assert many.results[0].ci == pytest.approx((50 - reach, 50)) and many.comparisons[0].clear
    assert not few.comparisons[0].clear and few.differences[0].ci[0] < 0 and "too few deals" in few.cautions[0]
    enough = few.comparisons[0].deals_needed
    settled = hagglegym.evaluate_policies("dilemma", [snatch, "grudger"], against="always_share", deals=enough)
    assert enough < 20 and settled.comparisons[0].clear


@pytest.mark.parametrize(
    "game, policy, against, settings, exact",
    [
        ("dilemma", "tit_for_tat", "always_share", {}, True),
        ("dilemma", "trained", "grudger", {}, True),
        ("ultimatum", "prober", "proud", {"rounds": 6}, True),
        ("dilemma", "tit_for_tat", "always_share", {"noise": 1e-9}, False),
        ("dilemma", "tit_for_tat", "always_share", {"end_chance": 1e-9, "rounds": 10}, False),
        ("dilemma", "tit_for_tat", "always_share,grudger", {}, False),
        ("dilemma", "tit_for_tat", "generous_tit_for_tat", {}, False),
        ("dilemma", "trained:sample=true", "grudger", {}, False),
        ("ultimatum", "fair", "secretive", {}, False),
    ],
)
def test_only_a_table_that_is_known_to_have_no_chance_is_exact(game, policy, against, settings, exact):
    result = hagglegym.evaluate_policies(game, policy, against=against, settings=settings, deals=2)
    (own,) = result.results
    assert {low == high for low, high in [own.ci, *own.statistics_ci.values()]} == {exact}
    assert ("is exact" in " ".join(str(result).split())) == exact


def test_a_tournament_is_exact_only_without_chance():
    for rival, exact in ("grudger", True), ("generous_tit_for_tat", False):
        ranking = hagglegym.tournament("dilemma", ["tit_for_tat", rival], repetitions=3).ranking
        assert {(s.mean, s.ci[0] == s.ci[1]) for s in ranking} == {(30, exact)}


@pytest.mark.parametrize("game", ["dilemma", "ultimatum"])
def test_what_promises_to_be_deterministic_is(game):
    matchup, resolver = catalogue.make_matchup(game, "random", None, {"rounds": 12})
    promising = [p for p in resolver.policies(list(catalogue.roster(game).baselines)) if p.deterministic]
    seating = np.argwhere(np.ones((len(promising),) * 2))
    tables, totals = Tables(matchup.game, len(seating), promising[0], promising[1:]), set()
    for seed in range(20):
        tables.start_seated(seed, 0, seating)
        totals.add(tables.seats["total"].tobytes())
    assert matchup.game.deterministic and len(promising) > 5 and len(totals) == 1


@pytest.mark.parametrize(
    "game, policies, against, settings, low, high",
    [
        ("dilemma", "joss,always_snatch", None, {}, 0, 50),
        ("dilemma", "joss,always_snatch", None, {"rounds": 3, "sharer": -1}, -3, 15),
        ("dilemma", "joss,always_snatch", None, {"rounds": 4, "end_chance": 0.5, "sharer": 0.5}, 0.5, 20),
        ("ultimatum", "random,fair", "random", {"coins": 10, "rounds": 2}, 0, 20),
        ("auction", "random,truthful", "random", {"format": "all_pay", "players": 2, "max_value": 10}, -10, 10),
    ],
)
def test_intervals_stay_within_the_range_of_the_metric(game, policies, against, settings, low, high):
    table = {"against": against, "settings": settings}
    few = hagglegym.evaluate_policies(game, policies, **table, deals=2)
    assert few.results[0].ci == (low, high) and max(map(abs, few.comparisons[0].ci)) <= high - low
    standings = hagglegym.tournament(game, f"random,{policies.split(',')[1]}", settings=settings, repetitions=2).ranking
    assert all(low <= standing.ci[0] < standing.ci[1] <= high for standing in standings)
    games = hagglegym.evaluate_policies(game, policies, **table, deals=300).games()
    assert all(low <= row[few.metric] <= high and "total_welfare" in row for row in games)


def test_a_range_holds_for_studies_and_for_settings_that_change_it():
    study = hagglegym.evaluate_policies("dilemma", "joss", scenario="field,strangers", settings={"rounds": 3}, deals=2)
    assert study.results[0].ci == study.results[0].iqm_ci == (0, 15)
    contrast = hagglegym.compare_settings("dilemma", "random", [{"rounds": 3}, {"rounds": 4}], deals=2)
    assert contrast.differences[0].ci == (0 - 15, 20 - 0)


def test_where_nobody_scores_the_range_tells_the_width():
    result = hagglegym.evaluate_policies("ultimatum", "proud", against=["idle:offer=1", "idle:offer=2"], deals=100)
    assert result.results[0].ci == pytest.approx(100 * np.array(stats.binomtest(0, 100).proportion_ci()))


def test_where_nobody_scores_and_there_is_no_range_the_width_is_unknown(tmp_path, monkeypatch):
    monkeypatch.setattr(Ultimatum, "metric_bounds", property(lambda game: None, lambda game, bounds: None))
    files = {"out": tmp_path / "out", "report": tmp_path / "page.html"}
    policies, against = ["proud", "fair"], ["idle:offer=1", "idle:offer=2"]
    result = hagglegym.evaluate_policies("ultimatum", policies, against=against, precision=1, deals=100, **files)
    assert result.results[0].ci == result.comparisons[0].ci == (-math.inf, math.inf) and result.deals == 100
    assert json.loads(result.to_json(), parse_constant=pytest.fail)["results"][0]["ci"] == [None, None]
    for text in str(result), files["report"].read_text(), (files["out"] / "ranking.md").read_text():
        assert "unknown" in text and not re.search(r"\b(inf|nan)\b", text)
    assert "proud,0.0,,," in (files["out"] / "ranking.csv").read_text()
