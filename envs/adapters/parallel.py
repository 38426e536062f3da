"""PettingZoo's Parallel API."""

from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from hagglegym.envs.adapters import common
from hagglegym.envs.adapters.agents import AllAgents
from hagglegym.envs.errors import UsageError, unknown
from hagglegym.envs.game import Status
from hagglegym.envs.records import Array
from hagglegym.envs.tables import as_actions

ByAgent = dict[str, Any]


class ParallelGame(AllAgents, ParallelEnv):
    """All seats act in every step. One that has no choice has a single legal action, and may be left out."""

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        self.tables.reset(seed)
        self.agents = self.possible_agents.copy()
        return self._observe(), self._infos([False] * len(self.agents))

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.agents
        if not agents:
            self.tables.require_started()
            raise common.episode_over()
        outcome = self.tables.step(self._joint_action(actions))
        status = outcome.status.item()
        if status != Status.PLAYING:
            self.agents = []
        return (
            self._observe(),
            dict(zip(agents, outcome.reward.tolist(), strict=True)),
            dict.fromkeys(agents, status == Status.FINISHED),
            dict.fromkeys(agents, status == Status.CUT_OFF),
            self._infos(outcome.illegal.tolist()),
        )

    def _joint_action(self, actions: ByAgent) -> Array:
        if actions.keys() != self.action_spaces.keys():
            actions = self._completed(actions)
        return as_actions([actions[agent] for agent in self.agents], (len(self.agents),))

    def _completed(self, actions: ByAgent) -> ByAgent:
        for agent in actions.keys() - self.action_spaces.keys():
            raise unknown("agent", agent, self.agents)
        masks = dict(zip(self.agents, self.tables.observe()[1], strict=True))
        for agent, mask in masks.items():
            if agent not in actions and mask.sum() > 1:
                raise UsageError(f"No action was given for {agent}, who has a choice to make.")
        return {agent: actions.get(agent, mask.argmax()) for agent, mask in masks.items()}

    def _observe(self) -> ByAgent:
        if self.render_mode == "human":
            self.render()
        observations, masks = self.tables.observe()
        return {
            agent: {"observation": observation, "action_mask": mask}
            for agent, observation, mask in zip(self.possible_agents, observations, masks.view(np.int8), strict=True)
        }

    def _infos(self, illegal: list[bool]) -> ByAgent:
        return dict(zip(self.possible_agents, self._seat_infos(illegal), strict=True))
