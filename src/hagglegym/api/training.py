"""Training by name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hagglegym.api.registration import game_name
from hagglegym.baselines.policies.names import Policies
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false, whole_number
from hagglegym.envs.core.files import as_path
from hagglegym.evaluate.play.workers import choose_workers
from hagglegym.train import resuming
from hagglegym.train.plan import make_plan

MAX_SEEDS = 100


def train_policy(
    game: str,
    out: str | Path,
    *,
    against: Policies | None = None,
    scenario: str | Sequence[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    self_play: bool = False,
    all_seats: str | None = None,
    init: str | Path | None = None,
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
    Given several scenarios, each episode draws one, and the result is a `Study`.
    `init` is a run or a shipped policy whose weights the new run starts from.
    `resume` goes on from the folder's checkpoint, as it was set up. `command` is noted in the folder.
    `callback` is a Stable-Baselines3 callback. `network` is a torch module, or makes one from `(inputs, actions)`.
    """
    folder = as_path("out", out)
    where = choose_workers(workers, ray)
    several = seeds is not None
    count = whole_number("seeds", seeds, 2, MAX_SEEDS) if several else 1
    if (true_or_false("self_play", self_play) and all_seats) or all_seats not in (None, "shared", "separate"):
        raise UsageError("Choose self-play, or all seats as 'shared' or 'separate', but not both.")
    if isinstance(init, Path):
        init = init.absolute()  # or it might pass for a policy's name
    seats = "self_play" if self_play else all_seats
    shortcuts = {"seats": seats, "init": init, "imitate": imitate, "algo": algo, "steps": steps}
    changes = by_name("recipe", recipe) | {key: value for key, value in shortcuts.items() if value is not None}
    runs = resuming.earlier_runs(folder, several) if true_or_false("resume", resume) else []
    if runs:
        seed = resuming.first_seed(runs[0], folder, several, seed)
    settings = by_name("settings", settings)
    plan = make_plan(game_name(game), against, scenario, settings, changes, seed or 0, count, network, runs)
    plan = replace(plan, callback=callback, device=device)
    plan.run.command = command

    from hagglegym.train.run import train  # last, so that mistakes above need not wait for torch
    from hagglegym.train.seeds import train_seeds

    return train_seeds(plan, folder, count, resume, where) if several else train(plan, folder, resume, where)
