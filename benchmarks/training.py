"""Training speed against the same learner on an environment that costs nothing."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnvWrapper

import hagglegym
from benchmarks.measure import Figure, Work, ratio
from hagglegym.baselines.networks.sb3 import Network
from hagglegym.train.recipe import recipe_for
from hagglegym.train.sb3_learners import make_sb3_model, torch_tuned


class FreeEnv(VecEnvWrapper):
    """Hands out one recorded step of the real environment again and again."""

    def __init__(self, real: Any) -> None:
        super().__init__(real)
        real.reset()
        for _ in range(50):
            self._step = real.step(real.action_masks().argmax(axis=1))
        self._masks = list(real.action_masks())

    def reset(self) -> np.ndarray:
        return self._step[0]

    def step_async(self, actions: np.ndarray) -> None:
        pass

    def step_wait(self) -> Any:
        return self._step

    def env_method(self, *_: Any, **__: Any) -> list[np.ndarray]:
        return self._masks


def training_share(game: str, at_least: float) -> Figure:
    """Timed from a tenth of the way into the game's own recipe: an untrained policy plays untypical games."""
    recipe = recipe_for(game, {"preset": "sb3"})
    network, update = Network(**recipe.network), recipe.envs * recipe.rollout

    def updates(env: Any, warm_up: int) -> Work:
        learner = make_sb3_model(env, recipe, network, seed=0)
        learner.lr_schedule = lambda _: recipe.learning_rate
        learner.learn(warm_up)
        return lambda: learner.learn(update, reset_num_timesteps=False) and update

    real, recorded = (hagglegym.vec_env(game, recipe.envs, **recipe.game_settings) for _ in range(2))
    with torch_tuned(threads=1):
        ours, free = updates(real, recipe.steps // 10), updates(FreeEnv(recorded), update)
        return ratio("training / the learner on a free env", ours, free, at_least, rounds=15)
