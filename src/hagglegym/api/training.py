"""Training by name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hagglegym import catalogue
from hagglegym.api.registration import game_name
from hagglegym.baselines.policies.names import Policies
from hagglegym.baselines.policies.runs import StoredRun
from hagglegym.baselines.runs.folder import Run
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false
from hagglegym.envs.core.variants import Variants
from hagglegym.evaluate.play.workers import choose_workers
from hagglegym.train import resuming
from hagglegym.train.recipe import recipe_for


def train_policy(
    game: str,
    out: str | Path,
    *,
    against: Policies | None = None,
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
    callback: Any = None,
    network: Any = None,
) -> Any:
    """Train a policy into the run folder `out`, and return its `Evaluation` beside the baselines on fresh deals.

    `recipe` changes entries of the game's own recipe. With `seeds`, that many are trained and summarised together.
    `resume` goes on from the folder's checkpoint, as it was set up. `command` is noted in the folder.
    `callback` is a Stable-Baselines3 callback. `network` is a torch module, or makes one from `(inputs, actions)`.
    """

    game = game_name(game)
    self_play, resume = true_or_false("self_play", self_play), true_or_false("resume", resume)
    if (self_play and all_seats) or all_seats not in (None, "shared", "separate"):
        raise UsageError("Choose self-play, or all seats as 'shared' or 'separate', but not both.")
    shortcuts = {"seats": "self_play" if self_play else all_seats, "imitate": imitate, "algo": algo, "steps": steps}
    changes = {**by_name("recipe", recipe), **{key: value for key, value in shortcuts.items() if value is not None}}
    out, where, settings = Path(out), choose_workers(workers, ray), by_name("settings", settings)
    runs = resuming.earlier_runs(out, several=seeds is not None) if resume else []
    if runs:
        earlier = runs[0]
        settings = {name: value for name, value in earlier.settings.items() if name not in earlier.defaulted} | settings
        seed = earlier.seed if seed is None else seed
        if against is None and scenario is None:
            against, scenario = resuming.table_of(earlier, out)
        if earlier.game != game:
            raise UsageError(f"{out} holds a run of {earlier.game}, not {game}.")
        if scenario == earlier.scenario:
            scenario = earlier.scenario_label
        if bool(earlier.network.get("module")) != (network is not None):
            raise UsageError(
                f"To resume {out}, pass the `network` that it began with: {earlier.network.get('module') or None}."
            )
    chosen = recipe_for(game, changes, runs[0].recipe if runs else None)
    if against is None and scenario is None:
        against = chosen.against or None
    # To a resumed run, `trained` means what it meant at the start, wherever it is named.
    matchup, resolver = catalogue.make_matchup(game, against, scenario, settings, runs[0].latest if runs else None)
    latest = resolver.roster.latest
    identities = [resuming.identity_of(opponent) for opponent in matchup.against]
    if runs:
        resuming.require_unchanged(runs, out, matchup, resolver, chosen, seed)
    rivals = catalogue.closing_rivals(resolver, game, scenario, chosen.compare_with)
    practice, wanted = catalogue.table_for(game, against, scenario, {**settings, **chosen.game_settings})
    variants = Variants.of(practice, chosen.vary)
    opponents = catalogue.opponents_in(variants.games, wanted, resolver)
    taught = seeds is None and runs and runs[0].curve  # then the teacher need not exist any more
    teacher = catalogue.teacher_in(variants.games, chosen.imitate, resolver) if chosen.imitate and not taught else None
    potential = catalogue.potential_in(practice, chosen.shaping, resolver)

    from hagglegym.train.learners import Practice  # last, so that mistakes above need not wait for torch
    from hagglegym.train.run import Plan, train
    from hagglegym.train.seeds import train_seeds

    tables = Practice(practice, opponents, variants, teacher, potential)
    plan = Plan(matchup, tables, chosen, rivals, seed or 0, device, command, identities, callback, network, latest)
    if seeds is None:
        return train(plan, out, resume=resume, workers=where)
    return train_seeds(plan, out, seeds, resume=resume, workers=where)


def load_policy(folder: str | Path, network: Any = None, *, sample: bool = False) -> StoredRun:
    """A run as a policy. If it was trained with a `network` of your own, give that again: only weights are stored."""

    Run.read(Path(folder))
    return StoredRun(str(folder), network, true_or_false("sample", sample))
