"""Steps a single table for PettingZoo's faces, through arrays that are made once."""

from operator import index
from typing import Any

import numpy as np

from hagglegym.envs.engine.joint import JointTables
from hagglegym.envs.engine.tables import as_actions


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
