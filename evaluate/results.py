"""What every kind of result has in common."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from hagglegym.envs.core.errors import Unsaved, UsageError
from hagglegym.envs.core.files import drafted_folder, require_unused
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.source import Kind

RESULTS_FORMAT = 1
PACKAGE_VERSION = version("hagglegym")


@dataclass(frozen=True)
class Shipped:
    """Which shipped policy played under a name."""

    policy: str
    role: str  # "focal", "opponent" or "yardstick"
    version: str  # the name that always means it, such as "trained_v0"
    run: str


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
    shipped: list[Shipped] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        """The document that `--json` prints."""
        return _without_infinities(asdict(self))

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=1)

    def save(self, folder: str | Path) -> Self:
        """Write the JSON, and any tables and pictures, into a new or empty folder."""
        require_unused(Path(folder))
        with drafted_folder(Path(folder)) as draft:
            (draft / f"{type(self).__name__.lower()}.json").write_text(self.to_json())
            self._write_files(draft)
        return self

    def _write_files(self, folder: Path) -> None:
        """Whatever this kind of result saves beside its JSON."""


def _without_infinities(value: Any) -> Any:
    """The ends of an interval of unknown width are infinite, which JSON can't say."""
    if isinstance(value, dict):
        return {key: _without_infinities(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_without_infinities, value))
    return None if isinstance(value, float) and math.isinf(value) else value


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


def shipped_among(**roles: Sequence[Policy]) -> list[Shipped]:
    found = []
    for role, group in roles.items():
        for policy in group:
            source = policy.source
            if source and source.kind is Kind.SHIPPED and source.folder:
                found.append(Shipped(policy.name, role, source.name, source.folder.name))
    return list(dict.fromkeys(found))


def shipped_notes(result: Document) -> list[str]:
    """A line for each shipped policy that played."""
    return [
        f"{s.policy}{'' if s.role == 'focal' else f', as {s.role}'}: version {s.version}, run {s.run}"
        for s in result.shipped
    ]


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
