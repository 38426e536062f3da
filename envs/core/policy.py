"""What can take a seat: a compiled script, or Python code that answers for many tables at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from hagglegym.envs.core.features import Features
from hagglegym.envs.core.records import Array, Record, layout, pack
from hagglegym.envs.core.source import Source

NO_MEMORY = layout(nothing=np.int64)


@dataclass(frozen=True, eq=False)
class Script:
    """A compiled policy: `act(state, config, seat, options, memory)` returns an action.

    `seat` holds the seat's `number`, its action `mask` and its own stream of `luck`. `memory` starts each
    episode zeroed. A script is asked only when it has a choice, never writes to the state, and reads only
    what its seat could know.
    """

    name: str
    act: Callable[[Record, Record, Record, Record, Record], int]
    options: Array = field(default_factory=pack)
    memory: np.dtype = NO_MEMORY
    source: Source | None = field(default=None, kw_only=True)  # a Python object has none
    deterministic: bool = field(default=False, kw_only=True)  # a promise that its luck never changes a move


@dataclass(frozen=True)
class View:
    """The decisions that a Python policy is asked for, one a row."""

    observation: Array
    action_mask: Array
    luck: Array  # a draw in [0, 1) from the seat's own stream, for chance that repeats with the seed
    memory: Sequence[dict[str, Any]]  # the seat's own notes, empty when an episode starts
    features: Features
    seat: Array
    actions: tuple[str, ...] = ()  # the name of each
    _describe: Callable[[], list[str]] = list
    reward: Array = field(default_factory=lambda: np.zeros(0))  # since the seat's last decision, and 0 at its first
    elapsed: Array = field(default_factory=lambda: np.zeros(0, int))  # joint steps, likewise
    deal: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # as the game's replay has it
    step: Array = field(default_factory=lambda: np.zeros(0, int))  # the joint step that is being decided, from 1

    @property
    def text(self) -> list[str]:
        """Each seat's view in words. It is worked out on demand, so read it before answering."""
        return self._describe()

    @property
    def moves(self) -> list[list[str]]:
        """The names of each seat's legal actions."""
        return [[self.actions[action] for action in np.flatnonzero(mask)] for mask in self.action_mask]

    @property
    def named(self) -> Array:
        """The observations as records, by feature name."""
        return self.features.named(self.observation)

    @property
    def real(self) -> Array:
        """Like `named`, but in the game's own units, such as credits, cards and cells."""
        return self.features.real(self.observation)


@dataclass(frozen=True, eq=False)
class BatchPolicy:
    """A Python policy: `act(view)` returns an action for each row. It is asked only when it has a choice."""

    name: str
    act: Callable[[View], Any]
    sampling: bool | None = None  # for learned policies: drawing actions, or taking the likeliest
    odds: Callable[[View], Array] | None = None  # the chance of each action, where it is known
    follow: Callable[[Any, "BatchPolicy"], Any] | None = field(default=None, kw_only=True)  # makes a `Follower`
    source: Source | None = field(default=None, kw_only=True)  # as for a `Script`
    # From a name and a game, a script that plays alike. A compiled game seats that, and never returns to Python for it.
    as_script: Callable[[str, Any], Script] | None = field(default=None, kw_only=True)

    @property
    def thread_safe(self) -> bool:
        """Whether several calls may be in flight. `act` opts in with an attribute: `act.thread_safe = True`."""
        return getattr(self.act, "thread_safe", False) is True


Policy: TypeAlias = Script | BatchPolicy


def source_text(policy: Policy) -> str | None:
    """What a file stores to seat the policy again."""
    return policy.source.text if policy.source else None
