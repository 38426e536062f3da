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
    finished: Array  # [table]
    cut_off: Array  # [table]


class JointTables(Tables):
    """Stepped by `step_jointly` alone. The seats' records keep no totals."""

    def __init__(self, game: Game[Any], count: int, *, max_cycles: int | None = None, illegal: str = "replace") -> None:
        super().__init__(game, count, max_cycles=max_cycles, illegal=illegal)
        self.shape = self.count, game.players
        self._mask_shape = *self.shape, len(game.actions)
        self._last_views = np.empty(self.shape, game.features.dtype)
        self._no_room = self._last_views[:0].copy()

    def new_outputs(self) -> Outputs:
        shape, count, empty = self.shape, self.count, np.empty
        views, masks = empty(shape, self.game.features.dtype), empty(self._mask_shape, bool)
        return Outputs(views, masks, empty(shape), empty(shape, bool), empty(count, bool), empty(count, bool))

    def step_jointly(self, actions: Array, outputs: Outputs, last_views: Array | None = None) -> int:
        """`actions` come from `as_actions`, in the tables' shape. Finished tables stay so, without `last_views`."""
        room = self._no_room if last_views is None else last_views
        restarted = self._engine.step_jointly(self.records, self.game.config, self._house, actions, *outputs, room)
        if restarted < 0:
            row, number = divmod(-1 - restarted, self.game.players)
            raise self._refusal(actions[row, number], row, number)
        return restarted

    def step_and_restart(self, actions: Array, outputs: Outputs) -> Array:
        """Returns the last observations of the tables that finished, as vectors."""
        last_views, flat = self._last_views, self.game.features.flat
        restarted = self.step_jointly(actions, outputs, last_views)
        if restarted < self.count:
            return flat(last_views)[:restarted].copy()
        self._last_views = np.empty_like(last_views)  # games of a fixed length end together: spare the copy
        return flat(last_views)

    def observe_into(self, views: Array, masks: Array) -> None:
        self._engine.observe(self.records, self.game.config, self._rows, self._numbers, views, masks)

    def _advance(self, rows: Array) -> None:
        self._engine.pose(self.records, self.game.config, self._house, rows)
