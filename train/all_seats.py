"""Every seat of every table as one row of a Stable-Baselines3 `VecEnv`."""

import math
from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv

from hagglegym.envs.adapters.arrays import Batch
from hagglegym.envs.adapters.common import Renderer
from hagglegym.envs.adapters.sb3 import SB3Batch
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import Array
from hagglegym.envs.core.variants import Variants


class AllSeatsVecEnv(SB3Batch):
    """Rows move in step, so forced moves are not skipped."""

    def __init__(self, game: Game[Any], rows: int, variants: Variants) -> None:
        self._batch = Batch(game, num_envs=math.ceil(rows / game.players), variants=variants)
        self.tables = self._batch.tables
        self.render_mode = None
        self._render = Renderer(self.tables, None)
        self.num_envs = self.tables.count * game.players
        VecEnv.__init__(self, self.num_envs, self._batch.single_observation_space, self._batch.single_action_space)

    def reset(self) -> Array:
        observations, masks = self._batch.reset(self._seeds[0])
        self._reset_seeds()
        self._masks = masks.reshape(self.num_envs, -1)
        return self._rows(observations)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        step = self._batch.step(self._actions.reshape(self.tables.count, -1))
        players = self.tables.game.players
        self._masks = step.action_mask.reshape(self.num_envs, -1)
        done = np.repeat(step.terminated | step.truncated, players)
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, last in zip(np.flatnonzero(done), self._rows(step.final_observation), strict=True):
            infos[row] = {"terminal_observation": last, "TimeLimit.truncated": bool(step.truncated[row // players])}
        return self._rows(step.observation), step.reward.ravel().astype(np.float32), done, infos

    def _rows(self, observations: Array) -> Array:
        return observations.reshape(-1, observations.shape[-1])
