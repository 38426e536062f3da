"""The harness tests itself, on a game that favours seat 0 and whose mean is known."""

import numpy as np
import pytest
from scipy import stats

import hagglegym
from hagglegym.baselines.roster import Matchup
from hagglegym.envs.engine.tables import Tables
from hagglegym.evaluate.experiments.evaluate import Options, evaluate_at
from hagglegym.evaluate.play.deals import DealRange, play_deals
from hagglegym.evaluate.stats.intervals import interval
from tests.evaluate.test_intervals import sample_of, win_rate
from tests.toy import Toy, gambler

TRIALS = 400
TRUE_MEAN = 1.0  # half of the head start


def holds(ci, value):
    return ci[0] <= value <= ci[1]


@pytest.fixture(scope="module")
def trials():
    matchup = Matchup(Toy(), (gambler(0),))
    return [evaluate_at(matchup, [gambler(1), gambler(2)], seed, Options(60, workers=1)) for seed in range(TRIALS)]


def test_equal_policies_are_called_different_one_time_in_twenty(trials):
    false_alarms = sum(not holds(trial.differences[0].ci, 0) for trial in trials)
    assert stats.binomtest(false_alarms, TRIALS, 0.05).pvalue > 0.01


def test_a_fixed_seat_comparison_of_the_same_policies_is_fooled():
    tables, fooled = Tables(Toy(), 60, gambler(1), [gambler(2)]), 0
    for seed in range(50):
        tables.start(seed, np.arange(60), seats=0)
        fooled += not holds(interval(sample_of(tables.seats["total"][:, 0] - tables.seats["total"][:, 1])), 0)
    assert fooled > 45


def test_intervals_reach_their_coverage(trials):
    covered = sum(holds(trial.results[0].ci, TRUE_MEAN) for trial in trials)
    assert stats.binomtest(covered, TRIALS, 0.95).pvalue > 0.01


def test_seat_effects_are_shown(trials):
    gaps = [trial.results[0].by_seat[0] - trial.results[0].by_seat[1] for trial in trials]
    assert np.mean(gaps) == pytest.approx(2.0, abs=0.05)


def test_pairing_finds_a_gain_that_luck_hides():
    policies = [gambler(1, bonus_chance=0.4), gambler(2)]
    evaluation = evaluate_at(Matchup(Toy(), (gambler(0),)), policies, 0, Options(600))
    better, worse = evaluation.results
    assert better.ci[0] < worse.ci[1]
    assert evaluation.differences[0].ci[0] > 0 and holds(evaluation.differences[0].ci, 0.2)


@pytest.mark.parametrize("wins", [0, 1, 10, 20])
def test_win_rates_stay_honest_at_the_edges(wins):
    exact = stats.binomtest(wins, 20).proportion_ci()
    assert interval(win_rate(np.arange(20) < wins)) == pytest.approx(exact, abs=0.05)


def test_results_do_not_depend_on_workers_or_on_other_entrants():
    def evaluate(policies, workers):
        return hagglegym.evaluate_policies("market", policies, deals=150, workers=workers).results[0]

    assert evaluate(["gambler"], 1) == evaluate(["gambler", "miser"], 3)


def test_scores_put_random_at_0_and_the_yardstick_at_1():
    evaluation = hagglegym.evaluate_policies("market", ["random", "last_tick"], deals=10)
    assert [result.score for result in evaluation.results] == [0, 1]
    changed = hagglegym.evaluate_policies("market", "sniper", settings={"ticks": 20}, deals=10)
    assert changed.scenario is None and changed.results[0].score is None


def test_the_three_ranges_hold_different_deals():
    played = [play_deals(Toy(), gambler(1), [gambler(0)], deals=50, seed=0, first_deal=first) for first in DealRange]
    assert len(set(np.concatenate(played))) == 150


def test_illegal_moves_are_counted():
    def always_undercut(view):
        return np.full(len(view.luck), 3)

    evaluation = hagglegym.evaluate_policies("market", [always_undercut, "sniper"], deals=2)
    assert evaluation.results[0].illegal_moves > 0 == evaluation.results[1].illegal_moves
