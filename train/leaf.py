"""Learning a search's leaf score, in rounds: the search plays itself, and the score is fitted to what followed."""

import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import configure

from hagglegym.baselines.designs import own_design
from hagglegym.baselines.learned import weights_of
from hagglegym.baselines.matchup import Matchup
from hagglegym.envs.errors import UsageError
from hagglegym.envs.game import Game
from hagglegym.envs.policy import Policy
from hagglegym.envs.records import Array
from hagglegym.evaluate.deals import DealRange, play_deals
from hagglegym.train.checkpoint import Progress
from hagglegym.train.recipe import Recipe

REPLAYED_ROUNDS = 24
WARM_UP = 0.1  # of a run, over which the learned score takes over from the scripted one


@dataclass
class LeafLearner:
    """As much of a Stable-Baselines3 algorithm as a checkpoint needs."""

    design: Any
    options: Any
    policy: Any
    num_timesteps: int = 0

    def seat(self, game: Game[Any], share: float = 1.0) -> Policy:
        tensors = {name: tensor.numpy() for name, tensor in weights_of(self.policy).items()}
        options = self.options.model_copy(update={"blend": share * self.options.blend})
        return self.design.seat_leaf(game, "learner", tensors, options)


def make_leaf_learner(game: Game[Any], recipe: Recipe, seed: int, device: str) -> LeafLearner:
    design = own_design(game.name, "learned_leaf")
    if recipe.seats != "one" or recipe.imitate or device != "cpu":
        raise UsageError("A leaf score learns from its own games, on the CPU: it takes no teacher, seats or device.")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        model = design.make_model()
    model.optimizer = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)
    return LeafLearner(design, design.Options().updated(recipe.network, "leaf"), model)


def learn_leaf(
    matchup: Matchup, game: Game[Any], recipe: Recipe, progress: Progress, out: Path, advance: Callable[..., None]
) -> None:
    """Rounds are played in `game`, and each is saved. The matchup's opponents only measure the score."""
    learner, run, start = progress.learner, progress.run, time.monotonic() - progress.run.seconds
    recent: deque[Any] = deque(maxlen=REPLAYED_ROUNDS)
    logger, stretch = configure(str(out / "tensorboard"), ["tensorboard"]), recipe.steps / recipe.checks
    try:
        while run.steps < recipe.steps:
            rng, done = np.random.default_rng([run.seed, run.steps]), run.steps / recipe.steps
            games = learner.design.play_games(game, learner.seat(game, min(done / WARM_UP, 1)), recipe.envs, rng)
            recent.append(games)
            lessons = [games, *(recent[place] for place in rng.integers(len(recent), size=recipe.epochs - 1))]
            logger.record("train/loss", _fit(learner.policy, lessons, recipe, recipe.learning_rate * (1 - done), rng))
            before, run.steps = run.steps, run.steps + games.decisions
            if not run.curve or run.steps >= recipe.steps or run.steps // stretch > before // stretch:
                score = _check(matchup, recipe, progress)
                logger.record(f"selection/{game.metric}", score)
                advance(0, f"{game.metric} {score:.4g}")
            logger.dump(run.steps)
            run.seconds = round(time.monotonic() - start, 2)
            progress.save(out)
            advance(games.decisions)
    except KeyboardInterrupt:
        print("Stopped. Every finished round is saved: go on with --resume.", file=sys.stderr)
        raise
    finally:
        logger.close()


def _check(matchup: Matchup, recipe: Recipe, progress: Progress) -> float:
    run, seat = progress.run, progress.learner.seat(matchup.game)
    tally = play_deals(
        matchup.game, seat, matchup.against, deals=recipe.check_deals, seed=run.seed, first_deal=DealRange.SELECTION
    )
    score = float(tally.by_deal.mean())
    if all(score >= earlier for _, earlier in run.curve):
        progress.kept, run.chosen_step = weights_of(progress.learner.policy), run.steps
    run.curve.append((run.steps, score))
    return score


def _fit(model: Any, lessons: Sequence[Any], recipe: Recipe, rate: float, rng: np.random.Generator) -> float:
    """One pass over these rounds' positions. Gives the mean loss."""
    inputs = torch.from_numpy(np.concatenate([games.inputs for games in lessons]))
    with torch.no_grad():
        chances = torch.cat([model(block).sigmoid() for block in inputs.split(1024)]).numpy()
    lengths, wins = (np.concatenate([getattr(games, name) for games in lessons]) for name in ("lengths", "wins"))
    targets = torch.from_numpy(lambda_returns(chances, lengths, wins, recipe.gae_lambda))
    model.optimizer.param_groups[0]["lr"] = rate
    losses = []
    for rows in torch.from_numpy(rng.permutation(len(inputs))).chunk(recipe.epochs * recipe.minibatches):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(inputs.index_select(0, rows)), targets[rows])
        model.optimizer.zero_grad()
        loss.backward()
        model.optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def lambda_returns(chances: Array, lengths: Array, wins: Array, decay: float) -> Array:
    """TD(λ) targets, as `[position, seat]`. One seat wins, so the seats' chances are first made to add up to 1."""
    chances = chances / chances.sum(axis=1, keepdims=True)
    targets, ends = np.empty_like(chances), lengths.cumsum()
    targets[ends - 1] = wins
    for back in range(1, lengths.max()):
        later = ends[lengths > back] - back
        targets[later - 1] = (1 - decay) * chances[later] + decay * targets[later]
    return targets
