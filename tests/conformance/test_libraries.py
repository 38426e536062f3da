"""The surrounding libraries' own checkers, on every registered game."""

import functools
from types import SimpleNamespace

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo import test as zoo
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

import hagglegym
from tests.helpers import random_legal

pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation (is not a NumPy|space for each|numpy array is all)",  # PettingZoo, on any masked game
    "ignore:State numpy array is all zeros",
)


def test_pettingzoo_accepts_both_apis(game, env_id):
    aec = functools.partial(pettingzoo.make, "aec", env_id)
    parallel = functools.partial(pettingzoo.make, "parallel", env_id)
    zoo.api_test(aec(), num_cycles=200)
    zoo.parallel_api_test(parallel(), num_cycles=500)
    zoo.seed_test(aec, num_cycles=100)
    zoo.parallel_seed_test(parallel, num_cycles=100)
    zoo.state_test(aec(), parallel())
    zoo.render_test(aec)


def test_pettingzoo_counts_cycles(game):
    probe, rng = hagglegym.parallel_env(game), np.random.default_rng(0)
    probe.reset(seed=0)
    for _ in range(4):
        if not probe.agents or not probe.tables.seats["choices"].all():
            pytest.skip("PettingZoo's check needs every seat to move in each of four steps")
        probe.step(dict(zip(probe.agents, random_legal(rng, probe.tables.observe()[1]), strict=True)))
    makers = {name: functools.partial(getattr(hagglegym, name), game) for name in ("env", "parallel_env")}
    zoo.max_cycles_test(SimpleNamespace(**makers))


def test_gymnasium_and_sb3_accept_one_seat(env_id):
    check_env(gymnasium.make(env_id).unwrapped)
    env_checker.check_env(gymnasium.make(env_id))


def test_plain_ppo_trains_with_a_seed_and_repeats(game):
    def weights():
        model = PPO("MlpPolicy", hagglegym.vec_env(game, num_envs=4), n_steps=16, batch_size=32, n_epochs=1, seed=0)
        return model.learn(128).policy.parameters_to_vector()

    assert np.array_equal(weights(), weights())


@pytest.mark.slow
def test_masks_survive_subprocesses_and_evaluation(game, env_id):
    def make():
        return gymnasium.make(f"hagglegym:{env_id}", illegal="raise", max_cycles=60)

    separate, batched = SubprocVecEnv([make, make]), hagglegym.vec_env(game, 2, illegal="raise", max_cycles=60)
    try:
        for env in separate, batched:
            env.seed(3)
            env.reset()
        assert np.array_equal(get_action_masks(separate), get_action_masks(batched))
        model = MaskablePPO("MlpPolicy", separate, n_steps=16, batch_size=32, n_epochs=1, seed=0).learn(32)
        for env in separate, batched:  # a masked action would raise
            assert np.isfinite(evaluate_policy(model, VecMonitor(env), n_eval_episodes=2)[0])
    finally:
        separate.close()
