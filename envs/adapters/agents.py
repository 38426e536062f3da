"""What PettingZoo's two APIs have in common."""

from operator import index
from typing import Any

import numpy as np
from gymnasium import spaces

from hagglegym.envs.adapters import common
from hagglegym.envs.adapters.infos import SeatInfos
from hagglegym.envs.core.errors import look_up
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.joint import JointTables
from hagglegym.envs.engine.tables import as_actions


class AllAgents:
    """One table at which the caller plays every seat."""

    def __init__(
        self,
        game: Game[Any],
        *,
        max_cycles: int | None = None,
        illegal: str = "replace",
        render_mode: str | None = None,
    ) -> None:
        self.game = game
        self.tables = JointTables(game, 1, max_cycles=max_cycles, illegal=illegal)
        self._stepper = Stepper(self.tables)
        self._seat_infos = SeatInfos(self.tables)
        self.render_mode, self._render = render_mode, common.Renderer(self.tables, render_mode)
        self.metadata = {
            "name": f"{game.name}_v{game.version}",
            "render_modes": common.RENDER_MODES,
            "render_fps": common.RENDER_FPS,
            "is_parallelizable": False,  # parallel_env() exists for every game, and needs no conversion
        }
        self.possible_agents = game.agents
        self.agents: list[str] = []
        self.action_spaces = {agent: common.action_space(game) for agent in game.agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=common.observation_box(game),
                action_mask=spaces.Box(0, 1, (len(game.actions),), np.int8),
            )
            for agent in game.agents
        }
        low, high = (np.tile(bound, game.players) for bound in (game.features.low, game.features.high))
        self.state_space = spaces.Box(low, high, dtype=np.float32)

    def observation_space(self, agent: str) -> spaces.Dict:
        return look_up("agent", agent, self.observation_spaces)

    def action_space(self, agent: str) -> spaces.Discrete:
        return look_up("agent", agent, self.action_spaces)

    def state(self) -> Array:
        """Every seat's observation, end to end, for centralised critics."""
        return self.tables.observe()[0].ravel()

    def render(self) -> Any:
        return self._render(0, self.render_mode)

    def close(self) -> None:
        self._render.close()

    def _require_playing(self) -> None:
        if not self.agents:
            self.tables.require_started()
            raise common.episode_over()


class Stepper:
    """At this size, making arrays would cost more than the game. What leaves here is always a copy."""

    def __init__(self, tables: JointTables) -> None:
        self._tables = tables
        self._actions = np.zeros(tables.shape, np.int64)
        self._outputs = outputs = tables.new_outputs()
        self._moves, self._rewards, self._illegal = self._actions[0], outputs.rewards[0], outputs.illegal[0]
        observations = tables.game.features.flat(outputs.observations[0])
        self._seats = list(zip(tables.game.agents, observations, outputs.masks[0].view(np.int8), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return Stepper, (self._tables,)  # copies of observations would no longer share memory

    def step(self, moves: list[Any]) -> tuple[list[float], list[bool], bool, bool]:
        """Each seat's reward and illegal flag, and whether the game is finished, or cut off."""
        try:
            for seat, move in enumerate(moves):
                self._moves[seat] = index(move)
        except (TypeError, OverflowError):
            self._moves[:] = as_actions(moves, self._moves.shape)  # slower, but says what is wrong
        outputs = self._outputs
        self._tables.step_jointly(self._actions, outputs)
        return self._rewards.tolist(), self._illegal.tolist(), outputs.finished.item(), outputs.cut_off.item()

    def look(self) -> None:
        """Bring `observations` up to date after a reset."""
        self._tables.observe_into(self._outputs.observations[0], self._outputs.masks[0])

    def observations(self) -> dict[str, Any]:
        return {agent: {"observation": seen.copy(), "action_mask": mask.copy()} for agent, seen, mask in self._seats}
