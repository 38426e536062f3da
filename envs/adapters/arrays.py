"""All seats at many tables, as plain arrays, for multi-agent learners."""

from typing import Any, NamedTuple

from hagglegym.envs.adapters import common
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.joint import JointTables
from hagglegym.envs.engine.tables import as_actions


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
        tables = self.tables
        tables.require_started()
        observations, masks, rewards, illegal, finished, cut_off = outputs = tables.new_outputs()
        final = tables.step_and_restart(as_actions(actions, tables.shape).reshape(tables.shape), outputs)
        return BatchStep(self.game.features.flat(observations), masks, rewards, finished, cut_off, illegal, final)
