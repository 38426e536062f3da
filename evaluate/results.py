"""What an evaluation reports."""

from dataclasses import asdict, dataclass
from typing import Any

RESULTS_FORMAT = 1


@dataclass(frozen=True)
class Result:
    policy: str
    mean: float
    ci: tuple[float, float]
    by_seat: list[float]
    games: int
    score: float | None  # 0 for `random`, 1 for the scenario's yardstick
    actions: str | None  # for learned policies: "likeliest" or "sampled"
    cut_off: int
    illegal_moves: int
    opponents: dict[str, float]
    statistics: dict[str, float]


@dataclass(frozen=True)
class Difference:
    """`policy` less `reference`, paired by deal."""

    policy: str
    reference: str
    mean: float
    ci: tuple[float, float]


@dataclass(frozen=True)
class Evaluation:
    game: str
    metric: str
    seed: int
    deals: int
    config: dict[str, Any]
    results: list[Result]
    differences: list[Difference]
    against: list[str]
    scenario: str | None
    yardstick: str | None
    game_version: int
    hagglegym_version: str
    format: int = RESULTS_FORMAT

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return asdict(self)

    def __str__(self) -> str:
        from hagglegym.evaluate.display import as_text

        return as_text(self)
