"""One training run, from an empty folder or a checkpoint to a measured policy."""

import contextlib
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import configure

from hagglegym.baselines.policies.names import run_source
from hagglegym.baselines.policies.runs import load_run
from hagglegym.baselines.roster import Matchup, own_roster
from hagglegym.baselines.runs.folder import OUR_PPO, WEIGHTS, Run
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.files import write_file
from hagglegym.envs.core.policy import Policy, source_text
from hagglegym.envs.engine.tables import MAX_TABLES, Tables
from hagglegym.evaluate.experiments.train import evaluate_run
from hagglegym.evaluate.play.progress import progress_bar
from hagglegym.evaluate.play.workers import Workers
from hagglegym.evaluate.report.documents import save_each
from hagglegym.evaluate.report.evaluation import Evaluation
from hagglegym.train.callback import CheckpointCallback
from hagglegym.train.checkpoint import CHECKPOINT, Progress
from hagglegym.train.curve import draw_curve
from hagglegym.train.folder import claimed
from hagglegym.train.imitation import imitate
from hagglegym.train.learners import Practice, make_learner
from hagglegym.train.ppo.optimizer import Diverged
from hagglegym.train.recipe import Recipe
from hagglegym.train.rounds import RoundLearner, learn_in_rounds
from hagglegym.train.sb3_learners import torch_tuned

MAX_TRAINING_SEED = 2**32 - 1  # NumPy's global generator, which Stable-Baselines3 seeds, takes no more
LIBRARIES = ("hagglegym", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Plan:
    """A run with all its names resolved."""

    matchup: Matchup
    practice: Practice
    recipe: Recipe
    rivals: Sequence[Policy]  # for the closing comparison
    seed: int = 0
    device: str = "cpu"
    command: str | None = None
    identities: Sequence[str] = ()  # of the opponents
    callback: Any = None  # a user's own,
    network: Any = None  # and likewise
    latest: dict[str, str] | None = None  # the version that each name like `trained` means


def train(plan: Plan, out: Path, *, resume: bool = False, workers: Workers = None) -> Evaluation:
    """Train into the folder `out`, and compare the result with the plan's rivals on fresh deals."""
    with contextlib.ExitStack() as stack:
        if plan.recipe.algo != OUR_PPO:
            stack.enter_context(torch_tuned(plan.recipe.threads))
        progress, callbacks = _set_up(plan), _callbacks(plan)
        stack.enter_context(claimed(out, resume))
        if (out / CHECKPOINT).exists():
            progress.restore(out)
        elif (out / WEIGHTS).exists():
            raise UsageError(
                f"{out} has no {CHECKPOINT}, so it can't resume. To go on from its policy, train into a new folder "
                f"with --imitate {out}."
            )
        progress.run.write(out)
        try:
            _learn(plan, progress, callbacks, out)
        except (MemoryError, ValueError, RuntimeError) as error:
            finite = all(weights.isfinite().all() for weights in progress.learner.policy.parameters())
            if finite and not isinstance(error, Diverged | MemoryError):  # else it is torch's complaint about a NaN
                raise
            cause = (
                "Training ran out of memory. Lower envs or rollout." if isinstance(error, MemoryError) else Diverged()
            )
            kept = f" The last good checkpoint stays in {out}." if (out / CHECKPOINT).exists() else ""
            raise UsageError(f"{cause}{kept}") from None
        policy = load_run(plan.matchup.game, run_source(out), str(out), plan.network)
        deals = plan.recipe.final_deals
        evaluation = evaluate_run(plan.matchup, policy, plan.rivals, deals=deals, seed=plan.seed, workers=workers)
        save_each(
            evaluation,
            lambda: write_file(out / "evaluation.json", evaluation.to_json().encode()),
            lambda: draw_curve(progress.run, evaluation, out / "learning_curve.png"),
        )
    return evaluation


def _set_up(plan: Plan) -> Progress:
    matchup, recipe, game = plan.matchup, plan.recipe, plan.matchup.game
    seed = whole_number("seed", plan.seed, 0, MAX_TRAINING_SEED)
    _require_the_same_spaces(plan)
    learner, network, pool = make_learner(matchup, plan.practice, recipe, seed, plan.device, plan.network)
    run = Run(
        game=game.name,
        game_version=game.version,
        settings=game.settings.model_dump(),
        defaulted=[name for name, _ in game.settings if name not in game.settings.model_fields_set],
        against=[opponent.name for opponent in matchup.against],
        sources=[source_text(opponent) for opponent in matchup.against],
        weights=list(getattr(matchup.against, "weights", ())),
        identities=list(plan.identities),
        latest=plan.latest or {},
        scenario=matchup.scenario.name if matchup.scenario else None,
        scenario_version=matchup.scenario.version if matchup.scenario else None,
        seed=seed,
        command=plan.command,
        recipe=recipe.model_dump(),
        network=network.model_dump(mode="json"),
        observation=list(game.features.names),
        actions=list(game.actions),
        versions={library: version(library) for library in LIBRARIES},
    )
    return Progress(run, learner, pool)


def _require_the_same_spaces(plan: Plan) -> None:
    real, practice = (
        (table.game.features.names, table.game.actions, plan.recipe.seats == "separate" and table.game.players)
        for table in (plan.matchup, plan.practice)
    )
    if real != practice:
        raise UsageError("Bad recipe setting: game_settings would change what the policy sees or does. Use --set.")


def _callbacks(plan: Plan) -> list[BaseCallback]:
    """A user's, in any of the forms that Stable-Baselines3 takes."""
    given = [] if plan.callback is None else plan.callback if isinstance(plan.callback, list) else [plan.callback]
    if given and plan.recipe.algo in own_roster(plan.matchup.game.name).trainers:
        raise UsageError(f"algo={plan.recipe.algo} takes no callback.")
    if strange := [
        one for one in given if isinstance(one, type) or not (isinstance(one, BaseCallback) or callable(one))
    ]:
        raise UsageError(f"A callback is a Stable-Baselines3 BaseCallback or a function, not {strange[0]!r}.")
    return [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in given]


def _learn(plan: Plan, progress: Progress, callbacks: list[BaseCallback], out: Path) -> None:
    learner, recipe, done = progress.learner, plan.recipe, progress.run.steps
    if isinstance(learner, RoundLearner):
        with progress_bar("Training", recipe.steps, done=done, keep=True) as advance:
            learn_in_rounds(plan.matchup, plan.practice.game, recipe, progress, out, advance)
        return
    if plan.practice.teacher and not progress.run.curve:
        game, against, variants, teacher, potential = plan.practice
        tables = Tables(game, recipe.envs, None, against, skip_forced=True, teacher=teacher, variants=variants)
        tables.potential = potential
        tables.reset(_table_seed(plan.seed, stage=1))
        began = time.monotonic()
        with progress_bar(f"Imitating {recipe.imitate}", recipe.imitation_steps, keep=True) as advance:
            imitate(learner.policy, tables, recipe, advance)
        progress.run.seconds += time.monotonic() - began
    learner.env.seed(_table_seed(plan.seed, stage=done))
    learner.set_logger(configure(str(out / "tensorboard"), ["tensorboard"]))
    with progress_bar("Training", recipe.steps, done=done, keep=True) as advance:
        checkpoints = CheckpointCallback(plan.matchup, recipe, progress, out, advance, callbacks)
        try:
            with checkpoints.catching_interrupt():
                learner.learn(
                    max(0, recipe.steps - done), callback=[checkpoints, *callbacks], reset_num_timesteps=False
                )
        finally:
            learner.logger.close()
    if checkpoints.interrupted:
        print(f"Stopped, and saved at {progress.run.steps:,} steps. Go on with --resume.", file=sys.stderr)
        raise KeyboardInterrupt


def _table_seed(seed: int, stage: int) -> int:
    """Table `i` plays this seed plus `i`. Neither the next training seed nor a resumed run may replay its games."""
    offset = int(np.random.default_rng(stage).integers(2**62)) if stage else 0
    return offset + seed * MAX_TABLES
