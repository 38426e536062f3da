"""Which games exist. Entries name their code, so that listing them imports no game."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from hagglegym.envs.errors import UsageError, look_up

if TYPE_CHECKING:
    from hagglegym.envs.game import Game


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str
    game: str  # "module:Class"
    roster: str  # "module:attribute"
    version: int = 0

    @property
    def id(self) -> str:
        """In Gymnasium's and PettingZoo's registries."""
        return f"hagglegym/{self.name.title().replace('_', '')}-v{self.version}"

    def load(self) -> type["Game[Any]"]:
        return resolve_name(self.game)


GAMES: dict[str, Entry] = {}


def add(entry: Entry) -> None:
    if entry.name in GAMES:
        raise UsageError(f"A game named {entry.name!r} is already registered.")
    GAMES[entry.name] = entry


def find(name: str) -> Entry:
    return look_up("game", name, GAMES)
