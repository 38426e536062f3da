"""Tables at which the caller plays every step of every seat, so that a step can be one compiled pass."""

from typing import Any

import numpy as np

from hagglegym.envs.game import Game
from hagglegym.envs.records import Array
from hagglegym.envs.tables import Tables


class JointTables(Tables):
    """Stepped by `step_jointly` alone. The seats' records keep no totals."""

    def __init__(self, game: Game[Any], count: int, *, max_cycles: int | None = None, illegal: str = "replace") -> None:
        super().__init__(game, count, max_cycles=max_cycles, illegal=illegal)
        self.shape = self.count, game.players
        self._no_room = np.empty((0, game.players), game.features.dtype)
        self._last_views = np.empty(self.shape, game.features.dtype)

    def step_jointly(self, actions: Array, restart: bool = False) -> tuple[Array, ...]:
        """Fresh observations, masks, rewards, illegal flags and statuses, and restarted tables' last observations."""
        self.require_started()
        game, shape = self.game, self.shape
        observations = np.empty((*shape, game.features.size), np.float32)
        outputs = np.empty((*shape, len(game.actions)), bool), np.empty(shape), np.empty(shape, bool)
        status = np.empty(self.count, np.int8)
        restarted = self._engine.step_jointly(
            self.records,
            game.config,
            self._house,
            actions.reshape(shape),
            np.ndarray(shape, game.features.dtype, observations),
            *outputs,
            status,
            self._last_views if restart else self._no_room,
        )
        if restarted < 0:
            row, number = divmod(-1 - restarted, game.players)
            raise self._refusal(actions[-1 - restarted], row, number)
        if not restart:
            return observations, *outputs, status, self._no_room
        return (
            observations,
            *outputs,
            status,
            np.ndarray((restarted, *observations.shape[1:]), np.float32, self._last_views).copy(),
        )

    def _advance(self, rows: Array) -> None:
        self._engine.pose(self.records, self.game.config, self._house, rows)
