"""What an evaluation reports."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from hagglegym.envs.errors import UsageError
from hagglegym.envs.files import require_unused
from hagglegym.envs.game import Game

RESULTS_FORMAT = 1
PACKAGE_VERSION = version("hagglegym")


@dataclass(frozen=True, kw_only=True)
class Document:
    """Any result: it says what was played, prints as text, and saves as JSON."""

    game: str
    game_version: int
    metric: str
    seed: int
    config: dict[str, Any]
    hagglegym_version: str
    format: int = RESULTS_FORMAT

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return asdict(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    def save(self, folder: str | Path) -> Self:
        """Write the JSON, and any tables and pictures, into a new or empty folder."""
        folder = Path(folder)
        require_unused(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / f"{type(self).__name__.lower()}.json").write_text(self.to_json())
            self._write_files(folder)
        except OSError as error:
            raise UsageError(f"Can't write to {folder}: {error.strerror}.") from None
        return self

    def _write_files(self, folder: Path) -> None:
        """Whatever this kind of result saves beside its JSON."""


def provenance(game: Game[Any], seed: int) -> dict[str, Any]:
    """The fields of `Document`."""
    return {
        "game": game.name,
        "game_version": game.version,
        "metric": game.metric,
        "seed": seed,
        "config": game.settings.model_dump(),
        "hagglegym_version": PACKAGE_VERSION,
    }


@dataclass(frozen=True)
class Result:
    policy: str
    mean: float
    ci: tuple[float, float]
    by_seat: list[float]
    games: int
    score: float | None  # 0 for `random`, 1 for the scenario's yardstick
    regret: float | None  # the optimum less the mean, where the optimum is known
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


@dataclass(frozen=True, kw_only=True)
class Evaluation(Document):
    deals: int
    results: list[Result]
    differences: list[Difference]
    against: list[str]
    scenario: str | None
    yardstick: str | None
    optimum: float | None  # what the exact best reply expects at these tables

    def __str__(self) -> str:
        from hagglegym.evaluate.display import as_text

        return as_text(self)
