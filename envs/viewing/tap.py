"""Following tables step by step, though the kernels play on for as long as they can.

A tap stands between `Tables` and its engine, so tables that nobody follows pay nothing for it.
"""

from typing import Any, Protocol, Self, cast

import numpy as np

from hagglegym.envs.engine import Engine
from hagglegym.envs.game import Status
from hagglegym.envs.records import Array
from hagglegym.envs.table_records import Role
from hagglegym.envs.tables import Tables
from hagglegym.envs.viewing.playback import Playback
from hagglegym.envs.viewing.story import Step


class Follower(Protocol):
    def begin(self, row: int, playback: Playback) -> None:
        """A game starts at this table. The playback keeps pace with it."""

    def see(self, row: int, step: Step) -> None: ...


class Tap:
    def __init__(self, tables: Tables) -> None:
        self._tables, self._engine = tables, tables._engine
        self._playbacks: dict[int, Playback] = {}
        self._followers: list[Follower] = []

    @classmethod
    def on(cls, tables: Tables) -> Self:
        if not isinstance(tables._engine, cls):
            tables._engine = cast(Engine, cls(tables))
        return cast(Self, tables._engine)

    def add(self, follower: Follower) -> None:
        """It hears of every game that is dealt from now on."""
        self._followers.append(follower)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._engine, name)

    def deal(self, *arguments: Array) -> None:
        self._engine.deal(*arguments)
        for row in arguments[-1].tolist():
            self._begin(row)

    def advance(self, records: Array, memory: Array, config: Array, house: Array, scripts: Any, rows: Array) -> None:
        """The limit on a game's length stops the kernel after each step, and the game is then reopened."""
        limit = house["max_steps"].item()
        for row in rows.tolist():
            table, only = records[row], np.array([row])
            while True:
                steps, answers = table["steps"], table["actions"].copy()
                house["max_steps"] = steps + 1 if row in self._playbacks else limit
                try:
                    self._engine.advance(records, memory, config, house, scripts, only)
                finally:
                    house["max_steps"] = limit
                if table["steps"] == steps or row not in self._playbacks:
                    break
                # The kernel has already put the caller's next default move in place of its answer.
                wishes = np.where(table["seats"]["role"] == Role.CALLER.value, answers, table["actions"])
                if not self._see(row, wishes, cut_off=table["steps"] >= limit).last:
                    table["status"], table["posed"] = Status.PLAYING, False

    def step_jointly(self, records: Array, config: Array, house: Array, actions: Array, *outputs: Array) -> int:
        restarted = self._engine.step_jointly(records, config, house, actions, *outputs)
        *_, finished, cut_off, _ = outputs
        for row in range(len(records) if restarted >= 0 else 0):
            if row in self._playbacks:
                self._see(row, actions[row], cut_off[row])
            if restarted and (finished[row] or cut_off[row]):
                self._begin(row)
        return restarted

    def _begin(self, row: int) -> None:
        tables, table = self._tables, self._tables.records[row]
        seated = (tables.lineup[entry] for entry in tables.seats["entry"][row])
        names = [policy.name if policy else agent for policy, agent in zip(seated, tables.game.agents, strict=True)]
        self._playbacks[row] = Playback(tables.game, int(table["seed"]), int(table["next_deal"]) - 1, names)
        for follower in self._followers:
            follower.begin(row, self._playbacks[row])

    def _see(self, row: int, wishes: Array, cut_off: bool) -> Step:
        step = self._playbacks[row].play(wishes.tolist())
        step.last |= bool(cut_off)
        for follower in self._followers:
            follower.see(row, step)
        return step
