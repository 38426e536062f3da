"""Where the learner's decisions come from. An agent is one learner at one table, and need not act in every step."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from hagglegym.envs.core.game import Status
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.tables import Tables

HALVED_FROM = 128  # agents. Fewer are not worth a second thread


class Observations(NamedTuple):
    """A row for each agent that has to act."""

    agents: Array
    observations: Array
    masks: Array
    hidden: Array  # what only the critic sees, which may be nothing


class StepResult(NamedTuple):
    """What a step led to, for every agent. A reward belongs to that agent's latest decision."""

    rewards: Array
    dones: Array
    returns: Array  # of the episodes that ended, in the order of their agents
    truncated: Observations | None  # the last ones of the episodes that a limit ended
    infos: list[dict[str, Any]] | None = None


class Env(Protocol):
    num_agents: int

    def observe(self) -> Observations: ...

    def step(self, agents: Array, actions: Array) -> StepResult: ...


class TablesEnv:
    """Some of our own tables, without the dicts of a `VecEnv`. Different tables can step at the same time."""

    def __init__(self, tables: Tables, rows: Array, critic: bool) -> None:
        self._tables = tables
        self._rows = self._playing = rows
        self._critic = critic
        self._row_of = np.repeat(rows, tables.learners)
        self.num_agents = len(self._row_of)

    @classmethod
    def split(cls, tables: Tables, critic: bool, on_cpu: bool) -> list["TablesEnv"]:
        """Into two halves, if there are enough of them."""
        halved = on_cpu and len(tables.caller_rows) >= HALVED_FROM and tables.count > 1
        return [cls(tables, rows, critic) for rows in np.array_split(np.arange(tables.count), 2 if halved else 1)]

    def play_only(self, share: float) -> None:
        """Of all the tables, the first ones play. While they are few, one half has them all, which is quicker."""
        self._playing = self._rows[self._rows < share * self._tables.count]

    def observe(self) -> Observations:
        seats = self._seats()
        choices = self._tables.seats["choices"][self._row_of[: len(seats)], seats]
        return self._observe(np.flatnonzero(choices > 1))

    def step(self, agents: Array, actions: Array) -> StepResult:
        tables = self._tables
        seats = self._seats()
        seated = slice(len(seats))
        moves = tables.records["actions"][self._row_of[seated], seats]  # forced moves are filled in
        moves[agents] = actions
        outcome = tables.step(moves, self._playing)
        status = np.repeat(outcome.status, tables.learners)
        rewards = np.zeros(self.num_agents)
        rewards[seated] = outcome.reward
        dones = np.zeros(self.num_agents, bool)
        dones[seated] = status != Status.PLAYING.value
        returns = tables.seats["total"][self._row_of[dones], seats[dones[seated]]]
        cut_off = np.flatnonzero(status == Status.CUT_OFF.value)
        truncated = self._observe(cut_off) if len(cut_off) else None
        if len(returns):
            tables.deal(self._playing[outcome.status != Status.PLAYING.value])
        return StepResult(rewards, dones, returns, truncated)

    def _seats(self) -> Array:
        return self._tables.caller_seats[self._playing].ravel()

    def _observe(self, agents: Array) -> Observations:
        rows = self._row_of[agents]
        seats = self._seats()[agents]
        observations, masks = self._tables.observe_seats(rows, seats)
        hidden = self._tables.hidden_from(rows, seats) if self._critic else observations[:, :0]
        return Observations(agents, observations, masks, hidden)
