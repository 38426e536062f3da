"""Registers the games, and turns names into games, opponents and scenarios."""

from collections.abc import Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import gymnasium
import pettingzoo

from hagglegym.envs import registry
from hagglegym.envs.errors import UsageError, look_up
from hagglegym.envs.registry import Entry

if TYPE_CHECKING:
    from hagglegym.baselines.matchup import Matchup
    from hagglegym.baselines.resolve import PolicyLike
    from hagglegym.baselines.roster import Roster
    from hagglegym.envs.game import Game
    from hagglegym.envs.policy import Policy


def register(entry: Entry) -> None:
    registry.add(entry)
    arguments = {"game": entry.name}
    gymnasium.register(
        entry.id,
        "hagglegym.api:seat_env",
        vector_entry_point="hagglegym.api:seat_vector_env",
        kwargs=arguments,
    )
    pettingzoo.register("aec", entry.id, "hagglegym.api:env", kwargs=arguments)
    pettingzoo.register("parallel", entry.id, "hagglegym.api:parallel_env", kwargs=arguments)


def _register_built_in(name: str, summary: str) -> None:
    register(Entry(name, summary, f"hagglegym.envs.{name}.game:{name.title()}", f"hagglegym.baselines.{name}:ROSTER"))


_register_built_in("market", "warehouse robots bid for hauling jobs in reverse auctions")
_register_built_in("dilemma", "two traders share or snatch, round after round")
_register_built_in("trading", "a settlers board game with offers, counters and reasons")
_register_built_in("ultimatum", "one player splits 100 coins, and the other takes it or leaves both with nothing")
_register_built_in("auction", "sealed bids: first price, second price, or a jar of common value")


def roster(game: str) -> "Roster":
    return resolve_name(registry.find(game).roster)


def make_game(game: str, settings: Mapping[str, Any]) -> "Game[Any]":
    return registry.find(game).load()(**settings)


class Seating:
    """Resolves policies for one game. A name that is asked for twice gives one policy, which is played once."""

    def __init__(self, game: "Game[Any]") -> None:
        self._game = game
        self._known: dict[str, Policy] = {}

    def policy(self, wanted: "PolicyLike") -> "Policy":
        from hagglegym.baselines.resolve import resolve_policy

        if not isinstance(wanted, str):
            return resolve_policy(self._game, roster(self._game.name), wanted)
        if wanted not in self._known:
            self._known[wanted] = resolve_policy(self._game, roster(self._game.name), wanted)
        return self._known[wanted]

    def policies(self, wanted: "PolicyLike | Sequence[PolicyLike]") -> tuple["Policy", ...]:
        from hagglegym.baselines.resolve import split_policies

        listed = split_policies(wanted) if isinstance(wanted, str) else wanted
        return tuple(map(self.policy, listed if isinstance(listed, Sequence) else [listed]))


def make_matchup(
    game: str,
    against: "PolicyLike | Sequence[PolicyLike] | None",
    scenario: str | None,
    settings: Mapping[str, Any],
) -> tuple["Matchup", Seating]:
    """`settings` go on top of the scenario's. With any that differ, the table is no longer that scenario."""
    from hagglegym.baselines.matchup import Matchup

    if against is not None and scenario is not None:
        raise UsageError("Give either opponents or a scenario, not both.")
    known = roster(game)
    frozen = known.default_scenario if scenario is None else look_up(f"{game} scenario", scenario, known.scenarios)
    chosen = make_game(game, {**(frozen.settings if against is None else {}), **settings})
    seating = Seating(chosen)
    if not (opponents := seating.policies(frozen.against if against is None else against)):
        raise UsageError("Name at least one opponent.")
    if against is not None or chosen.settings != chosen.defaults.updated(frozen.settings, game):
        return Matchup(chosen, opponents, best_reply=known.best_reply), seating
    yardsticks = seating.policies(["random", frozen.yardstick])
    return Matchup(chosen, opponents, frozen, yardsticks, known.best_reply), seating
