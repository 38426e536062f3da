"""Turns names into games, opponents and scenarios."""

import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import PolicyLike
    from hagglegym.baselines.roster import Matchup, Roster, Scenario
    from hagglegym.envs.core.game import Game
    from hagglegym.envs.core.policy import Policy


def roster(game: str) -> "Roster":
    """With the policies and scenarios that were registered for it."""
    from hagglegym.baselines.roster import Scenario, own_roster

    entry, own = registry.find(game), own_roster(game)
    for name in sorted(entry.guests.keys() & own.names | entry.scenarios.keys() & own.scenarios):
        warnings.warn(f"A plugin's {name!r} is ignored: {game} has one of that name already.", stacklevel=1)
    return own.joined(entry.guests, [Scenario(name, **keywords) for name, keywords in entry.scenarios.items()])


def make_game(game: str, settings: Mapping[str, Any]) -> "Game[Any]":
    return registry.find(game).load()(**settings)


class Resolver:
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

    def identity(self, policy: "Policy") -> str:
        from hagglegym.baselines.resolve import identity_of

        return identity_of(roster(self._game.name), policy.name, by_name=policy in self._known.values())

    def policies(self, wanted: "PolicyLike | Sequence[PolicyLike]") -> tuple["Policy", ...]:
        from hagglegym.baselines.resolve import split_policies

        listed = [wanted] if isinstance(wanted, str) or not isinstance(wanted, Sequence) else wanted
        parts = (split_policies(entry) if isinstance(entry, str) and "," in entry else [entry] for entry in listed)
        return tuple(self.policy(part) for entry in parts for part in entry)


def _scenario_named(game: str, name: str, known: "Roster") -> "Scenario":
    """With or without its version."""
    labelled = (scenario for scenario in known.scenarios.values() if scenario.label == name)
    return next(labelled, None) or registry.pick(f"{game} scenario", name, known.scenarios)


def make_matchup(
    game: str,
    against: "PolicyLike | Sequence[PolicyLike] | None",
    scenario: str | None,
    settings: Mapping[str, Any],
) -> tuple["Matchup", Resolver]:
    """`settings` go on top of the scenario's. With any that differ, the table is no longer that scenario."""
    from hagglegym.baselines.roster import Matchup

    if against is not None and scenario is not None:
        raise UsageError("Give either opponents or a scenario, not both.")
    known = roster(game)
    frozen = known.default_scenario if scenario is None else _scenario_named(game, scenario, known)
    chosen = make_game(game, {**(frozen.settings if against is None else {}), **settings})
    resolver = Resolver(chosen)
    if not (opponents := resolver.policies(frozen.against if against is None else against)):
        raise UsageError("Name at least one opponent.")
    if against is not None or chosen.settings != chosen.defaults.updated(frozen.settings, game):
        return Matchup(chosen, opponents, best_reply=known.best_reply), resolver
    yardsticks = resolver.policies(["random", frozen.yardstick] if frozen.yardstick else [])
    return Matchup(chosen, opponents, frozen, yardsticks, known.best_reply), resolver
