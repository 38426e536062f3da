"""What a policy's name means, once it has been parsed."""

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from typing import Any


class Kind(Enum):
    SCRIPT = auto()  # one of the game's baselines
    REGISTERED = auto()  # by `register_policy`
    SHIPPED = auto()
    RUN = auto()
    SEEDS = auto()  # a folder with a run for each seed
    MODEL = auto()  # a `.zip` of Stable-Baselines3
    FILE = auto()  # one that the game itself can read
    FUNCTION = auto()  # `module:attribute`


@dataclass(frozen=True)
class Source:
    """Where a policy comes from. However they were spelt, the sources of one loaded policy are equal."""

    kind: Kind
    name: str  # a baseline, a shipped version such as `trained_v1`, or an absolute path
    text: str = field(compare=False)  # seats it again, also after a later version ships
    options: dict[str, Any] = field(default_factory=dict, hash=False)  # once loaded, those that differ from defaults
    folder: Path | None = None  # of its run, shipped or not
