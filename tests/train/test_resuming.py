"""A resumed run goes on at the table that it began at, or is refused with nothing lost."""

import json
import shutil

import numpy as np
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


@pytest.mark.parametrize("first", [0, 5])
@pytest.mark.parametrize("known_from", ["runs", "summary", "command"])  # the release's runs don't record it
def test_a_seed_that_was_removed_is_trained_again(tmp_path, first, known_from):
    command = "hagglegym train --seeds 2" + (f" --seed {first}" if first else "")
    start("several", seeds=2, seed=first, command=command if known_from == "command" else None)
    removed, other = (tmp_path / f"several/seed_{first + step}" for step in range(2))
    weights = (removed / "policy.safetensors").read_bytes()
    shutil.rmtree(removed)
    if known_from != "runs":
        stored = json.loads((other / "run.json").read_text())
        del stored["first_seed"]
        (other / "run.json").write_text(json.dumps(stored))
    if known_from != "summary":
        (tmp_path / "several/seeds.json").unlink()
    with pytest.raises(UsageError, match=f"trained with seed={first}"):
        resume("several", steps=None, seeds=2, seed=first + 1)
    assert resume("several", steps=None, seeds=2).runs == [f"several/{removed.name}", f"several/{other.name}"]
    assert (removed / "policy.safetensors").read_bytes() == weights


SPELLINGS = [
    ({"network.width": "32"}, {"network": {"width": 32, "activation": "relu"}}, {"network.width": 33}),
    ({"vary.rounds": "2,3,4"}, {"vary": {"rounds": (2, 4)}}, {"vary.rounds": "2..5"}),
    ({"imitate": "trained"}, {"imitate": "trained_v1:run=field,sample=false"}, {"imitate": "trained_v0"}),
    ({"init": "trained"}, {"init": "trained_v1:run=field", "network.depth": "2"}, {"init": "trained:run=noisy"}),
    ({}, {"game_settings.noise": "0", "n_envs": "16", "gamma": "1"}, {"game_settings.noise": 0.1}),
    ({"compare_with": "joss,random"}, {"compare_with": ["joss:last_snatches=0", "random"]}, {"compare_with": "joss"}),
    ({"algo": "maskable_ppo"}, {"preset": "sb3", "algo": "Maskable_PPO"}, {"algo": "ppo"}),
]


@pytest.mark.parametrize("first, same, other", SPELLINGS)
def test_a_run_resumes_with_its_recipe_in_other_words(tmp_path, first, same, other):
    recipe = {**TINY, "imitation_steps": 32, "compare_with": "random", **first}
    hagglegym.train_policy("dilemma", "run", against="joss", steps=128, recipe=recipe)
    stored = json.loads((tmp_path / "run/run.json").read_text())["recipe"]
    with pytest.raises(UsageError, match="may change only"):
        hagglegym.train_policy("dilemma", "run", resume=True, recipe=other)
    hagglegym.train_policy("dilemma", "run", resume=True, recipe=same, steps=256)
    assert json.loads((tmp_path / "run/run.json").read_text())["recipe"] == stored | {"steps": 256}


def test_text_and_numpy_values_give_the_run_that_plain_ones_do(tmp_path):
    plain = {"envs": 16, "network.width": 8, "vary.rounds": [2, 3], "vary.noise": (0.0, 0.5), "critic": True}
    text = {"envs": "16", "network.width": "8", "vary.rounds": "2,3", "vary.noise": "0..0.5", "network.depth": "2"}
    numpy = {"envs": np.int64(16), "network.width": np.int32(8), "vary.rounds": np.arange(2, 4), "critic": np.True_}
    numpy |= {"vary.noise": (np.float32(0), np.float32(0.5)), "compare_with": np.array(["random"])}
    runs = []
    for name, changes in {"plain": {}, "text": text, "numpy": numpy}.items():
        recipe = {**TINY, "compare_with": "random", **plain, **changes}
        hagglegym.train_policy("dilemma", name, against="joss", steps=np.int64(128), seed=np.uint8(1), recipe=recipe)
        stored = json.loads((tmp_path / name / "run.json").read_text())["recipe"]
        runs.append((stored, (tmp_path / name / "policy.safetensors").read_bytes()))
    assert runs[0] == runs[1] == runs[2]
    recipe = {**TINY, "compare_with": "random", "game_settings": {"noise": np.float32(0.5)}}
    hagglegym.train_policy("dilemma", "noisy", against="joss", steps=128, recipe=recipe)
    assert json.loads((tmp_path / "noisy/run.json").read_text())["recipe"]["game_settings"] == {"noise": 0.5}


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
    assert [table.against[0].options[0]["bids"][80] for table in (plan.matchup, plan.tables)] == [60, 40]


def test_a_label_is_never_taken_for_the_baseline_of_its_name(tmp_path):
    start("run", against={"proud": "random"})
    assert resume("run").against == ["proud"]
    assert json.loads((tmp_path / "run/run.json").read_text())["identities"] == ["random"]
    with pytest.raises(UsageError, match="have changed since"):
        resume("run", against="proud")
    start("other", against={"proud": lambda view: view.action_mask.argmax(axis=1)})
    with pytest.raises(UsageError, match="pass the same `against` again"):
        resume("other")
