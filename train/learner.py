"""A Stable-Baselines3 algorithm, set up from a recipe."""

import contextlib
from collections.abc import Iterator
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch.distributions import Distribution

from hagglegym.baselines.learned.networks import Network
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.records import Array
from hagglegym.train.recipe import Recipe

REPLAYED_UPDATES = 16  # how many updates' worth of decisions DQN remembers


@contextlib.contextmanager
def torch_tuned(threads: int) -> Iterator[None]:
    """Use this many threads, and skip checks of distributions that cost a tenth of a small network's time."""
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


def make_learner(env: VecEnv, recipe: Recipe, network: Network, seed: int, device: str = "cpu") -> Any:
    batch_size = env.num_envs * recipe.rollout // recipe.minibatches
    if batch_size < 2:
        raise UsageError("Bad recipe setting: envs x rollout must be at least twice minibatches.")
    on_policy = {"n_steps": recipe.rollout, "gae_lambda": recipe.gae_lambda, "ent_coef": recipe.entropy}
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
        learning_rate=LinearSchedule(recipe.learning_rate, 0.0, 1.0),
        gamma=recipe.gamma,
        seed=seed,
        device=_checked_device(device),
        **options,
    )


def _checked_device(name: str) -> torch.device:
    """Stable-Baselines3 would fall back to the CPU without a word."""
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise UsageError(f"Can't use device {name!r}: {str(error).splitlines()[0]}") from None
