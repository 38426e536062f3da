"""Python policies that follow their games from the first step, as a language model does for its prompts."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from hagglegym.envs.core.policy import BatchPolicy, View
from hagglegym.envs.core.records import Array, Record
from hagglegym.envs.engine.observers import Observer, Step


class Follower(Observer, Protocol):
    """What a policy's `follow` makes for one batch of tables. It answers there in place of the policy's `act`."""

    def act(self, view: View, rows: Array) -> Any:
        """`rows` are the tables of the view's decisions."""

    def is_quick(self, rows: Array, numbers: Array) -> Array:
        """Which of these decisions take it no time."""


class Due(NamedTuple):
    """The seats at which a policy is awaited."""

    policy: BatchPolicy
    rows: Array
    numbers: Array


class Followers:
    """One observer for them all, so that opponents can come and go."""

    def __init__(self) -> None:
        self.by_policy: dict[BatchPolicy, Follower] = {}

    def update(self, tables: Any, policies: Sequence[BatchPolicy]) -> None:
        known = self.by_policy
        self.by_policy = {p: known.get(p) or p.follow(tables, p) for p in policies if p.follow}

    def begin(self, row: int, state: Record) -> None:
        for follower in self.by_policy.values():
            follower.begin(row, state)

    def see(self, row: int, step: Step) -> None:
        for follower in self.by_policy.values():
            follower.see(row, step)

    def quick_first(self, due: list[Due]) -> list[Due]:
        """Slow decisions wait until no table can go on without one, so that as many as possible are made together."""
        quick = []
        for policy, rows, numbers in due:
            if follower := self.by_policy.get(policy):
                chosen = follower.is_quick(rows, numbers)
                rows, numbers = rows[chosen], numbers[chosen]
            if len(rows):
                quick.append(Due(policy, rows, numbers))
        return quick or due
