"""All seats at many tables, as plain arrays, for multi-agent learners."""

from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.adapters import common
from hagglegym.envs.game import Game, Status
from hagglegym.envs.joint import JointTables
from hagglegym.envs.records import Array
from hagglegym.envs.tables import as_actions

_FINISHED, _CUT_OFF = np.int8(Status.FINISHED), np.int8(Status.CUT_OFF)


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
        self.tables = JointTables(game, num_envs, max_cycles=max_cycles, illegal=illegal)
        self.num_envs = self.tables.count
        self.single_observation_space = common.observation_box(game)
        self.single_action_space = common.action_space(game)

    def reset(self, seed: int | None = None) -> tuple[Array, Array]:
        """Observations and action masks."""
        self.tables.reset(seed)
        observations, masks = self.tables.observe()
        return observations.reshape(*self.tables.shape, -1), masks.reshape(*self.tables.shape, -1)

    def step(self, actions: Any) -> BatchStep:
        tables, flat = self.tables, self.game.features.flat
        tables.require_started()
        out = tables.new_outputs()
        restarted = tables.step_jointly(as_actions(actions, tables.shape).reshape(tables.shape), out, restart=True)
        ends = out.status == _FINISHED, out.status == _CUT_OFF
        return BatchStep(
            flat(out.views), out.masks, out.rewards, *ends, out.illegal, flat(tables.last_views[:restarted]).copy()
        )
