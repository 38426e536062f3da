"""Settings that each episode draws anew. They are worked out in advance, as variants of one game."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.core.errors import UsageError, by_name
from hagglegym.envs.core.game import Game

MAX_VARIANTS = 256
SHAPE = "the spaces, the number of seats or the size of the state"


class Variants(NamedTuple):
    games: tuple[Game[Any], ...]
    varied: tuple[str, ...] = ()  # the names of the settings that differ
    scenarios: tuple[str, ...] = ()  # of each game, where episodes draw from several

    @classmethod
    def of(cls, game: Game[Any], vary: Mapping[str, Any] | None) -> "Variants":
        """`vary` gives each setting a list or `range` of choices, or the ends of a range as `(low, high)`."""
        choices = {name.strip().lower(): _choices(game, name, given) for name, given in by_name("vary", vary).items()}
        if not choices:
            return cls((game,))
        changes = (dict(zip(choices, values, strict=True)) for values in _combinations(list(choices.values())))
        games = tuple(type(game)(**dict(game.settings.updated(change, game.name))) for change in changes)
        for variant in games:
            if not are_alike(game, variant):
                drawn = ", ".join(f"{name}={getattr(variant.settings, name)}" for name in choices)
                raise UsageError(f"Can't vary {drawn}: it changes {SHAPE}.")
        game.features = game.features.across([variant.features for variant in games])
        return cls(games, tuple(choices))

    @classmethod
    def of_scenarios(cls, games: Mapping[str, Game[Any]], vary: Mapping[str, Any] | None) -> "Variants":
        """Each scenario has equally many. The first one's game stands for them all."""
        (first, game), *others = games.items()
        for name, other in others:
            if not are_alike(game, other):
                raise UsageError(f"Episodes can't draw from both {first} and {name}, which differ in {SHAPE}.")
        parts = {name: cls.of(type(each)(**each.settings.given()), vary) for name, each in games.items()}
        drawn = tuple(variant for part in parts.values() for variant in part.games)
        differing = [key for key, value in game.settings if any(getattr(v.settings, key) != value for v in drawn)]
        game.features = game.features.across([variant.features for variant in drawn])
        return cls(drawn, tuple(differing), tuple(name for name, part in parts.items() for _ in part.games))


def _choices(game: Game[Any], name: str, given: Any) -> Sequence[Any]:
    if isinstance(given, Mapping) and given.keys() == {"low", "high"}:  # TOML has no tuples
        given = given["low"], given["high"]
    if isinstance(given, tuple) and len(given) == 2:
        low, high = (getattr(game.settings.updated({name: end}, game.name), name.strip().lower()) for end in given)
        if not isinstance(low, int | float) or isinstance(low, bool) or low > high:
            raise UsageError(f"A range of {name} needs a low number and a high one, not {given!r}. Or give a list.")
        return range(low, high + 1) if isinstance(low, int) else np.linspace(low, high, MAX_VARIANTS).tolist()
    if isinstance(given, list | range | np.ndarray) and len(given):
        if len(given) > MAX_VARIANTS and not isinstance(given, range):
            raise UsageError(f"{name} can be drawn from a list of at most {MAX_VARIANTS} values, not {len(given):,}.")
        return given.tolist() if isinstance(given, np.ndarray) else given
    raise UsageError(f"To vary {name}, give a list of values, a range, or (low, high), not {given!r}.")


def _combinations(choices: Sequence[Sequence[Any]]) -> list[tuple[Any, ...]]:
    """All of them if they are few, and otherwise a Latin hypercube, which covers each setting's choices evenly."""
    if math.prod(map(len, choices)) <= MAX_VARIANTS:
        return list(itertools.product(*choices))
    luck = np.random.RandomState(0)  # frozen, so that a seed always draws the same settings
    columns = []
    for values in choices:
        if len(values) < MAX_VARIANTS:
            places = np.arange(MAX_VARIANTS) * len(values) // MAX_VARIANTS
        else:
            places = np.linspace(0, len(values) - 1, MAX_VARIANTS).round().astype(int)
        columns.append([values[place] for place in luck.permutation(places)])
    return list(zip(*columns, strict=True))


def are_alike(*games: Game[Any]) -> bool:
    """Whether they can share one batch of tables."""

    def shape(one: Game[Any]) -> tuple[Any, ...]:
        spaces = one.features.names, one.features.low.tobytes(), one.features.high.tobytes(), one.actions
        return one.players, one.state, one.config.dtype, spaces

    return len(set(map(shape, games))) == 1
