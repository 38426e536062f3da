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
        observations, masks = self.tables.observe()
        return self._views(observations, masks), self._infos([False] * len(self.agents))

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.agents
        if not agents:
            self.tables.require_started()
            raise common.episode_over()
        if actions.keys() != self.action_spaces.keys():
            actions = self._completed(actions)
        joint = as_actions([actions[agent] for agent in agents], (len(agents),))
        observations, masks, rewards, illegal, statuses, _ = self.tables.step_jointly(joint)
        if status := statuses.item():
            self.agents = []
        return (
            self._views(observations[0], masks[0]),
            dict(zip(agents, rewards.tolist()[0], strict=True)),
            dict.fromkeys(agents, status == Status.FINISHED),
            dict.fromkeys(agents, status == Status.CUT_OFF),
            self._infos(illegal.tolist()[0]),
        )

    def _completed(self, actions: ByAgent) -> ByAgent:
        for agent in actions.keys() - self.action_spaces.keys():
            raise unknown("agent", agent, self.agents)
        masks = dict(zip(self.agents, self.tables.observe()[1], strict=True))
        for agent, mask in masks.items():
            if agent not in actions and mask.sum() > 1:
                raise UsageError(f"No action was given for {agent}, who has a choice to make.")
        return {agent: actions.get(agent, mask.argmax()) for agent, mask in masks.items()}

    def _views(self, observations: Array, masks: Array) -> ByAgent:
        if self.render_mode == "human":
            self.render()
        return {
            agent: {"observation": observation, "action_mask": mask}
            for agent, observation, mask in zip(self.possible_agents, observations, masks.view(np.int8), strict=True)
        }

    def _infos(self, illegal: list[bool]) -> ByAgent:
        return dict(zip(self.possible_agents, self._seat_infos(illegal), strict=True))
