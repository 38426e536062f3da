"""One training run, from an empty folder or a checkpoint to a measured policy."""

import copy
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecEnv, VecMonitor

from hagglegym.baselines.learned.actor import seat_network
from hagglegym.baselines.learned.networks import Network
from hagglegym.baselines.learned.run_folder import WEIGHTS, Run, write_atomically
from hagglegym.baselines.resolve import load_run
from hagglegym.baselines.roster import Matchup, own_roster
from hagglegym.envs.adapters.common import action_space, observation_box
from hagglegym.envs.adapters.sb3 import SB3VecEnv
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.engine.tables import MAX_TABLES, Tables
from hagglegym.evaluate.compare import compare
from hagglegym.evaluate.evaluation import Evaluation
from hagglegym.evaluate.output.progress import progress_bar
from hagglegym.evaluate.workers import Workers
from hagglegym.train.all_seats import AllSeatsVecEnv
from hagglegym.train.callback import CheckpointCallback
from hagglegym.train.checkpoint import CHECKPOINT, Progress
from hagglegym.train.curve import draw_curve
from hagglegym.train.folder import claimed
from hagglegym.train.imitation import imitate
from hagglegym.train.learner import make_learner, network_for, torch_tuned
from hagglegym.train.recipe import Recipe
from hagglegym.train.rounds import RoundLearner, learn_in_rounds

MAX_TRAINING_SEED = 2**32 - 1  # NumPy's global generator, which Stable-Baselines3 seeds, takes no more
LIBRARIES = ("hagglegym", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass(frozen=True)
class Plan:
    """A run with all its names resolved."""

    matchup: Matchup
    practice: Matchup  # the same table under the recipe's `game_settings`
    recipe: Recipe
    rivals: Sequence[Policy]  # for the closing comparison
    teacher: Policy | None = None
    seed: int = 0
    device: str = "cpu"
    command: str | None = None
    identities: Sequence[str] = ()  # of the opponents


def train(plan: Plan, out: Path, *, resume: bool = False, workers: Workers = None) -> Evaluation:
    """Train into the folder `out`, and compare the result with the plan's rivals on fresh deals."""
    progress = _set_up(plan)
    with claimed(out, resume):
        if (out / CHECKPOINT).exists():
            progress.restore(out)
        elif (out / WEIGHTS).exists():
            raise UsageError(
                f"{out} has no {CHECKPOINT}, so it can't resume. To go on from its policy, train into a new folder "
                f"with --imitate {out}."
            )
        progress.run.write(out)
        with torch_tuned(plan.recipe.threads):
            _learn(plan, progress, out)
        policies = [load_run(plan.matchup.game, out, str(out), {}), *plan.rivals]
        deals = plan.recipe.final_deals
        evaluation = compare(plan.matchup, policies, deals=deals, seed=plan.seed, workers=workers, rank_rivals=True)
        write_atomically(out / "evaluation.json", evaluation.to_json().encode())
        draw_curve(progress.run, evaluation, out / "learning_curve.png")
    return evaluation


def _set_up(plan: Plan) -> Progress:
    matchup, recipe, game = plan.matchup, plan.recipe, plan.matchup.game
    seed = whole_number("seed", plan.seed, 0, MAX_TRAINING_SEED)
    _require_the_same_spaces(plan)
    pool = []
    if trainer := own_roster(game.name).trainers.get(recipe.algo):
        learner: Any = RoundLearner(trainer(), recipe, seed, plan.device)
        network = learner.options
    else:
        network = network_for(recipe, game.players)
        if recipe.seats == "self_play":
            blank = network.build(observation_box(game), action_space(game))
            pool = [copy.deepcopy(blank) for _ in range(recipe.pool)]
        learner = make_learner(VecMonitor(_training_env(plan, network, pool)), recipe, network, seed, plan.device)
    run = Run(
        game=game.name,
        game_version=game.version,
        settings=game.settings.model_dump(),
        against=[opponent.name for opponent in matchup.against],
        sources=[opponent.source for opponent in matchup.against],
        identities=list(plan.identities),
        scenario=matchup.scenario.name if matchup.scenario else None,
        seed=seed,
        command=plan.command,
        recipe=recipe.model_dump(),
        network=network.model_dump(),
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


def _training_env(plan: Plan, network: Network, pool: list[Any]) -> VecEnv:
    game, against = plan.practice.game, list(plan.practice.against)
    if plan.recipe.seats in ("shared", "separate"):
        return AllSeatsVecEnv(game, plan.recipe.envs, network.inputs(observation_box(game)))
    if pool:  # a share of the seats that a deal draws from go to past selves
        sample, odds = network.head != "q", plan.recipe.pool_share / (1 - plan.recipe.pool_share)
        selves = [seat_network(f"past self {place}", past, sample, padded=False) for place, past in enumerate(pool)]
        others = max(len(against), math.ceil(len(selves) / odds), game.players - 1)
        against = [*islice(cycle(against), others), *islice(cycle(selves), round(others * odds))]
    return SB3VecEnv(game, against, num_envs=plan.recipe.envs)


def _learn(plan: Plan, progress: Progress, out: Path) -> None:
    learner, recipe, done = progress.learner, plan.recipe, progress.run.steps
    if isinstance(learner, RoundLearner):
        with progress_bar("Training", recipe.steps, done=done, keep=True) as advance:
            learn_in_rounds(plan.matchup, plan.practice.game, recipe, progress, out, advance)
        return
    if plan.teacher and not progress.run.curve:
        game, against = plan.practice.game, plan.practice.against
        tables = Tables(game, recipe.envs, None, against, skip_forced=True, teacher=plan.teacher)
        tables.reset(_table_seed(plan.seed, stage=1))
        began = time.monotonic()
        with progress_bar(f"Imitating {plan.teacher.name}", recipe.imitation_steps, keep=True) as advance:
            imitate(learner.policy, tables, recipe, advance)
        progress.run.seconds += time.monotonic() - began
    learner.env.seed(_table_seed(plan.seed, stage=done))
    learner.set_logger(configure(str(out / "tensorboard"), ["tensorboard"]))
    with progress_bar("Training", recipe.steps, done=done, keep=True) as advance:
        checkpoints = CheckpointCallback(plan.matchup, recipe, progress, out, advance)
        try:
            with checkpoints.catching_interrupt():
                learner.learn(max(0, recipe.steps - done), callback=checkpoints, reset_num_timesteps=False)
        finally:
            learner.logger.close()
    if checkpoints.interrupted:
        print(f"Stopped, and saved at {progress.run.steps:,} steps. Go on with --resume.", file=sys.stderr)
        raise KeyboardInterrupt


def _table_seed(seed: int, stage: int) -> int:
    """Table `i` plays this seed plus `i`. Neither the next training seed nor a resumed run may replay its games."""
    offset = int(np.random.default_rng(stage).integers(2**62)) if stage else 0
    return offset + seed * MAX_TABLES
