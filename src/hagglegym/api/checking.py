"""The conformance suite by name."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue
from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import by_name

if TYPE_CHECKING:
    from hagglegym.envs.core.game import Game
    from hagglegym.evaluate.checking.report import Checkup
    from hagglegym.evaluate.checking.trial import Seated


def check_game(
    game: "str | type[Game[Any]]",
    *,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    max_steps: int = 100_000,
) -> "Checkup":
    """Hold a game to the contract. One that is not registered yet can be given as its class, or as `module:Class`.

    A game that lasts `max_steps` joint steps counts as endless.
    """
    from hagglegym.baselines.resolve import import_attribute
    from hagglegym.evaluate.checking.report import run_checks

    settings = by_name("settings", settings)
    if isinstance(game, str) and ":" not in game:
        return run_checks(registry.find(game).load(), settings, seed, max_steps, _seatings(game, settings))
    found = import_attribute("game", *game.split(":", 1)) if isinstance(game, str) else game
    return run_checks(registry.game_class(found, "game to check"), settings, seed, max_steps, ())


def _seatings(game: str, settings: Mapping[str, Any]) -> Iterator["Seated"]:
    """Each scenario with its yardstick, and each baseline in the default scenario."""
    roster = catalogue.roster(game)
    pairs = [(scenario.name, scenario.yardstick or "random") for scenario in roster.scenarios.values()]
    for scenario, name in dict.fromkeys([*pairs, *((roster.default_scenario.name, name) for name in roster.field)]):
        matchup, resolver = catalogue.make_matchup(game, None, scenario, settings)
        yield scenario, matchup, resolver.policy(name)
