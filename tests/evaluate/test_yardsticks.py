"""No scenario's score can be had for nothing, and the versions in which it could are still there."""

import json
import shutil

import numpy as np
import pytest

import hagglegym
from docs import leaderboard
from hagglegym import catalogue
from hagglegym.baselines.kit import Script
from hagglegym.envs.kit import pack, rule
from hagglegym.evaluate.play.deals import play_deals
from tests.helpers import ROOT

DEALS = {"auction": 3000, "dilemma": 500, "ultimatum": 500, "market": 2, "farm": 2, "trading": 2}
SCENARIOS = [(game, name) for game in DEALS for name in catalogue.roster(game).scenarios]


@rule
def act_constantly(state, config, seat, options, memory):
    """Where its action is masked, it plays the fallback. If that is masked too, the game plays its default move."""
    return options["action"] if seat["mask"][options["action"]] else options["fallback"]


def scores_of(game, scenario, choices, deals):
    matchup, _ = catalogue.make_matchup(game, None, scenario, {})

    def mean(policy):
        return play_deals(matchup.game, policy, matchup.against, deals=deals, seed=0).mean()

    *floors, yardstick = map(mean, matchup.yardsticks)
    means = [mean(Script("constant", act_constantly, pack(action=a, fallback=b))) for a, b in choices]
    assert yardstick > max(floors)
    return (np.array(means) - max(floors)) / (yardstick - max(floors))


@pytest.mark.parametrize(
    "game, scenario", [pytest.param(*pair, marks=[pytest.mark.slow] * (pair[0] == "trading")) for pair in SCENARIOS]
)
def test_no_constant_policy_scores_above_1_and_doing_nothing_scores_at_most_0(game, scenario):
    actions = catalogue.make_game(game, {}).actions
    # In `trading` the last action is hardly ever legal, which leaves the default move. Elsewhere the first does.
    nothing = len(actions) - 1 if game == "trading" else 0
    choices = [
        (nothing, nothing),
        *((action, action) for action in range(0, len(actions), 1 + len(actions) // 110 * 20)),
    ]
    if game == "ultimatum":
        choices += [(offer, actions.index("accept")) for offer in range(2, len(actions))]
    idle, *constant = scores_of(game, scenario, choices, 6 if game == "trading" else DEALS[game])
    # Offers of 49 and 50 to `secretive` differ by less than the luck of these deals. The next test is exact.
    assert idle <= 0 and max(constant) <= (1.03 if scenario == "secretive" else 1)


@pytest.mark.parametrize("scenario", ["mixed", "proud", "secretive"])
def test_in_one_round_of_the_ultimatum_the_yardstick_is_the_optimum(scenario):
    name = catalogue.roster("ultimatum").scenarios[scenario].yardstick
    evaluation = hagglegym.evaluate_policies("ultimatum", name, scenario=scenario, deals=2500)
    low, high = evaluation.results[0].ci
    assert low - 1e-9 <= evaluation.optimum <= high + 1e-9 < low + 1


@pytest.mark.parametrize("scenario", ["repeated", "hidden_threshold", "concessions"])
def test_in_the_long_ultimatums_a_fixed_offer_leaves_much_to_learn(scenario):
    assert scores_of("ultimatum", scenario, [(offer, 1) for offer in range(2, 103)], 300).max() < 0.8


def test_the_adaptive_players_follow_their_descriptions():
    def first_seat(policy, against, rounds):
        table = {"against": [against], "settings": {"rounds": rounds}, "deals": 2}
        return hagglegym.evaluate_policies("ultimatum", [policy], **table).results[0].by_seat[0]

    assert first_seat("mirror", "rational", 4) == 55 + 1 + 99 + 1
    assert first_seat("proud:threshold=70", "yielding", 20) == 10 * 60 + 6 * 70  # after refusing 10, 25, 40 and 55
    assert first_seat("prober", "proud", 400) / 200 == pytest.approx(70 + 40, abs=1.5)


@pytest.mark.parametrize(
    "game, scenario, policy, score",
    [("auction", "cursed", "shader:scale=0", 0), ("ultimatum", "repeated", "rational:offer=50", 0.62)],
)
def test_a_policy_that_does_nothing_or_never_varies_is_not_flattered(game, scenario, policy, score):
    (result,) = hagglegym.evaluate_policies(game, policy, scenario=scenario, deals=2000).results
    assert result.score == pytest.approx(score, abs=0.06)


def test_new_baselines_stay_out_of_tournaments_that_name_nobody():
    entrants = hagglegym.tournament("ultimatum", repetitions=2).entrants
    assert entrants == ["rational", "proud", "fair", "secretive", "random"]


@pytest.mark.parametrize("again", [None, "jar"])
def test_a_run_of_a_removed_scenario_resumes_at_the_present_one(tmp_path, again):
    folder = shutil.copytree(ROOT / "tests/promises/samples/0.1.0/scenario-jar-v0", tmp_path / "run")
    steps = json.loads((folder / "run.json").read_text())["steps"]
    resumed = hagglegym.train_policy("auction", folder, scenario=again, resume=True, steps=2 * steps)
    assert (resumed.scenario, resumed.idle) == ("jar-v1", "idle")
    assert json.loads((folder / "run.json").read_text())["scenario_version"] == 1


def test_the_leaderboard_regenerates_one_game_and_agrees_with_evaluate(tmp_path, monkeypatch):
    before = leaderboard.read(leaderboard.RANKINGS)
    assert leaderboard.page_of(before) == leaderboard.PAGE.read_text(encoding="utf-8")
    monkeypatch.setattr(leaderboard, "PAGE", tmp_path / "page.md")
    monkeypatch.setattr(leaderboard, "RANKINGS", tmp_path / "rankings.csv")
    monkeypatch.setitem(leaderboard.DEALS, "ultimatum", 50)
    leaderboard.write(leaderboard.RANKINGS, leaderboard.COLUMNS, before)
    leaderboard.main(["ultimatum"])
    after = leaderboard.read(leaderboard.RANKINGS)
    assert {row["game"] for row in after if row not in before} == {"ultimatum"} and len(after) == len(before)
    rows = {row["policy"]: row for row in after if (row["game"], row["scenario"]) == ("ultimatum", "mixed-v1")}
    (result,) = hagglegym.evaluate_policies("ultimatum", "trained", deals=50, seed=leaderboard.SEED).results
    mean, low, high, score = map(leaderboard.figure, [result.mean, *result.ci, result.score])
    assert [rows["trained"][column] for column in ("mean", "low", "high", "score")] == [mean, low, high, score]
    assert f"| mixed-v1 | {mean} ({low} to {high}) | {score} |" in leaderboard.PAGE.read_text(encoding="utf-8")
