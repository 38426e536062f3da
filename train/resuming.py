"""Holds a resumed run to what it was started with."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hagglegym.baselines.policies.names import split_options
from hagglegym.baselines.policies.resolver import Resolver
from hagglegym.baselines.roster import Matchup
from hagglegym.baselines.runs import migrate
from hagglegym.baselines.runs.folder import AN_OBJECT, CHECKPOINT, MANIFEST, WEIGHTS, Run, identity_of, seed_folders
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.source import Kind
from hagglegym.train.recipe import Recipe, recipe_for


def earlier_runs(out: Path, several: bool) -> list[Run]:
    """By seed. A folder that holds none yet is simply started."""
    single = (out / MANIFEST).exists()
    folders = [out] if single else seed_folders(out)
    if single and several:
        raise UsageError(f"{out} holds a single run. Resume it without --seeds.")
    if folders and not (single or several):
        raise UsageError(f"{out} holds runs of several seeds. Give --seeds again to resume them.")
    runs = list(map(Run.read, folders))
    for folder, run in zip(folders, runs, strict=True):
        if (run.curve or (folder / WEIGHTS).exists()) and not (folder / CHECKPOINT).exists():
            raise UsageError(f"{folder} has no {CHECKPOINT}, so it can't resume. Start a new run with --init {folder}")
    return runs


def first_seed(run: Run, out: Path, several: bool, given: int | None) -> int:
    """Of the runs in `out`, even if that one's folder has been removed."""
    seed = run.first_seed if several else run.seed
    if seed is None:
        seed = migrate.first_seed(out, run.seed, run.command)
    if given not in (None, seed):
        raise _changed("seed", seed)
    return seed


def table_of(run: Run, game: str, against: Any, scenario: Any, settings: Mapping[str, Any]) -> tuple[Any, Any, Any]:
    """The opponents, the scenario and the settings, with the run's own for those that are not given."""
    if run.game != game:
        raise UsageError(f"The folder holds a run of {run.game}, not {game}.")
    settings = {name: value for name, value in run.settings.items() if name not in run.defaulted} | dict(settings)
    if run.scenarios and against is None and scenario is None:
        return None, run.scenarios, settings
    if against is not None or scenario not in (None, run.scenario):
        return against, scenario, settings
    for identity in run.identities:
        if identity.startswith(AN_OBJECT):
            raise UsageError(f"The run was trained against {identity}. To resume, pass the same `against` again.")
    if run.scenario:
        return None, run.scenario_label, settings
    pairs = zip(run.against, run.sources, strict=False)
    if run.weights:
        against = {name: (source or name, weight) for (name, source), weight in zip(pairs, run.weights, strict=True)}
    return against or [{name: source or name} for name, source in pairs], None, settings


def _is_as_before(opponent: Policy, text: str | None, identity: str | None, resolver: Resolver) -> bool:
    """However it is spelt now, and wherever a run folder has moved to."""
    source = opponent.source
    if source is None or text is None:
        return identity in (None, identity_of(opponent))
    if source.kind is Kind.RUN:
        if identity and not identity.startswith(identity_of(opponent)):
            return False
        text = source.name + split_options(text)[1]
    try:
        return resolver.policy(text).source == source
    except UsageError:
        return False


def unchanged(
    runs: Sequence[Run],
    scenarios: list[str],
    matchup: Matchup,
    resolver: Resolver,
    asked: Recipe,
    meaning: Callable[[Recipe, str], Any],
) -> Recipe:
    """The recipe to go on with, in the words of the first start. Any real change is refused."""
    first = runs[0]
    if scenarios != first.scenarios:
        raise _changed("scenario", ",".join(first.scenarios) or first.scenario_label)
    names = [opponent.name for opponent in matchup.against]
    triples = itertools.zip_longest(matchup.against, first.sources, first.identities)
    same_opponents = len(names) == len(first.against) and all(_is_as_before(*triple, resolver) for triple in triples)
    if not same_opponents or list(getattr(matchup.against, "weights", ())) != first.weights:
        raise _changed("against", first.against, ", which have changed since" if names == first.against else "")
    for key, value in matchup.game.settings.model_dump(mode="json").items():
        if first.settings.get(key, value) != value:
            raise _changed(key, first.settings[key])
    recipe = recipe_for(first.game, asked.model_dump(include={"steps", "threads"}), first.recipe)
    for key, value in recipe:
        if value != getattr(asked, key) and meaning(recipe, key) != meaning(asked, key):
            raise _changed(key, value)
    for run in runs:
        if recipe.steps < min(run.steps, run.target):
            raise UsageError(f"Seed {run.seed} of the run has {run.steps:,} steps already. Ask for at least so many.")
    return recipe


def _changed(key: str, value: Any, aside: str = "") -> UsageError:
    return UsageError(f"The run was trained with {key}={value!r}{aside}. Resuming may change only steps and threads.")
