"""Coverage on the games' own scores. A pool of deals stands for them all, so its mean is the truth."""

import functools
import json
import math
import re

import numpy as np
import pytest

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.evaluate import intervals
from hagglegym.evaluate.intervals import ratio_interval_over_seeds, ratio_sums, reach_of, stake_of
from hagglegym.evaluate.ranking import Samples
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
    """Each policy's scores as `[deal, its own seat, seat]`, and the metric's bounds."""
    (game, scenario), (deals, *names) = table.split(), TABLES[table]
    matchup, resolver = catalogue.make_matchup(game, None, scenario, {})
    players, scores = matchup.game.players, {}
    for name in names:
        tables = Tables(matchup.game, deals * players, resolver.policy(name), matchup.against)
        tables.start(0, np.repeat(np.arange(deals), players), np.tile(np.arange(players), deals))
        scores[name] = matchup.game.scores(tables.states, tables.seats["total"]).reshape(deals, players, players)
    return scores, matchup.game.metric_bounds


def drawn(table, deals):
    scores, bounds = pool(table)
    own = {name: games[deals].diagonal(axis1=1, axis2=2).mean(axis=1)[None] for name, games in scores.items()}
    return Samples(own, {}, bounds, stakes={name: stake_of(games[deals]) for name, games in scores.items()})


@pytest.mark.parametrize("table", TABLES)
def test_means_and_leads_are_covered_from_two_deals(table, monkeypatch):
    monkeypatch.setattr(intervals, "RESAMPLES", 200)
    rng, (size, first, second) = np.random.default_rng(0), TABLES[table]
    whole = drawn(table, slice(None))
    for deals in 2, 3, 4, 10, 30:
        trials = [drawn(table, rng.integers(size, size=deals)) for _ in range(30 if whole.bounds else 120)]
        for other in None, second:
            assert_covers([trial.interval(first, other) for trial in trials], whole.by_deal(first, other).mean())


@pytest.mark.parametrize("table", ["dilemma field", "ultimatum secretive", "auction cursed", "market mixed"])
def test_hundreds_of_deals_give_about_students_interval(table):
    size, first, _ = TABLES[table]
    samples = drawn(table, np.random.default_rng(0).integers(size, size=300))
    low, high = samples.interval(first)
    assert 1 < (high - low) / 2 / reach_of(samples.by_deal(first)) < 1.1


@pytest.mark.parametrize("deals", [2, 4, 10])
def test_a_statistic_that_often_ties_is_covered(deals):
    welfare, rng = pool("dilemma field")[0]["tit_for_tat"].sum(axis=2), np.random.default_rng(0)
    assert_covers(
        [ratio_interval_over_seeds([ratio_sums(rng.choice(welfare, deals))]) for _ in range(200)], welfare.mean()
    )


def test_equal_deals_give_the_exact_binomial_bound_on_the_stakes():
    def snatch(view):
        return np.ones(len(view.seat), int)

    few, many = (
        hagglegym.evaluate_policies("dilemma", [snatch, "grudger"], against="always_share", deals=n) for n in (2, 200)
    )
    reach = 50 * (1 - 0.025 ** (1 / 200))
    assert many.results[0].ci == pytest.approx((50 - reach, 50 + reach)) and many.comparisons[0].clear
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


def test_where_nobody_scores_the_width_is_unknown(tmp_path):
    files = {"out": tmp_path / "out", "report": tmp_path / "page.html"}
    policies, against = ["proud", "fair"], ["idle:offer=1", "idle:offer=2"]
    result = hagglegym.evaluate_policies("ultimatum", policies, against=against, precision=1, deals=100, **files)
    assert result.results[0].ci == result.comparisons[0].ci == (-math.inf, math.inf) and result.deals == 100
    assert json.loads(result.to_json(), parse_constant=pytest.fail)["results"][0]["ci"] == [None, None]
    for text in str(result), files["report"].read_text(), (files["out"] / "ranking.md").read_text():
        assert "unknown" in text and not re.search(r"\b(inf|nan)\b", text)
    assert "proud,0.0,,," in (files["out"] / "ranking.csv").read_text()
