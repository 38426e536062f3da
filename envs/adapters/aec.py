"""PettingZoo's agent-by-agent (AEC) API."""

from typing import Any

import numpy as np
from pettingzoo import AECEnv

from hagglegym.envs.adapters.agents import AllAgents
from hagglegym.envs.core.errors import look_up
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.tables import as_actions, refusal


class AECGame(AllAgents, AECEnv):
    """Asks the acting seats one by one. Their moves wait outside the game, so no seat sees another's."""

    agent_selection: str

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.tables.reset(seed)
        self.agents = self.possible_agents.copy()
        self._seat_of = {agent: seat for seat, agent in enumerate(self.agents)}
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._begin_step([False] * len(self.agents))

    def observe(self, agent: str) -> dict[str, Array]:
        self.tables.require_started()
        seat = look_up("agent", agent, self._seat_of)
        observations, masks = self.tables.observe_seats(np.array([0]), np.array([seat]))
        return {"observation": observations[0], "action_mask": masks[0].view(np.int8)}

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self.tables.require_started()
        return super().agent_iter(max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._require_playing()
        return super().last(observe)

    def step(self, action: Any) -> None:
        self._require_playing()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._was_dead_step(action)
            return
        self._moves[self._seat_of[agent]] = self._checked(agent, action)
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        if self._to_ask:
            self.agent_selection = self._to_ask.pop(0)
            return
        rewards, illegal, finished, cut_off = self._stepper.step(self._moves)
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()
        # A flag stays up until its seat moves again, or the seat might never get to see it.
        old_flags = [info["illegal_action"] for info in self.infos.values()]
        self._begin_step(np.where(self._acting, illegal, old_flags).tolist(), finished, cut_off)

    def _checked(self, agent: str, action: Any) -> int:
        move = int(as_actions(action, ())[0])
        mask = self.tables.seats["mask"][0, self._seat_of[agent]]
        if not 0 <= move < len(mask) or (self.tables.strict and not mask[move]):
            raise refusal(self.game, move, agent)
        return move

    def _begin_step(self, illegal: list[bool], finished: bool = False, cut_off: bool = False) -> None:
        self.terminations = dict.fromkeys(self.agents, finished)
        self.truncations = dict.fromkeys(self.agents, cut_off)
        self.infos = self._seat_infos(illegal)
        self._moves = self.tables.records["actions"][0, : self.game.players].tolist()  # waiting seats' only moves
        self._acting = self.tables.seats["choices"][0] > 0
        self._to_ask = [self.agents[seat] for seat in np.flatnonzero(self._acting)]
        self.agent_selection = self._to_ask.pop(0) if self._to_ask else self.agents[0]
        if self.render_mode == "human":
            self.render()
