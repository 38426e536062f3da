"""Turns names into games, opponents and scenarios."""

import re
import warnings
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from types import MethodType
from typing import TYPE_CHECKING, Any

from hagglegym.envs.core import registry
from hagglegym.envs.core.errors import UsageError

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import Labelled, Policies, PolicyLike
    from hagglegym.baselines.roster import Matchup, Roster, Scenario
    from hagglegym.baselines.runs.folder import Run
    from hagglegym.envs.core.game import Game
    from hagglegym.envs.core.policy import Policy
    from hagglegym.envs.engine.lineup import Varied
    from hagglegym.envs.engine.tables import Potential


def roster(game: str) -> "Roster":
    """With the policies and scenarios that were registered for it."""
    from hagglegym.baselines.roster import Scenario, own_roster

    entry, own = registry.find(game), own_roster(game)
    for name in sorted(entry.guests.keys() & own.names | entry.scenarios.keys() & own.scenarios):
        warnings.warn(f"A plugin's {name!r} is ignored: {game} has one of that name already.", stacklevel=1)
    return own.joined(entry.guests, [Scenario(name, **keywords) for name, keywords in entry.scenarios.items()])


def make_game(game: str, settings: Mapping[str, Any]) -> "Game[Any]":
    from hagglegym.baselines.runs import migrate

    return registry.find(game).load()(**migrate.if_stored(game, settings))


class Resolver:
    """Resolves policies for one game, and names them.

    Text or an object that is given twice is one policy, which is played once. Text goes by itself, and a labelled
    policy by its label. Objects go by their own names, which are numbered where they clash: `PPO`, `PPO#2`.

    `variants` are the games that episodes draw from. `latest` comes from a stored file: see `Roster.as_of`.
    """

    def __init__(
        self, game: "Game[Any]", variants: Sequence["Game[Any]"] = (), latest: Mapping[str, str] | None = None
    ) -> None:
        self._game, self._variants, self._latest = game, variants, latest
        self._judged = variants or [game]  # the settings that a shipped policy may be far from
        self._checked: set[str] = set()  # the shipped runs that were held against them
        self._known: dict[Hashable, Policy] = {}
        self.opponents: Collection[
            str
        ] = ()  # once they are known, a shipped run that was trained among them is preferred
        self._given: list[Any] = []  # kept alive, so that no later object gets the `id` of one
        self._numbered: dict[Policy, Policy] = {}  # each object's policy, as it is named here

    @property
    def roster(self) -> "Roster":
        known = roster(self._game.name)
        return known if self._latest is None else known.as_of(self._latest)

    def at(self, game: "Game[Any]", variants: Sequence["Game[Any]"] = ()) -> "Resolver":
        """For another table of the same job. It seats the same versions, and warns of nothing that this would not."""
        other = Resolver(game, variants, self._latest)
        other._judged, other._checked = self._judged, self._checked
        return other

    def policy(self, wanted: "PolicyLike | Labelled") -> "Policy":
        found = self.policies(wanted) if isinstance(wanted, Mapping) else self._named([(None, wanted)])
        if len(found) != 1:
            raise UsageError(f"Name one policy here, not {len(found)}.")
        return found[0]

    def policies(self, wanted: "Policies") -> tuple["Policy", ...]:
        """Different policies in one list always have different names."""
        from hagglegym.baselines.resolve import listed_policies

        return self._named(list(listed_policies(wanted)))

    def identity(self, policy: "Policy") -> str:
        """What a resumed run must meet again."""
        from hagglegym.baselines.resolve import AN_OBJECT, identity_of

        if policy.source is not None:
            return identity_of(self.roster, policy.source)
        return AN_OBJECT + (re.sub(r"#\d+$", "", policy.name) if policy in self._numbered.values() else policy.name)

    def _named(self, entries: Sequence[tuple[str | None, Any]]) -> tuple["Policy", ...]:
        from hagglegym.baselines.resolve import source_of

        known = self.roster
        found = [self._find(known, label, wanted) for label, wanted in entries]
        chosen: dict[str, Policy] = {}  # by the names that the user wrote
        for (label, wanted), policy in zip(entries, found, strict=True):
            written = label, policy.source, source_of(known, wanted)
            if policy.name in written and chosen.setdefault(policy.name, policy) is not policy:
                raise UsageError(f"Two different policies are named {policy.name!r}. Give each a label of its own.")
        return tuple(policy if chosen.get(policy.name) is policy else self._number(policy, chosen) for policy in found)

    def _find(self, known: "Roster", label: str | None, wanted: Any) -> "Policy":
        from hagglegym.baselines.resolve import for_opponents, resolve_policy, source_of, with_version

        source = source_of(known, wanted)
        # Python makes a new object each time that a method is looked up, but they are equal.
        key = source if source is not None else wanted if isinstance(wanted, MethodType) else id(wanted)
        if key not in self._known:
            chosen = for_opponents(self._game, known, source, self.opponents) if source and self.opponents else source
            policy = resolve_policy(self._game, known, wanted if chosen == source else str(chosen), self._variants)
            if chosen != source:
                policy, source = replace(policy, name=str(source)), chosen
            self._warn_if_far(known, policy)
            self._known[key] = policy if source is None else replace(policy, source=with_version(known, source))
            self._given.append(wanted)
        if label is None or label == self._known[key].name:
            return self._known[key]
        return self._known.setdefault((label, key), replace(self._known[key], name=label))

    def _warn_if_far(self, known: "Roster", policy: "Policy") -> None:
        from hagglegym.baselines.policies.shipped import far_settings
        from hagglegym.baselines.resolve import shipped_folder_of
        from hagglegym.baselines.runs.folder import Run

        if policy.shipped is None or policy.shipped in self._checked:
            return
        self._checked.add(policy.shipped)
        folder = shipped_folder_of(known, policy)
        if folder and (far := far_settings(Run.read(folder), self._judged)):
            version, _, run = policy.shipped.partition("/")
            warnings.warn(
                f"{self._game.name}'s {version} (run {run}) is seated far from the settings that it was "
                f"trained on, and may play badly: {'; '.join(far)}.",
                stacklevel=1,
            )

    def _number(self, policy: "Policy", chosen: Collection[str]) -> "Policy":
        if policy not in self._numbered or self._numbered[policy].name in chosen:
            taken = {*chosen, *(other.name for other in self._numbered.values())}
            name, number = policy.name, 1
            while name in taken:
                number += 1
                name = f"{policy.name}#{number}"
            self._numbered[policy] = policy if number == 1 else replace(policy, name=name)
        return self._numbered[policy]


def _scenario_named(game: str, name: str | None, known: "Roster") -> "Scenario":
    """With or without its version. No name gives the default."""
    if name is None:
        return known.default_scenario
    if isinstance(name, str) and name in known.every_scenario:
        return known.every_scenario[name]
    return registry.pick(f"{game} scenario", name, known.scenarios)


def scenarios_for_one_network(game: str) -> list[str]:
    """Those that have the spaces of the default scenario."""
    games = {name: make_game(game, scenario.settings) for name, scenario in roster(game).scenarios.items()}
    spaces = {name: (chosen.features.names, chosen.actions) for name, chosen in games.items()}
    return [name for name in spaces if spaces[name] == next(iter(spaces.values()))]


def several_scenarios(game: str, wanted: str | Sequence[str] | None) -> list[str]:
    """The full names of those in a list, in "a,b" or in "all". One name alone, or none, is no list."""
    known = roster(game)
    if wanted == "all" and wanted not in known.scenarios:
        wanted = scenarios_for_one_network(game)
    if isinstance(wanted, str) and "," in wanted:
        wanted = [name.strip() for name in wanted.split(",") if name.strip()]
    if not isinstance(wanted, list | tuple):
        return []
    if not wanted:
        raise UsageError("Name at least one scenario.")
    return list(dict.fromkeys(_scenario_named(game, name, known).label for name in wanted))


def scenario_of(run: "Run") -> str | None:
    """The full name of the scenario that it was trained on, whatever versions have come out since."""
    if run.scenario and run.scenario_version is not None:
        return f"{run.scenario}-v{run.scenario_version}"
    versions = roster(run.game).every_scenario.values()
    return next((scenario.label for scenario in versions if scenario.name == run.scenario), run.scenario)


def table_for(game: str, against: Any, scenario: str | None, settings: Mapping[str, Any]) -> tuple["Game[Any]", Any]:
    """The game and the opponents that are asked for. `settings` go on top of the scenario's."""
    if against is not None and scenario is not None:
        raise UsageError("Give either opponents or a scenario, not both.")
    if against is not None:
        return make_game(game, settings), against
    frozen = _scenario_named(game, scenario, roster(game))
    return make_game(game, {**frozen.settings, **settings}), frozen.against


def make_matchup(
    game: str,
    against: "Policies | None",
    scenario: str | None,
    settings: Mapping[str, Any],
    resolver_for: Callable[["Game[Any]"], Resolver] = Resolver,
) -> tuple["Matchup", Resolver]:
    """With any setting that differs from the scenario's, the table is no longer that scenario."""
    from hagglegym.baselines.roster import Matchup
    from hagglegym.envs.engine.lineup import Weighted

    chosen, wanted = table_for(game, against, scenario, settings)
    resolver, known = resolver_for(chosen), roster(game)
    opponents, frozen = _opponents(resolver, wanted), _scenario_named(game, scenario, known)
    resolver.opponents = [opponent.source or "" for opponent in opponents]
    if isinstance(opponents, Weighted):  # the exact solvers take every opponent to be as likely as the next
        return Matchup(chosen, opponents), resolver
    seated = {opponent.source for opponent in opponents}
    harder = next((alike.harder for alike in known.scenarios.values() if set(alike.against) == seated), "")
    matchup = Matchup(chosen, opponents, best_reply=known.best_reply, quick_reply=known.quick_reply, harder=harder)
    if against is not None or chosen.settings != chosen.defaults.updated(frozen.settings, game):
        return matchup, resolver
    anchors = [name for name in ("random", frozen.idle, frozen.yardstick) if name and frozen.yardstick]
    return replace(matchup, scenario=frozen, yardsticks=resolver.policies(anchors), harder=frozen.harder), resolver


def closing_rivals(resolver: Resolver, game: str, scenario: str | None, named: Sequence[str]) -> tuple["Policy", ...]:
    """Whom a new policy is compared with. The yardstick of the scenario, or of the default one, is always there."""
    known = roster(game)
    yardstick = _scenario_named(game, scenario, known).yardstick
    rivals = resolver.policies(named or known.field)
    return (
        *rivals,
        *(policy for policy in resolver.policies([yardstick] if yardstick else []) if policy not in rivals),
    )


def _opponents(resolver: Resolver, against: Any) -> tuple["Policy", ...]:
    from hagglegym.envs.engine.lineup import Weighted

    wanted, weights = _without_weights(against)
    if not (opponents := resolver.policies(wanted)):
        raise UsageError("Name at least one opponent.")
    if weights and len(weights) != len(opponents):
        raise UsageError("Each weight should belong to one opponent, not to a list of them.")
    return Weighted.of(opponents, weights) if weights else opponents


def _without_weights(against: Any) -> tuple[Any, list[float]]:
    """Weights are written as `{policy: weight}`, or as `{label: (policy, weight)}`."""
    if not (isinstance(against, Mapping) and any(isinstance(value, Real | tuple) for value in against.values())):
        return against, []
    wanted, weights = [], []
    for key, value in against.items():
        policy, weight = ({key: value[0]}, value[1]) if isinstance(value, tuple) and len(value) == 2 else (key, value)
        if isinstance(weight, bool) or not isinstance(weight, Real) or not 0 <= float(weight) < 1e300:
            raise UsageError(f"The weight of opponent {key!r} must be a finite number of at least 0, not {weight!r}.")
        wanted.append(policy)
        weights.append(float(weight))
    if not any(weights):
        raise UsageError("The opponents' weights are all zero.")
    return wanted, weights


def opponents_in(
    games: Sequence["Game[Any]"], against: Any, like: Resolver | None = None
) -> Sequence["Policy | Varied"]:
    """For variants of one game. Scripts and foreign players are set up for each, since they are told its settings.

    Calls with the same resolver as `like` seat the same versions, and warn only once between them.
    """
    from hagglegym.baselines.resolve import listed_policies
    from hagglegym.envs.core.policy import Script
    from hagglegym.envs.engine.lineup import Varied, Weighted

    like = like or Resolver(games[0], games)
    first = _opponents(like.at(games[0], games), against)
    if len(games) == 1:
        return first
    wanted, weights = _without_weights(against)
    resolvers, varied = [like.at(game, games) for game in games], []
    for (_, single), policy in zip(listed_policies(wanted), first, strict=True):
        if not isinstance(policy, Script) and policy.sampling is not None:  # a network reads only its observation
            varied.append(Varied((policy,) * len(games)))
            continue
        distinct: dict[Any, Policy] = {}
        members = [replace(resolver.policy(single), name=policy.name) for resolver in resolvers]
        kinds = [
            (id(m.act), m.options.tobytes()) if isinstance(m, Script) else id(getattr(m.act, "__wrapped__", m.act))
            for m in members
        ]
        varied.append(Varied(tuple(map(distinct.setdefault, kinds, members))))
    return Weighted.of(varied, weights) if weights else varied


def teacher_in(games: Sequence["Game[Any]"], teacher: Any, like: Resolver | None = None) -> "Policy | Varied":
    first, *others = opponents_in(games, teacher, like)
    if others:
        raise UsageError("Name one teacher, not several.")
    return first


def potential_in(game: "Game[Any]", name: str, like: Resolver) -> "Potential | None":
    """For a recipe's `shaping`, which may be empty."""
    if not name:
        return None
    potential = like.roster.potential(game, like.at(game, [game]).policy(name))
    if potential is None:
        raise UsageError(f"Bad recipe setting: shaping needs a policy that values positions, and {name!r} doesn't.")
    return potential
