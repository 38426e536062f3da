"""The policies that may take a seat at a batch of tables. A seat's `entry` is an index into this list."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from hagglegym.envs.core.policy import BatchPolicy, Policy, Script
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.seating import opponent_pool

NOT_PYTHON = -1


class Varied(NamedTuple):
    """One policy, set up for each variant of the settings."""

    by_variant: tuple[Policy, ...]


class Weighted(tuple[Any, ...]):
    """Opponents from which each seat draws by itself, with chances in proportion to `weights`."""

    weights: tuple[float, ...]

    @classmethod
    def of(cls, policies: Iterable[Policy | Varied], weights: Iterable[float]) -> Self:
        opponents = cls(policies)
        opponents.weights = tuple(weights)
        return opponents


class Lineup(list[Policy | None]):
    """The focal policy is entry 0, where `None` is the caller. The first opponents follow in their order."""

    def __init__(self, focal: Policy | None, variants: int) -> None:
        super().__init__([focal])
        self._variants = variants
        self.teachers = np.zeros(0, np.int64)  # the teacher's entry in each variant, if there is one

    def set_opponents(self, against: Sequence[Policy | Varied], free_seats: int, seated: Collection[int] = ()) -> None:
        """New opponents take over the entries that nobody has any more, so that changing them often leaks nothing."""
        vacant = sorted(set(range(1, len(self))) - set(seated) - set(self.teachers.tolist()), reverse=True)
        for entry in vacant:
            self[entry] = None
        entries = np.array([[0] * self._variants, *(self._enter(opponent, vacant) for opponent in against)])
        weights = np.array(against.weights if isinstance(against, Weighted) else [], float)
        self.running_chances: Array = weights.cumsum() / weights.cumsum()[-1:]
        places = opponent_pool(len(against), 0 if len(weights) else free_seats)
        self.pools: Array = np.ascontiguousarray(entries[places].T)  # [variant, place]
        self._take_stock()

    def set_teacher(self, teacher: Policy | Varied) -> None:
        self.teachers = np.array(self._enter(teacher, []))
        self._take_stock()

    def _enter(self, policy: Policy | Varied, vacant: list[int]) -> list[int]:
        members = policy.by_variant if isinstance(policy, Varied) else (policy,) * self._variants
        entries = {}
        for member in dict.fromkeys(members):
            if not vacant:
                vacant.append(len(self))
                self.append(None)
            entries[member] = vacant.pop()
            self[entries[member]] = member
        return [entries[member] for member in members]

    def _take_stock(self) -> None:
        self.names: Array = np.array([policy.name if policy else "" for policy in self], object)
        self.memory_bytes = max((policy.memory.itemsize for policy in self if isinstance(policy, Script)), default=0)
        # A Python policy with several entries is asked once for them all.
        self.python_policies = list(dict.fromkeys(policy for policy in self if isinstance(policy, BatchPolicy)))
        places: dict[Policy | None, int] = {policy: place for place, policy in enumerate(self.python_policies)}
        self.python_policy_of: Array = np.array([places.get(policy, NOT_PYTHON) for policy in self])
