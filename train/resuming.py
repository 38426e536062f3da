"""Holds a resumed run to what it was started with."""

import hashlib
import itertools
import re
from collections.abc import Sequence
from pathlib import Path

from hagglegym.baselines.policies.names import Policies, split_options
from hagglegym.baselines.policies.resolver import Resolver
from hagglegym.baselines.roster import Matchup
from hagglegym.baselines.runs.folder import MANIFEST, WEIGHTS, Run
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.source import Kind
from hagglegym.train.recipe import Recipe

MAY_CHANGE = ("steps", "threads")
AN_OBJECT = "the Python object "


def earlier_runs(out: Path, several: bool) -> list[Run]:
    """By seed. A folder that holds none yet is simply started."""
    single, seeds = list(out.glob(MANIFEST)), list(out.glob(f"seed_*/{MANIFEST}"))
    if several and single:
        raise UsageError(f"{out} holds a single run. Resume it without --seeds.")
    if seeds and not several and not single:
        raise UsageError(f"{out} holds runs of several seeds. Give --seeds again to resume them.")
    return sorted((Run.read(path.parent) for path in (seeds if several else single)), key=lambda run: run.seed)


def table_of(run: Run, out: Path) -> tuple[Policies | None, str | None]:
    """Its opponents, or else its scenario."""
    if objects := [identity for identity in run.identities if identity.startswith(AN_OBJECT)]:
        raise UsageError(f"{out} was trained against {objects[0]}. To resume, pass the same `against` again.")
    if run.scenario:
        return None, run.scenario_label
    pairs = zip(run.against, run.sources, strict=False)
    if run.weights:
        return {name: (source or name, weight) for (name, source), weight in zip(pairs, run.weights, strict=True)}, None  # type: ignore[misc]
    return [name if source in (name, None) else {name: str(source)} for name, source in pairs], None


def identity_of(opponent: Policy) -> str:
    """What tells an opponent from another of its name. For a run, that is its weights."""
    source = opponent.source
    if source is None:
        return AN_OBJECT + re.sub(r"#\d+$", "", opponent.name)
    if source.kind is Kind.RUN:
        return hashlib.sha256(Path(source.name, WEIGHTS).read_bytes()).hexdigest()[:16]
    return source.text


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


def require_unchanged(
    runs: Sequence[Run], out: Path, matchup: Matchup, resolver: Resolver, recipe: Recipe, seed: int | None
) -> None:
    first, rule = runs[0], f"A resumed run may change only {' and '.join(MAY_CHANGE)}."
    names = [opponent.name for opponent in matchup.against]
    triples = itertools.zip_longest(matchup.against, first.sources, first.identities)
    same_opponents = len(names) == len(first.against) and all(_is_as_before(*triple, resolver) for triple in triples)
    if not same_opponents or list(getattr(matchup.against, "weights", ())) != first.weights:
        changed = ", which have changed since" if names == first.against else ""
        raise UsageError(f"{out} was trained with against={first.against!r}{changed}. {rule}")
    asked = {**dict(matchup.game.settings), **recipe.model_dump(mode="json"), "seed": seed}
    for key, value in {**first.settings, **first.recipe, "seed": first.seed}.items():
        if key not in MAY_CHANGE and asked.get(key) != value:
            raise UsageError(f"{out} was trained with {key}={value!r}. {rule}")
    for run in runs:
        if recipe.steps < min(run.steps, run.recipe.get("steps", 0)):
            raise UsageError(f"Seed {run.seed} in {out} has {run.steps:,} steps already. Ask for at least so many.")
