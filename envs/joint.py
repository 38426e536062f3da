"""Tables at which the caller plays every step of every seat, so that a step can be one compiled pass."""

from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.game import Game
from hagglegym.envs.records import Array
from hagglegym.envs.tables import Tables


class Outputs(NamedTuple):
    """Room for what a step gives, as `[table, seat, ...]`."""

    views: Array
    masks: Array
    rewards: Array
    illegal: Array
    status: Array


class JointTables(Tables):
    """Stepped by `step_jointly` alone. The seats' records keep no totals."""

    def __init__(self, game: Game[Any], count: int, *, max_cycles: int | None = None, illegal: str = "replace") -> None:
        super().__init__(game, count, max_cycles=max_cycles, illegal=illegal)
        self.shape = self.count, game.players
        self.last_views = np.empty(self.shape, game.features.dtype)
        self._no_room = self.last_views[:0].copy()

    def new_outputs(self) -> Outputs:
        shape, game = self.shape, self.game
        views, masks = np.empty(shape, game.features.dtype), np.empty((*shape, len(game.actions)), bool)
        return Outputs(views, masks, np.empty(shape), np.empty(shape, bool), np.empty(self.count, np.int8))

    def step_jointly(self, actions: Array, outputs: Outputs, restart: bool = False) -> int:
        """Returns how many tables restarted. Their last observations are the first rows of `last_views`."""
        last_views = self.last_views if restart else self._no_room
        restarted = self._engine.step_jointly(
            self.records, self.game.config, self._house, actions, *outputs, last_views
        )
        if restarted < 0:
            row, number = divmod(-1 - restarted, self.game.players)
            raise self._refusal(actions[row, number], row, number)
        return restarted

    def observe_into(self, views: Array, masks: Array) -> None:
        self._engine.observe(self.records, self.game.config, self._rows, self._numbers, views, masks)

    def _advance(self, rows: Array) -> None:
        self._engine.pose(self.records, self.game.config, self._house, rows)
