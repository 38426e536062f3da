import functools
import itertools

import axelrod as axl
import numpy as np
import pytest

import hagglegym
from hagglegym import UsageError, catalogue
from tests.dilemma.twins import DETERMINISTIC
from tests.helpers import optimum


@pytest.mark.parametrize(
    "name, value", [("tit_for_tat", 32), ("grudger", 32), ("always_share", 50), ("always_snatch", 10)]
)
def test_known_answers(name, value):
    assert hagglegym.exploit("dilemma", name, deals=2).value == value


@pytest.mark.parametrize("name", DETERMINISTIC)
def test_equals_the_best_of_all_move_sequences_in_axelrod(name):
    def score(moves):
        match = axl.Match((axl.MockPlayer(actions=list(moves)), DETERMINISTIC[name]()), turns=7)
        match.play()
        return match.final_score()[0]

    assert optimum("dilemma", [name], rounds=7) == max(map(score, itertools.product(axl.Action, repeat=7)))


def test_an_unknown_opponent_under_noise_matches_a_search_of_the_whole_tree():
    sharing = {"joss": (0.9, 0, 0.9, 0), "win_stay_lose_shift": (1, 0, 0, 1), "extort_2": (8 / 9, 1 / 2, 1 / 3, 0)}
    payoffs, noise, goes_on, rounds = ((3, 0), (5, 1)), 0.1, 0.9, 5

    @functools.cache
    def value(history, weights):
        if len(history) == rounds:
            return 0
        meant = [chances[2 * history[-1][1] + history[-1][0]] if history else 1 for chances in sharing.values()]
        shares = np.array(meant) * (1 - 2 * noise) + noise
        outcomes = [
            sum(
                (weights * chance).sum() * payoffs[ours][theirs]
                + goes_on * value((*history, (ours, theirs)), tuple(weights * chance))
                for theirs, chance in enumerate((shares, 1 - shares))
            )
            for ours in (0, 1)
        ]
        return (1 - noise) * max(outcomes) + noise * min(outcomes)

    found = optimum("dilemma", list(sharing), rounds=rounds, noise=noise, end_chance=1 - goes_on)
    assert found == pytest.approx(value((), (1 / 3,) * 3))


def test_a_python_policy_is_solved_through_its_observation():
    def two_tits(view):
        return (view.named["theirs"][:, :2] < 0).any(axis=1)

    assert optimum("dilemma", [two_tits], noise=0.05, history=4) == pytest.approx(
        optimum("dilemma", ["two_tits_for_tat"], noise=0.05)
    )
    assert optimum("dilemma", ["random"]) == pytest.approx(30)


def test_a_policy_that_plays_by_its_seat_is_solved_in_each():
    def grim_or_gullible(view):
        return (view.seat == 1) & (view.named["theirs"] < 0).any(axis=1)

    found = hagglegym.exploit("dilemma", grim_or_gullible, deals=2)
    assert found.value == (32 + 50) / 2 and "Seat 0 gets 32.00" in found.how and "Seat 1 gets 50.00" in found.how


def test_limits_get_a_clear_message():
    with pytest.raises(UsageError, match="limited to 8,000,000 states"):
        optimum("dilemma", list(catalogue.roster("dilemma").baselines), rounds=30, noise=0.1)
    rng = np.random.default_rng(0)
    for unknowable in (
        lambda view: abs(view.luck - 0.1) < 0.01,
        lambda view: rng.random(len(view.seat)) < 0.5,
        axl.Grudger,
    ):
        with pytest.raises(UsageError, match="memory or chance"):
            hagglegym.exploit("dilemma", unknowable)
        assert hagglegym.evaluate_policies("dilemma", "joss", against=[unknowable], deals=2).optimum is None


def test_evaluate_and_exploit_report_against_the_optimum(cli):
    evaluation = hagglegym.evaluate_policies("dilemma", "late_tit_for_tat,grudger", against="tit_for_tat", deals=2)
    assert [result.regret for result in evaluation.results] == [0, 2] and "regret" in str(evaluation)
    out = cli("exploit", "dilemma", "tit_for_tat")[1]
    assert "gets 32.00" in out and "CCCCCCCCCD" in out and "gains +2.00" in out
