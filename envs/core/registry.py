"""Which games exist. Entries may name their code, so that listing them imports no game."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from hagglegym.envs.core.errors import T, UsageError, unknown

if TYPE_CHECKING:
    from hagglegym.envs.core.game import Game


class Guest(NamedTuple):
    """A policy that was registered by itself, outside its game's roster."""

    policy: Any  # whatever can stand for a POLICY
    summary: str


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    game: Any  # a subclass of `Game`, or "module:Class"
    roster: Any = None  # a `Roster`, or "module:attribute"
    recipe: Path | None = None
    version: int = 0
    guests: dict[str, Guest] = field(default_factory=dict)
    scenarios: dict[str, dict[str, Any]] = field(default_factory=dict)  # registered ones, as keywords of `Scenario`

    @property
    def id(self) -> str:
        """In Gymnasium's and PettingZoo's registries."""
        return f"hagglegym/{self.name.title().replace('_', '')}-v{self.version}"

    def load(self) -> type["Game[Any]"]:
        game = game_class(self.game, f"game {self.name!r}")
        if (own := f"{getattr(game, 'name', None)}-v{game.version}") != f"{self.name}-v{self.version}":
            raise UsageError(
                f"Game {self.name!r} is registered as {self.name}-v{self.version}, "
                f"but the `name` and `version` of {game.__name__} say {own}."
            )
        return game


GAMES: dict[str, Entry] = {}
BROKEN_PLUGINS: list[str] = []  # a sentence on each


def add(entry: Entry) -> None:
    for other in GAMES.values():
        if entry.name == other.name or entry.id == other.id:
            raise UsageError(f"Can't register game {entry.name!r}: {other.name!r} is already there, as {other.id}.")
    GAMES[entry.name] = entry


def find(name: str) -> Entry:
    return pick("game", name, GAMES)


def pick(kind: str, name: str, known: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in known:
        raise unregistered(kind, name, known)
    return known[name]


def unregistered(kind: str, name: object, valid: Iterable[str]) -> UsageError:
    """The error for an unknown name, which a broken plugin may have been meant to bring."""
    return UsageError(" ".join([str(unknown(kind, name, valid)), *BROKEN_PLUGINS]))


def loaded(reference: Any, what: str) -> Any:
    """The object that "module:attribute" names. Anything else stands for itself."""
    try:
        return resolve_name(reference) if isinstance(reference, str) else reference
    except Exception as error:
        raise UsageError(f"Can't load {what} from {reference}: {type(error).__name__}: {error}") from error


def game_class(reference: Any, what: str) -> type["Game[Any]"]:
    from hagglegym.envs.core.game import Game

    game = loaded(reference, what)
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise UsageError(f"The {what} should be a subclass of Game, not {game!r}.")
    return game
