"""Holds a resumed run to what it was started with."""

from collections.abc import Sequence
from pathlib import Path

from hagglegym.baselines.resolve import AN_OBJECT, Policies, with_version
from hagglegym.baselines.roster import Matchup, own_roster
from hagglegym.baselines.runs.folder import MANIFEST, Run
from hagglegym.envs.core.errors import UsageError
from hagglegym.train.recipe import Recipe

MAY_CHANGE = ("steps", "threads")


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
        return None, run.scenario
    pairs = zip(run.against, run.sources or run.against, strict=False)
    if run.weights:
        return {name: (source or name, weight) for (name, source), weight in zip(pairs, run.weights, strict=True)}, None  # type: ignore[misc]
    return [name if source in (name, None) else {name: str(source)} for name, source in pairs], None


def require_unchanged(
    runs: Sequence[Run], out: Path, matchup: Matchup, identities: list[str], recipe: Recipe, seed: int | None
) -> None:
    first, rule = runs[0], f"A resumed run may change only {' and '.join(MAY_CHANGE)}."
    names = [opponent.name for opponent in matchup.against]
    roster = own_roster(first.game).as_of(first.latest)
    earlier = [with_version(roster, identity) for identity in first.identities]
    same_opponents = identities == earlier if first.identities else names == first.against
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
