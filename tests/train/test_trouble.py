"""A run that goes wrong says so, and users' own callbacks and networks take part in runs."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from stable_baselines3.common.callbacks import BaseCallback

import hagglegym
from hagglegym import UsageError
from hagglegym.train.recipe import recipe_for

TINY = {"envs": 16, "rollout": 4, "minibatches": 1, "check_deals": 2, "final_deals": 2, "compare_with": "random"}
ALGOS = ["fast_ppo", "maskable_ppo"]


def train(out, steps=64, recipe=(), **keywords):
    keywords = {"against": "always_share", "workers": 1, **keywords}
    return hagglegym.train_policy("dilemma", out, steps=steps, recipe={**TINY, **dict(recipe)}, **keywords)


def stored(out, group="policy/"):
    return torch.cat(
        [t.ravel() for name, t in sorted(load_file(out / "checkpoint.safetensors").items()) if name.startswith(group)]
    )


@pytest.mark.parametrize("algo", [*ALGOS, "ppo"])
def test_one_update_learns_whatever_its_minibatches_leave_over(tmp_path, algo):
    for name, rate in ("still", 0), ("moved", 1e-3):
        train(tmp_path / name, recipe={"minibatches": 3, "learning_rate": rate}, algo=algo)
    assert stored(tmp_path / "moved").isfinite().all()
    assert not torch.equal(stored(tmp_path / "moved"), stored(tmp_path / "still"))


class Sabotage(BaseCallback):
    def __init__(self, harm):
        super().__init__()
        self._harm = harm

    def _on_step(self):
        if self.num_timesteps == 64 * 20:
            with torch.no_grad():
                self._harm(self.model)
        return True


@pytest.mark.parametrize("algo", [*ALGOS, "a2c"])
def test_divergence_is_named_and_the_last_good_checkpoint_stays(tmp_path, algo):
    poison = Sabotage(lambda model: list(model.policy.parameters())[-1].fill_(float("inf")))
    with pytest.raises(UsageError, match=r"diverged .* last good checkpoint stays"):
        train(tmp_path, 64 * 30, {"checks": 30}, algo=algo, callback=poison)
    assert stored(tmp_path, "").isfinite().all() and json.loads((tmp_path / "run.json").read_text())["steps"] == 64 * 19


def test_a_collapse_is_pointed_out(tmp_path):
    def always_share(model):
        model.policy.actor.bias[0] = 1e3

    with pytest.warns(UserWarning, match="fell apart: its payoff was 50"):
        evaluation = train(tmp_path, 64 * 22, {"checks": 22}, callback=Sabotage(always_share))
    assert evaluation.results[0].mean == 50


@pytest.mark.parametrize("algo", ALGOS)
def test_a_recipe_too_large_for_the_jobs_memory_is_refused_at_once(tmp_path, algo, monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "512")
    with pytest.raises(UsageError, match=r"GiB of memory, and this job may use 0\.5"):
        train(tmp_path / "run", recipe={"envs": 4096, "rollout": 1024}, algo=algo)
    assert not (tmp_path / "run").exists()


def test_runs_in_threads_leave_each_other_alone(tmp_path):
    def weights(name, algo):
        train(tmp_path / name, 640, {"checks": 2}, algo=algo, against="random")
        return stored(tmp_path / name).tolist()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(weights, "abcd", ALGOS * 2)) == list(map(weights, "ef", ALGOS)) * 2


@pytest.mark.parametrize("algo", ALGOS)
def test_a_pruner_sees_the_curve_and_stops_the_run_which_can_go_on(tmp_path, algo):
    evaluation = train(tmp_path, 640, {"checks": 10}, algo=algo, callback=lambda local, _: len(local["curve"]) < 3)
    run = json.loads((tmp_path / "run.json").read_text())
    assert run["steps"] == run["curve"][-1][0] == 128 and evaluation.results
    hagglegym.train_policy("dilemma", tmp_path, resume=True)
    assert json.loads((tmp_path / "run.json").read_text())["steps"] == 640


class Silent(BaseCallback):
    def _on_step(self):
        pass


@pytest.mark.parametrize("algo", [*ALGOS, "dqn"])
def test_only_false_stops_a_run(tmp_path, algo):
    train(tmp_path / "on", 128, algo=algo, callback=[lambda *_: None, lambda *_: 0, Silent()])
    assert json.loads((tmp_path / "on/run.json").read_text())["steps"] == 128
    result = train(tmp_path / "off", 128, algo=algo, callback=[lambda *_: np.False_, lambda *_: None])
    assert "at 0 of 128 steps. Learning added nothing" in result.verdict and "untrained weights" in result.verdict


def test_seeds_that_a_callback_stopped_count_and_interrupted_ones_do_not(tmp_path):
    def interrupt(local, _):
        signal.raise_signal(signal.SIGINT)

    summary = train(tmp_path, 640, {"checks": 10}, seeds=2, callback=lambda local, _: len(local["curve"]) < 3)
    result = hagglegym.evaluate_policies("dilemma", tmp_path, against="always_share", deals=2)
    assert result.results[0].by_run == summary.by_run
    for told in result, summary.evaluation:
        assert sum("A callback stopped" in caution and "128 of 640" in caution for caution in told.cautions) == 2
    with pytest.raises(KeyboardInterrupt):
        hagglegym.train_policy("dilemma", tmp_path / "seed_0", resume=True, callback=interrupt)
    assert "leaves out" in " ".join(hagglegym.evaluate_policies("dilemma", tmp_path, deals=2).cautions)


@pytest.mark.parametrize("algo", ["maskable_ppo", "ppo", "a2c", "dqn"])
def test_the_recipe_reaches_stable_baselines_algorithms(tmp_path, algo):
    spy = Silent()
    train(tmp_path, recipe={"gamma": 0.5}, algo=algo, callback=spy)
    wanted = {"gamma": 0.5, "n_steps": 4, "ent_coef": 0.05, "gae_lambda": 0.95, "max_grad_norm": 0.5}
    if algo == "dqn":
        wanted = {"gamma": 0.5, "n_steps": 1, "gradient_steps": 3, "batch_size": 64, "max_grad_norm": 10}
    assert {name: getattr(spy.model, name) for name in wanted} == wanted


class Features(torch.nn.Sequential):
    def __init__(self, inputs, actions):
        super().__init__(torch.nn.Linear(inputs, 8), torch.nn.Tanh())


class Heads(torch.nn.Linear):
    def __init__(self, inputs, actions):
        super().__init__(inputs, actions + 1)

    def forward(self, observations):
        return super().forward(observations).split([2, 1], dim=1)


@pytest.mark.parametrize("network", [Features, Heads, Features(20, 2)])
def test_a_users_network_learns_and_is_stored_as_plain_weights(tmp_path, network):
    earned = train(tmp_path, 9600, {"learning_rate": 0.02, "checks": 2}, network=network).results[0].mean
    assert earned >= 48 and len(stored(tmp_path, "policy/encoder.")) in (8 * 21, 3 * 21)
    with pytest.raises(UsageError, match="load_policy"):
        hagglegym.evaluate_policies("dilemma", tmp_path)
    policies = [hagglegym.load_policy(tmp_path, network), f"{tmp_path}:import_network=true"]
    evaluation = hagglegym.evaluate_policies("dilemma", policies, against="always_share", deals=2)
    assert [result.mean for result in evaluation.results] == [earned, earned]
    with pytest.raises(UsageError, match="pass the `network`"):
        hagglegym.train_policy("dilemma", tmp_path, resume=True)
    hagglegym.train_policy("dilemma", tmp_path, resume=True, steps=9664, network=network)


def test_a_curriculum_with_memory_and_self_play_resumes_as_it_began(tmp_path):
    recipe = {"vary.rounds": "2..6", "network.memory": 4, "critic": True, "imitation_steps": 64}
    train(tmp_path, recipe=recipe, against={"joss": 1, "grudger": 3}, self_play=True, imitate="late_tit_for_tat")
    hagglegym.train_policy("dilemma", tmp_path, resume=True, steps=128)
    assert json.loads((tmp_path / "run.json").read_text())["weights"] == [1, 3]
    with pytest.raises(UsageError, match="may change only"):
        hagglegym.train_policy("dilemma", tmp_path, resume=True, against=["joss", "grudger"])
    assert "Likeliest actions" in str(hagglegym.watch("dilemma", [tmp_path])._steps[3].thoughts[0])


def test_the_tables_in_play_grow_from_an_eighth(tmp_path):
    train(tmp_path, 192, {"early_steps": 64, "checks": 192})
    curve = json.loads((tmp_path / "run.json").read_text())["curve"]
    assert [steps for steps, _ in curve] == [0, 8, 16, 32, 64, 128, 192]


def test_stable_baselines_names_are_taken_beside_ours():
    recipe = recipe_for("market", {"n_steps": 8, "n_envs": 32, "ent_coef": 0.3, "n_epochs": 3, "batch_size": 64})
    assert (recipe.rollout, recipe.envs, recipe.entropy, recipe.epochs, recipe.minibatches) == (8, 32, 0.3, 3, 4)
    for twice in {"n_steps": 8, "rollout": 4}, {"batch_size": 8, "minibatches": 4}:
        with pytest.raises(UsageError, match="only one"):
            recipe_for("market", twice)


@pytest.mark.parametrize("changes", [{"preset": "sb3"}, {"algo": "maskable_ppo"}])
def test_the_released_recipe_is_a_preset(changes):
    recipe = recipe_for("market", changes)
    assert (recipe.algo, recipe.epochs, recipe.network["width"], recipe.threads) == ("maskable_ppo", 6, 128, 1)
