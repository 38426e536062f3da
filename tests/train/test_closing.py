"""The screen that training ends on."""

import json
import shlex

import pytest

import hagglegym
from hagglegym.cli import closing
from hagglegym.evaluate.report.tables import figure, span
from hagglegym.evaluate.report.verdicts import verdict
from hagglegym.evaluate.stats.intervals import Interval
from hagglegym.evaluate.stats.ranking import Difference

SMALL = [f"--recipe={entry}" for entry in ("steps=64", "envs=32", "rollout=2", "checks=1", "final_deals=20")]


@pytest.mark.parametrize(
    "mean, ci, words",
    [
        (2, (1, 3), "a beats b by 2.00 in win rate (95% interval +1.00 to +3.00), which is a clear lead."),
        (-2, (-3, -1), "a trails b by 2.00 in win rate (95% interval -3.00 to -1.00), which is a clear gap."),
        (2, (0, 4), "ahead of b by 2.00 in win rate (95% interval +0.000 to +4.00), which is not clear"),
        (-2, (-5, 1), "behind b by 2.00 in win rate (95% interval -5.00 to +1.00), which is not clear"),
        (0, (0, 0), "a ties with b"),
    ],
)
def test_a_verdict_is_clear_only_if_the_interval_leaves_out_zero(mean, ci, words):
    assert words in verdict(Difference("a", "b", mean, Interval(*ci)), "win_rate")


@pytest.mark.parametrize(
    "out, flags, table",
    [
        ("my run", "--scenario noisy", "In the scenario noisy-v1"),
        (
            "joss",
            "--against grudger,random --set rounds=7 --set show_round=false",
            "Against grudger, random, with rounds=7 and show_round=False",
        ),
    ],
)
def test_the_commands_that_it_suggests_run_at_the_same_table(cli, tmp_path, monkeypatch, out, flags, table):
    monkeypatch.chdir(tmp_path)
    _, screen, _ = cli("train", "dilemma", "--out", out, *flags.split(), *SMALL)
    first = json.loads((tmp_path / out / "evaluation.json").read_text())
    assert f"{table}, the trained policy" in " ".join(screen.split()) and screen.count("\n---") == 1
    watch, evaluate, train = (shlex.split(line)[1:] for line in screen.splitlines() if line.startswith("  hagglegym"))
    assert cli(*watch)[0] == 0 and (tmp_path / out / "game.html").exists()
    again = json.loads(cli(*evaluate, "--json")[1])
    assert again["results"][0]["actions"] == "likeliest"
    assert all(again[key] == first[key] for key in ("config", "against", "scenario"))
    assert json.loads(cli(*train, "--json")[1]).keys() == first.keys()
    assert json.loads((tmp_path / out / "run.json").read_text())["steps"] == 128


def test_the_verdict_is_against_the_yardstick_though_the_recipe_names_only_a_stronger_learner(cli, tmp_path):
    _, screen, _ = cli("train", "dilemma", "--out", tmp_path, "--recipe=compare_with=trained_v0", *SMALL)
    stored = json.loads((tmp_path / "evaluation.json").read_text())
    assert [result["policy"] for result in stored["results"][1:]] == ["late_tit_for_tat", "trained_v0"]
    gap, _ = hagglegym.evaluate_policies("dilemma", [tmp_path, "trained_v0", "late_tit_for_tat"], deals=20).differences
    sentence = " ".join(screen.partition("\n\n")[0].split())
    assert f"late_tit_for_tat by {figure(abs(gap.mean))}" in sentence and "best" not in sentence
    assert span(gap.ci, "+") in sentence


def test_a_rival_is_called_the_best_only_of_those_that_were_compared(tmp_path):
    """Against `always_share`, `always_snatch` is better than any of these."""
    recipe = {"envs": 32, "rollout": 2, "final_deals": 2, "compare_with": "tit_for_tat,alternator"}
    result = hagglegym.train_policy("dilemma", tmp_path, against="always_share", steps=64, recipe=recipe)
    assert "Against always_share, the trained policy" in result.verdict and str(result).startswith(result.verdict[:20])
    assert "alternator, the best of the 3 scripted seats compared," in result.verdict


def test_it_names_the_program_as_it_was_started_if_that_is_not_on_the_path(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("sys.argv", [".venv/bin/hagglegym"])
    assert closing._program() == [".venv/bin/hagglegym"]
