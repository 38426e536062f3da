"""Adding games, policies and scenarios: by a call, or through an installed package's entry point."""

import contextvars
import importlib
import re
import sys
import warnings
from collections.abc import Collection, Mapping, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false, whole_number
from hagglegym.envs.core.files import as_path
from hagglegym.envs.core.importing import import_attribute

if TYPE_CHECKING:
    from hagglegym.baselines.policies.names import PolicyLike
    from hagglegym.baselines.roster import Roster
    from hagglegym.envs.core.game import Game

PLUGIN_GROUP = "hagglegym.plugins"
RESERVED_POLICIES = ("random", "trained")
MAX_VERSION = 9999

_NAME = re.compile(r"[a-z][a-z0-9_]{0,63}")
_loading_plugins = contextvars.ContextVar("loading_plugins", default=False)


def register_game(
    name: str,
    game: "type[Game[Any]] | str",
    *,
    summary: str = "",
    roster: "Roster | str | None" = None,
    recipe: str | Path | None = None,
    version: int | None = None,
) -> None:
    """Give a game every adapter, id and command. `"module:attribute"` for `game` or `roster` is imported on first use.

    `recipe` is a TOML file of training settings. A game that is named by a string needs its `version`, unless it is 0.
    """
    version = whole_number("version", getattr(game, "version", 0) if version is None else version, 0, MAX_VERSION)
    recipe = None if recipe is None else as_path("recipe", recipe).absolute()
    entry = registry.Entry(_checked_name("game", name), summary, game, roster, recipe, version)
    if not isinstance(game, str):
        entry.load()
    registry.add(entry)
    named = {"game": name}
    gymnasium.register(
        entry.id,
        "hagglegym.api.environments:seat_env",
        vector_entry_point="hagglegym.api.environments:seat_vector_env",
        kwargs=named,
    )
    pettingzoo.register("aec", entry.id, "hagglegym.api.environments:env", kwargs=named)
    pettingzoo.register("parallel", entry.id, "hagglegym.api.environments:parallel_env", kwargs=named)


def register_policy(game: str, name: str, policy: "PolicyLike", *, summary: str = "") -> None:
    """Name a policy of any game: a function of a `View`, a `Baseline`, a run folder, or `"module:attribute"`."""
    entry = registry.find(game)
    own = _own_names(entry, "names")
    _require_free(game, "policy", name, [*RESERVED_POLICIES, *entry.guests, *own])
    if not (isinstance(policy, str | Path) or callable(policy) or hasattr(policy, "name")):
        raise UsageError(f"Can't register {game} policy {name!r}: {policy!r} is not a policy.")
    entry.guests[name] = registry.Guest(policy, summary)


def register_scenario(
    game: str,
    name: str,
    against: str | Sequence[str],
    *,
    settings: Mapping[str, Any] | None = None,
    yardstick: str = "",
    summary: str = "",
    held_out: bool = False,
    version: int = 0,
    idle: str = "",
) -> None:
    """Name a frozen table of any game. `yardstick` scores 1 there, and the better of `random` and `idle` scores 0."""
    entry = registry.find(game)
    own = _own_names(entry, "scenarios")
    _require_free(game, "scenario", name, [*entry.scenarios, *own])
    opponents = tuple(against) if isinstance(against, list | tuple) else (against,)
    if not opponents or not all(isinstance(opponent, str) for opponent in opponents):
        raise UsageError(f"Can't register {game} scenario {name!r}: name its opponents, in place of {against!r}.")
    entry.scenarios[name] = {
        "summary": summary,
        "against": opponents,
        "yardstick": yardstick,
        "idle": idle,
        "settings": by_name("settings", settings),
        "held_out": true_or_false("held_out", held_out),
        "version": whole_number("version", version, 0, MAX_VERSION),
    }


def list_games() -> list[dict[str, str]]:
    """Warns of each plugin that failed to load."""
    for failure in registry.BROKEN_PLUGINS:
        warnings.warn(failure, stacklevel=2)
    return [{"name": entry.name, "id": entry.id, "summary": entry.summary} for entry in registry.GAMES.values()]


def game_name(game: "str | type[Game[Any]]") -> str:
    """A game that is given as its class, `module:Class` or `file.py:Class` is registered, unless it is already.

    Only for what a user types. A name from a stored file goes to the registry directly, so that it imports nothing.
    """
    if not isinstance(game, type) and ":" not in str(game):
        return game
    found = game_class(game)
    name = str(getattr(found, "name", ""))
    if name not in registry.GAMES:
        register_game(name, found)
    elif not _is_same_class(registry.GAMES[name].load(), found):
        raise UsageError(f"Another game is called {name!r} already. Give {found.__name__} a `name` of its own.")
    return name


def game_class(game: "str | type[Game[Any]]") -> "type[Game[Any]]":
    return registry.game_class(import_attribute("game", game) if isinstance(game, str) else game, "game")


def _is_same_class(one: type, other: type) -> bool:
    """A file that was imported, and is also named by its path, is loaded twice."""
    if one is other:
        return True
    files = {getattr(sys.modules.get(each.__module__), "__file__", None) or id(each) for each in (one, other)}
    return one.__qualname__ == other.__qualname__ and len(files) == 1


def load_plugins() -> None:
    """Import each module in the entry-point group. One that fails is noted, and the others go on."""
    token = _loading_plugins.set(True)
    for point in sorted(entry_points(group=PLUGIN_GROUP), key=lambda point: point.name):
        try:
            if point.attr:  # a function could not be reached while its own module is importing hagglegym
                raise UsageError("its entry point should name a module that registers when it is imported")
            importlib.import_module(point.module)
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split()).removeprefix("UsageError: ").rstrip(".")
            registry.BROKEN_PLUGINS.append(f"Plugin {point.name!r} ({point.value}) failed to load: {cause}.")
    _loading_plugins.reset(token)


def _own_names(entry: registry.Entry, part: str) -> Collection[str]:
    """Not for a plugin, which would load numba in every `import hagglegym`. Its clashes come out when it is used."""
    if entry.roster is None or _loading_plugins.get():
        return ()
    from hagglegym.baselines.roster import own_roster

    return getattr(own_roster(entry.name), part)


def _checked_name(kind: str, name: str) -> str:
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise UsageError(
            f"{name!r} can't name a {kind}: use up to 64 lower-case letters, digits and underscores, a letter first."
        )
    return name


def _require_free(game: str, kind: str, name: str, taken: Collection[str]) -> None:
    if _checked_name(kind, name) in taken:
        raise UsageError(f"Can't register {game} {kind} {name!r}: there is one of that name already.")
