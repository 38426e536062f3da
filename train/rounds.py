"""Runs a game's own `Trainer` round by round, measuring and saving it in between."""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import configure

from hagglegym.baselines.hooks import Round, Trainer
from hagglegym.baselines.networks.actor import weights_of
from hagglegym.baselines.networks.global_state import own_generator
from hagglegym.baselines.roster import Matchup
from hagglegym.baselines.runs.folder import Run, read_arrays
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.engine.lineup import Varied
from hagglegym.evaluate.play.deals import DealRange, play_deals
from hagglegym.train.checkpoint import Progress
from hagglegym.train.recipe import Recipe


class RoundLearner:
    """As much of a Stable-Baselines3 algorithm as a checkpoint needs."""

    num_timesteps = 0

    def __init__(self, trainer: Trainer, recipe: Recipe, seed: int, device: str) -> None:
        if recipe.seats != "one" or device != "cpu":
            raise UsageError(f"{recipe.algo} learns from its own games, on the CPU: it takes no seats or device.")
        self.trainer = trainer
        self.training_options, self.options = trainer.read_options(recipe.network, recipe.algo)
        trainer.continuing = bool(recipe.imitate)
        with own_generator(seed):
            self.policy = trainer.make_model(self.training_options)
        self.policy.optimizer = torch.optim.Adam(self.policy.parameters(), recipe.learning_rate, fused=True)

    def begin_as(self, game: Game[Any], teacher: Policy | Varied, recipe: Recipe) -> None:
        """To imitate a run of its own kind, it copies the weights."""
        first = teacher.by_variant[0] if isinstance(teacher, Varied) else teacher
        folder = first.source.folder if first.source else None
        if folder is None or Run.read(folder).recipe.get("algo") != recipe.algo:
            raise UsageError(f"{recipe.algo} takes no teacher but another {recipe.algo} run, whose weights it copies.")
        weights = {name: torch.tensor(array) for name, array in read_arrays(folder).items()}
        try:
            self.policy.load_state_dict(weights)
        except RuntimeError:
            raise UsageError(f"{recipe.imitate} has a network of another shape than this recipe's.") from None


def learn_in_rounds(
    matchup: Matchup, game: Game[Any], recipe: Recipe, progress: Progress, out: Path, advance: Callable[..., None]
) -> None:
    """Rounds are played in `game`, and each is saved. The matchup's opponents only measure the policy."""
    learner, run, start = progress.learner, progress.run, time.monotonic() - progress.run.seconds
    logger, stretch = configure(str(out / "tensorboard"), ["tensorboard"]), recipe.steps / recipe.checks
    model, sizes = learner.policy, (recipe.envs, recipe.epochs, recipe.minibatches, recipe.gae_lambda)
    entries = recipe.model_dump(include=set(learner.trainer.recipe_entries))
    try:
        while run.steps < recipe.steps:
            this = Round(game, run.steps / recipe.steps, np.random.default_rng([run.seed, run.steps]), *sizes, entries)
            model.optimizer.param_groups[0]["lr"] = recipe.learning_rate * (1 - this.done)
            decisions, loss = learner.trainer.learn(model, model.optimizer, learner.training_options, this)
            logger.record("train/loss", loss)
            before, run.steps = run.steps, run.steps + decisions
            if not run.curve or run.steps >= recipe.steps or run.steps // stretch > before // stretch:
                score = _check(matchup, recipe, progress)
                logger.record(f"selection/{game.metric}", score)
                advance(0, f"{game.metric} {score:.4g}")
            logger.dump(run.steps)
            run.seconds = round(time.monotonic() - start, 2)
            progress.save(out)
            advance(decisions)
    except KeyboardInterrupt:
        print("Stopped. Every finished round is saved: go on with --resume.", file=sys.stderr)
        raise
    finally:
        logger.close()


def _check(matchup: Matchup, recipe: Recipe, progress: Progress) -> float:
    run, learner, weights = progress.run, progress.learner, weights_of(progress.learner.policy)
    arrays = {name: tensor.numpy() for name, tensor in weights.items()}
    seat = learner.trainer.seat(matchup.game, "learner", arrays, learner.options)
    by_deal = play_deals(
        matchup.game, seat, matchup.against, deals=recipe.check_deals, seed=run.seed, first_deal=DealRange.SELECTION
    )
    score = float(by_deal.mean())
    rivals = run.curve[1:] if recipe.imitate else run.curve  # the first check is of little more than the teacher
    if all(score >= earlier for _, earlier in rivals):
        progress.kept, run.chosen_step = weights, run.steps
    run.curve.append((run.steps, score))
    return score
