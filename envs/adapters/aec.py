"""PettingZoo's agent-by-agent (AEC) API."""

from typing import Any

import numpy as np
from pettingzoo import AECEnv

from hagglegym.envs.adapters.agents import Agents
from hagglegym.envs.core.errors import look_up
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.actions import as_actions, refusal


class AECGame(Agents, AECEnv):
    """Asks the acting seats one by one. Their moves wait outside the game, so no seat sees another's."""

    agent_selection: str

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        self.infos = self._start(seed, options)
        self._seat_of = dict(zip(self.agents, self.tables.caller_seats[0].tolist(), strict=True))
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._begin_step()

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
        self._moves[agent] = self._checked(agent, action)
        self._cumulative_rewards[agent] = 0.0
        self._clear_rewards()
        if self._to_ask:
            self.agent_selection = self._to_ask.pop(0)
            return
        rewards, illegal, elapsed, finished, cut_off = self._stepper.step(list(self._moves.values()))
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()
        # A flag stays up until its seat moves again, or the seat might never get to see it.
        old_flags = [info["illegal_action"] for info in self.infos.values()]
        self.infos = self._seat_infos(np.where(self._acting, illegal, old_flags).tolist(), elapsed, finished or cut_off)
        self._begin_step(finished, cut_off)

    def _checked(self, agent: str, action: Any) -> int:
        move = int(as_actions(action, ())[0])
        if not 0 <= move < len(self.game.actions) or (
            self.tables.strict and not self.observe(agent)["action_mask"][move]
        ):
            raise refusal(self.game, move, agent)
        return move

    def _begin_step(self, finished: bool = False, cut_off: bool = False) -> None:
        self.terminations = dict.fromkeys(self.agents, finished)
        self.truncations = dict.fromkeys(self.agents, cut_off)
        seats = self.tables.caller_seats[0]
        only_moves = self.tables.records["actions"][0, seats].tolist()  # of the agents that will not be asked
        self._moves = dict(zip(self.agents, only_moves, strict=True))
        self._acting = self.tables.seats["choices"][0, seats] > (1 if self.tables.skips_forced else 0)
        self._to_ask = [self.agents[place] for place in np.flatnonzero(self._acting)]
        self.agent_selection = self._to_ask.pop(0) if self._to_ask else self.agents[0]
        if self.render_mode == "human":
            self.render()
