"""Settings that each episode draws anew. They are worked out in advance, as variants of one game."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.core.errors import UsageError, by_name
from hagglegym.envs.core.game import Game

MAX_VARIANTS = 256


class Variants(NamedTuple):
    games: tuple[Game[Any], ...]
    varied: tuple[str, ...] = ()  # the names of the settings that differ

    @classmethod
    def of(cls, game: Game[Any], vary: Mapping[str, Any] | None) -> "Variants":
        """`vary` gives each setting a list or `range` of choices, or the ends of a range as `(low, high)`."""
        choices = {name.strip().lower(): _choices(game, name, given) for name, given in by_name("vary", vary).items()}
        if not choices:
            return cls((game,))
        changes = (dict(zip(choices, values, strict=True)) for values in _combinations(list(choices.values())))
        games = tuple(type(game)(**dict(game.settings.updated(change, game.name))) for change in changes)
        for variant in games:
            _require_alike(game, variant, list(choices))
        game.features = game.features.across([variant.features for variant in games])
        return cls(games, tuple(choices))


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


def _require_alike(game: Game[Any], variant: Game[Any], names: list[str]) -> None:
    def shape(one: Game[Any]) -> tuple[Any, ...]:
        spaces = one.features.names, one.features.low.tobytes(), one.features.high.tobytes(), one.actions
        return one.players, one.state, one.config.dtype, spaces

    if shape(variant) != shape(game):
        drawn = ", ".join(f"{name}={getattr(variant.settings, name)}" for name in names)
        raise UsageError(f"Can't vary {drawn}: it changes the spaces, the number of seats or the size of the state.")
