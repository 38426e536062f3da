"""One of Stable-Baselines3's own algorithms, set up from a recipe."""

import contextlib
import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch.distributions import Distribution

from hagglegym.baselines.networks.global_state import GLOBAL_GENERATORS
from hagglegym.baselines.networks.sb3 import Network
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.records import Array
from hagglegym.train.recipe import Recipe

REPLAYED_UPDATES = 16  # how many updates' worth of decisions DQN remembers


@contextlib.contextmanager
def torch_tuned(threads: int) -> Iterator[None]:
    """Use this many threads, and skip checks of distributions that cost a tenth of a small network's time.

    These algorithms draw from the global generators, so only one of them runs in a process at a time.
    """
    with GLOBAL_GENERATORS:
        threads_before, checks_before = torch.get_num_threads(), Distribution._validate_args
        torch.set_num_threads(threads)
        Distribution.set_default_validate_args(False)
        try:
            yield
        finally:
            torch.set_num_threads(threads_before)
            Distribution.set_default_validate_args(checks_before)


class ScaledRewards(VecEnvWrapper):
    def __init__(self, venv: VecEnv, scale: float) -> None:
        super().__init__(venv)
        self._scale = scale

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> tuple[Any, Array, Array, list[dict[str, Any]]]:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, rewards * self._scale, dones, infos


def network_for(recipe: Recipe, players: int) -> Network:
    changes = {**recipe.network, "seats": players if recipe.seats == "separate" else 1}
    if recipe.algo == "dqn":
        if recipe.seats == "separate" or recipe.imitate:
            hint = (
                f" The recipe imitates {recipe.imitate!r}: turn that off with --imitate ''." if recipe.imitate else ""
            )
            raise UsageError(f"DQN learns Q-values, so it can neither imitate nor keep a network for each seat.{hint}")
        changes["head"] = "q"
    elif changes.get("head") == "q":
        raise UsageError("Bad network setting: only DQN has Q-values.")
    return Network().updated(changes, "network")


def make_sb3_learner(env: VecEnv, recipe: Recipe, network: Network, seed: int, device: Any = "cpu") -> Any:
    update = env.num_envs * recipe.rollout
    if update < 2 * recipe.minibatches:
        raise UsageError("Bad recipe setting: envs x rollout must be at least twice minibatches.")
    batch_size = math.ceil(update / recipe.minibatches)
    while update % batch_size == 1:  # one row left over has no standard deviation, and would turn every weight to NaN
        batch_size += 1
    on_policy = {"n_steps": recipe.rollout, "gae_lambda": recipe.gae_lambda, "ent_coef": recipe.entropy}
    on_policy |= {"vf_coef": recipe.vf_coef, "max_grad_norm": recipe.max_grad_norm}
    clipped = {**on_policy, "batch_size": batch_size, "n_epochs": recipe.epochs, "clip_range": recipe.clip_range}
    replayed = {
        "train_freq": recipe.rollout,
        "gradient_steps": recipe.epochs * recipe.minibatches,
        "batch_size": batch_size,
        "buffer_size": REPLAYED_UPDATES * env.num_envs * recipe.rollout,
        "target_update_interval": env.num_envs * recipe.rollout,
    }
    algorithms: dict[str, tuple[Any, dict[str, Any]]] = {
        "maskable_ppo": (MaskablePPO, clipped),
        "ppo": (PPO, clipped),
        "a2c": (A2C, on_policy),
        "dqn": (DQN, replayed),
    }
    algorithm, options = algorithms[recipe.algo]
    return algorithm(
        network.make,
        ScaledRewards(env, recipe.reward_scale),
        learning_rate=partial(_falling_rate, recipe.learning_rate, update / recipe.steps),
        gamma=recipe.gamma,
        seed=seed,
        device=device,
        **options,
    )


def _falling_rate(first: float, share_of_an_update: float, remaining: float) -> float:
    """Stable-Baselines3 counts an update as done before it learns from it, which would leave the last a rate of 0."""
    return first * float(np.clip(remaining + share_of_an_update, min(share_of_an_update, 1), 1))
