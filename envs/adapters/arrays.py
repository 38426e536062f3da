"""All seats at many tables, as plain arrays, for multi-agent learners."""

from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.adapters import common
from hagglegym.envs.game import Game, Status
from hagglegym.envs.records import Array
from hagglegym.envs.tables import Tables, as_actions


class BatchStep(NamedTuple):
    """Fresh arrays, as `[env, seat, ...]` unless noted."""

    observation: Array
    action_mask: Array
    reward: Array
    terminated: Array  # [env]
    truncated: Array  # [env]
    illegal_action: Array
    final_observation: Array  # [finished env, seat, ...]: the last view of each game that ended, in order


class Batch:
    """A finished table restarts in the same step. A seat that has no choice has a single legal action."""

    def __init__(
        self, game: Game[Any], *, num_envs: int = 1, max_cycles: int | None = None, illegal: str = "replace"
    ) -> None:
        self.game = game
        self.tables = Tables(game, num_envs, max_cycles=max_cycles, illegal=illegal)
        self.num_envs = self.tables.count
        self.single_observation_space = common.observation_box(game)
        self.single_action_space = common.action_space(game)

    def reset(self, seed: int | None = None) -> tuple[Array, Array]:
        """Observations and action masks."""
        self.tables.reset(seed)
        return self._observe()

    def step(self, actions: Any) -> BatchStep:
        shape = self.num_envs, self.game.players
        reward, illegal, status, _ = self.tables.step(as_actions(actions, shape))
        finished = np.flatnonzero(status)
        final_observation = self._observe(finished)[0]
        if len(finished):
            self.tables.deal(finished)
        ends = status == Status.FINISHED.value, status == Status.CUT_OFF.value
        return BatchStep(*self._observe(), reward.reshape(shape), *ends, illegal.reshape(shape), final_observation)

    def _observe(self, rows: Array | None = None) -> tuple[Array, Array]:
        observations, masks = self.tables.observe(rows)
        game = self.game
        return observations.reshape(-1, game.players, game.features.size), masks.reshape(
            -1, game.players, len(game.actions)
        )
