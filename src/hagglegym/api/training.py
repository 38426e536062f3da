"""Training by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import Policies


def train_policy(
    game: str,
    out: str | Path,
    *,
    against: "Policies | None" = None,
    scenario: str | None = None,
    settings: Mapping[str, Any] | None = None,
    self_play: bool = False,
    all_seats: str | None = None,
    imitate: str | None = None,
    algo: str | None = None,
    steps: int | None = None,
    recipe: Mapping[str, Any] | None = None,
    seed: int | None = None,
    seeds: int | None = None,
    resume: bool = False,
    device: str = "cpu",
    workers: int | None = None,
    ray: str | None = None,
    command: str | None = None,
) -> Any:
    """Train a policy into the run folder `out`, and return its `Evaluation` beside the baselines on fresh deals.

    `recipe` changes entries of the game's own recipe. With `seeds`, that many are trained and summarised together.
    `resume` goes on from the folder's checkpoint, as it was set up. `command` is noted in the folder.
    """
    from hagglegym.evaluate.workers import choose_workers
    from hagglegym.train import resuming
    from hagglegym.train.recipe import recipe_for

    self_play, resume = true_or_false("self_play", self_play), true_or_false("resume", resume)
    if (self_play and all_seats) or all_seats not in (None, "shared", "separate"):
        raise UsageError("Choose self-play, or all seats as 'shared' or 'separate', but not both.")
    shortcuts = {"seats": "self_play" if self_play else all_seats, "imitate": imitate, "algo": algo, "steps": steps}
    changes = {**by_name("recipe", recipe), **{key: value for key, value in shortcuts.items() if value is not None}}
    out, where, settings = Path(out), choose_workers(workers, ray), by_name("settings", settings)
    runs = resuming.earlier_runs(out, several=seeds is not None) if resume else []
    if runs:
        earlier = runs[0]
        settings, changes = {**earlier.settings, **settings}, {**earlier.recipe, **changes}
        seed = earlier.seed if seed is None else seed
        if against is None and scenario is None:
            against, scenario = resuming.table_of(earlier, out)
        if earlier.game != game:
            raise UsageError(f"{out} holds a run of {earlier.game}, not {game}.")
    chosen = recipe_for(game, changes)
    if against is None and scenario is None:
        against = chosen.against or None
    matchup, resolver = catalogue.make_matchup(game, against, scenario, settings)
    identities = [resolver.identity(opponent) for opponent in matchup.against]
    if runs:
        resuming.require_unchanged(runs, out, matchup, identities, chosen, seed)
    rivals = resolver.policies(chosen.compare_with or catalogue.roster(game).field)
    practice, resolver = catalogue.make_matchup(game, against, scenario, {**settings, **chosen.game_settings})
    taught = seeds is None and runs and runs[0].curve  # then the teacher need not exist any more
    teacher = resolver.policy(chosen.imitate) if chosen.imitate and not taught else None

    from hagglegym.train.run import Plan, train  # last, so that mistakes above need not wait for torch
    from hagglegym.train.seeds import train_seeds

    plan = Plan(matchup, practice, chosen, rivals, teacher, seed or 0, device, command, identities)
    if seeds is None:
        return train(plan, out, resume=resume, workers=where)
    return train_seeds(plan, out, seeds, resume=resume, workers=where)
