"""A resumed run goes on at the table that it began at, or is refused with nothing lost."""

import json
import shutil

import pytest

import hagglegym
from hagglegym import UsageError
from hagglegym.train import run

TINY = {"envs": 16, "rollout": 8, "checks": 1, "check_deals": 1, "final_deals": 2, "compare_with": "random,proud"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(out, **keywords):
    return hagglegym.train_policy("ultimatum", out, steps=256, recipe={**TINY, "imitation_steps": 32}, **keywords)


def resume(out, steps=384, **keywords):
    return hagglegym.train_policy("ultimatum", out, resume=True, steps=steps, **keywords)


def test_weights_without_a_checkpoint_are_never_trained_over(tmp_path):
    start("run")
    (tmp_path / "run/checkpoint.safetensors").unlink()
    before = {path: path.read_bytes() for path in (tmp_path / "run").glob("[pr]*.*")}
    with pytest.raises(UsageError, match="can't resume"):
        resume("run")
    assert len(before) == 2 and all(path.read_bytes() == content for path, content in before.items())


def test_a_function_is_never_swapped_for_the_baseline_of_its_name():
    def proud(view):
        return view.action_mask.argmax(axis=1)

    start("run", against=proud)
    with pytest.raises(UsageError, match="pass the same `against` again"):
        resume("run")
    with pytest.raises(UsageError, match="have changed since"):
        resume("run", against="proud")
    assert resume("run", against=proud).against == ["proud"]


def test_an_opponents_folder_may_move_but_not_change_and_a_teachers_may_go(tmp_path):
    start("first")
    start("run", against="first", imitate="first")
    shutil.move("first", "moved")
    resume("run", against="moved")
    assert json.loads((tmp_path / "run/run.json").read_text())["against"] == ["moved"]
    shutil.rmtree("moved")
    start("moved", seed=1)
    with pytest.raises(UsageError, match="have changed since"):
        resume("run", steps=512)


def test_seeds_and_single_runs_are_not_mixed_up():
    start("several", seeds=2)
    with pytest.raises(UsageError, match="Give --seeds again"):
        resume("several")
    with pytest.raises(UsageError, match="without --seeds"):
        resume("several/seed_1", seeds=2)
    resume("several/seed_1")
    with pytest.raises(UsageError, match=r"Seed 1 .* has 384 steps already"):
        resume("several", steps=None, seeds=2)


def test_a_run_with_a_baselines_name_is_pointed_out():
    start("trained")
    with pytest.warns(UserWarning, match=r"write \./trained"):
        hagglegym.evaluate_policies("ultimatum", "trained", deals=2)


def test_opponents_are_made_for_the_recipes_game_settings(monkeypatch, tmp_path):
    with pytest.raises(UsageError, match="game_settings would change"):
        hagglegym.train_policy("auction", "run", recipe={"game_settings.max_value": 200})
    assert not any(tmp_path.iterdir())
    monkeypatch.setattr(run, "train", lambda plan, *_, **__: plan)
    plan = hagglegym.train_policy("auction", "run", against="shader", recipe={"game_settings.players": 2})
    assert [table.against[0].options[0]["bids"][80] for table in (plan.matchup, plan.practice)] == [60, 40]


def test_a_label_is_never_taken_for_the_baseline_of_its_name(tmp_path):
    start("run", against={"proud": "random"})
    assert resume("run").against == ["proud"]
    assert json.loads((tmp_path / "run/run.json").read_text())["identities"] == ["random"]
    with pytest.raises(UsageError, match="have changed since"):
        resume("run", against="proud")
    start("other", against={"proud": lambda view: view.action_mask.argmax(axis=1)})
    with pytest.raises(UsageError, match="pass the same `against` again"):
        resume("other")
