"""What makes a copy of some tables independent of the original: arrays of its own, and deals of its own."""

import os
import secrets
from collections.abc import Hashable
from typing import Any

import numpy as np

_forks = 0  # that this process and its parents have made


def _count_fork() -> None:
    global _forks
    _forks += 1


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_count_fork)


class Lineage:
    """How these tables descend from those that were last reset: the number of each copy on the way, counted from 0.

    Libraries make parallel environments by copying one, and a checkpoint is a copy too. So the first copy of a seeded
    moment goes on with the same deals, and each further one branches off, in a way that repeats with the seed.
    """

    def __init__(self, seeded: bool, path: tuple[int, ...] = ()) -> None:
        self.seeded = seeded
        self._path = path
        self._moment: Hashable = None
        self._copies = 0
        self._process = os.getpid()
        self._forks = _forks

    def __reduce__(self) -> tuple[Any, ...]:
        return Lineage, (self.seeded, self._path)

    def next_copy(self, moment: Hashable) -> "Lineage":
        self._copies = self._copies + 1 if moment == self._moment else 0
        self._moment = moment
        return Lineage(self.seeded, (*self._path_here(), self._copies))

    def shift(self, seed: int) -> int:
        """What a reset without a seed adds to the tables' seeds, of which this is the first."""
        path = list(self._path_here())
        if path and not self.seeded:
            return secrets.randbits(62)
        while path and not path[-1]:
            path.pop()
        return int(np.random.default_rng([seed, *path]).integers(2**62)) if path else 0

    def _path_here(self) -> tuple[int, ...]:
        """A fork makes a copy too."""
        return self._path if self._process == os.getpid() else (*self._path, max(0, _forks - self._forks - 1))


def own_arrays(*holders: dict[Any, Any]) -> None:
    """Ray and joblib unpickle arrays onto shared or read-only memory. Put copies in the place of those."""
    for holder in holders:
        for key, value in holder.items():
            if isinstance(value, np.ndarray) and not (value.flags.owndata and value.flags.writeable):
                holder[key] = np.array(value)
