"""What every kind of result has in common."""

import json
import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from hagglegym.envs.core.errors import Unsaved, UsageError
from hagglegym.envs.core.files import as_path, drafted_folder, require_unused
from hagglegym.envs.core.game import Game
from hagglegym.evaluate.play.entries import Shipped
from hagglegym.evaluate.report.tables import Table

RESULTS_FORMAT = 1
PACKAGE_VERSION = version("hagglegym")


@dataclass(kw_only=True)
class Document:
    """Any result: it says what was played, prints as text, and saves as JSON."""

    game: str
    game_version: int
    metric: str
    seed: int
    config: dict[str, Any]
    hagglegym_version: str = PACKAGE_VERSION
    format: int = RESULTS_FORMAT
    shipped: list[Shipped] = field(default_factory=list)

    def tables(self) -> list[Table]:
        return []

    def shipped_notes(self) -> list[str]:
        return list(map(str, self.shipped))

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return _plain(asdict(self))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    def save(self, folder: str | Path) -> Self:
        """Write the JSON, and any tables and pictures, into a new or empty folder."""
        folder = as_path("folder", folder)
        require_unused(folder)
        with drafted_folder(folder) as draft:
            (draft / f"{type(self).__name__.lower()}.json").write_text(self.to_json())
            for table in self.tables():
                table.save(draft)
            self._write_files(draft)
        return self

    def _write_files(self, folder: Path) -> None:
        """Whatever this kind of result saves beside its JSON and its tables."""


def _plain(value: Any) -> Any:
    """The ends of an interval of unknown width are infinite, which JSON can't say."""
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list():
            return list(map(_plain, value))
        case tuple():
            return tuple(map(_plain, value))
    return None if value in (-math.inf, math.inf) else value


def provenance(game: Game[Any], seed: int) -> dict[str, Any]:
    """The fields that every `Document` needs."""
    return {
        "game": game.name,
        "game_version": game.version,
        "metric": game.metric,
        "seed": seed,
        "config": game.settings.model_dump(),
    }


def save_each(result: Document, *saves: Callable[[], object]) -> None:
    """Try them all. If any fails, the error carries the result, so that the work is not lost."""
    failures = []
    for save in saves:
        try:
            save()
        except UsageError as error:
            failures.append(str(error))
        except OSError as error:
            failures.append(f"Can't write {error.filename or 'the result'}: {error.strerror or error}.")
    if failures:
        raise Unsaved(" ".join(failures), result)
