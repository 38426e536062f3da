"""What happened in a game and why, as plain data for pictures and pages."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.records import Array, Record


class Line(NamedTuple):
    label: str
    text: str = ""
    amount: float | None = None  # drawn as a bar, against the others in its section
    detail: str = ""  # in small print


class Section(NamedTuple):
    """A part of a seat's inspector."""

    title: str
    lines: tuple[Line, ...]
    note: str = ""
    full_scale: float = 0  # the amount that fills a bar, unless one is larger


class Remark(NamedTuple):
    """A sentence in the log. It follows the seat's name."""

    seat: int
    deed: str
    quote: str = ""


@dataclass(frozen=True)
class Thought:
    """Why a policy chose as it did."""

    sections: tuple[Section, ...]
    figures: Mapping[str, float] = field(default_factory=dict)  # which the game's picture may chart
    data: Mapping[str, Any] = field(default_factory=dict)  # the same reasons, for programs


class Decision(NamedTuple):
    """One seat's choice, with all that could explain it."""

    game: Any
    state: Record  # before the step
    seat: int
    action: int
    policy: Policy
    notes: Callable[[], dict[str, Any]]  # what the policy remembers after the step
    observation: Array
    mask: Array
    picture: Any  # the game's `Picture`, for the names of seats and actions


Explainer: TypeAlias = Callable[[Decision], Thought | None]
