"""One training run, from an empty folder to a measured policy."""

import time
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor

from hagglegym.baselines.learned import seat_network, weights_of
from hagglegym.baselines.matchup import Matchup
from hagglegym.baselines.networks import Network
from hagglegym.baselines.resolve import load_run
from hagglegym.baselines.run_folder import MANIFEST, WEIGHTS, Run, write_atomically
from hagglegym.envs.adapters.sb3 import SeatVecEnv
from hagglegym.envs.errors import UsageError, whole_number
from hagglegym.envs.policy import Policy
from hagglegym.envs.tables import MAX_TABLES
from hagglegym.evaluate.compare import compare
from hagglegym.evaluate.deals import DealRange, play_deals
from hagglegym.evaluate.progress import progress_bar
from hagglegym.evaluate.results import Evaluation
from hagglegym.evaluate.saving import require_unused
from hagglegym.evaluate.workers import worker_count
from hagglegym.train.curve import draw_curve
from hagglegym.train.learner import make_learner, torch_tuned
from hagglegym.train.recipe import Recipe

MAX_TRAINING_SEED = 2**32 - 1  # NumPy's global generator, which Stable-Baselines3 seeds, takes no more
LIBRARIES = ("hagglegym", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


def train(
    matchup: Matchup,
    recipe: Recipe,
    rivals: Sequence[Policy],
    out: Path,
    *,
    seed: int = 0,
    device: str = "cpu",
    workers: int | None = None,
) -> Evaluation:
    """Train into the folder `out`, and compare the result with `rivals` on fresh deals."""
    started = time.monotonic()
    seed = whole_number("seed", seed, 0, MAX_TRAINING_SEED)
    workers = worker_count(workers)
    require_unused(out)
    game = matchup.game
    network = Network().updated(recipe.network, "network")
    training_game = type(game)(**{**dict(game.settings), **recipe.game_settings})
    env = SeatVecEnv(training_game, matchup.against, num_envs=recipe.envs)
    learner = make_learner(VecMonitor(env), recipe, network, seed, device)
    env.seed(seed * MAX_TABLES)  # table i plays seed + i, so neighbouring seeds would share their games
    run = Run(
        game=game.name,
        game_version=game.version,
        settings=game.settings.model_dump(),
        against=[opponent.name for opponent in matchup.against],
        seed=seed,
        recipe=recipe.model_dump(),
        network=network.model_dump(),
        observation=list(game.features.names),
        actions=list(game.actions),
        versions={library: version(library) for library in LIBRARIES},
    )
    _claim(out, run)
    learner.set_logger(configure(str(out / "tensorboard"), ["tensorboard"]))
    try:
        with torch_tuned(recipe.threads), progress_bar("Training", recipe.steps, keep=True) as advance:
            learner.learn(recipe.steps, callback=KeepBest(matchup, recipe, run, out, advance, started))
    finally:
        learner.logger.close()
    trained = load_run(game, out, str(out), {})
    evaluation = compare(
        matchup, [trained, *rivals], deals=recipe.final_deals, seed=seed, workers=workers, rank_rivals=True
    )
    write_atomically(out / "evaluation.json", evaluation.to_json().encode())
    draw_curve(run, evaluation, out / "learning_curve.png")
    return evaluation


def _claim(out: Path, run: Run) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
        (out / MANIFEST).touch(exist_ok=False)  # of two runs that start together, one fails here
    except OSError as error:
        raise UsageError(f"Can't start a run in {out}: {error.strerror}.") from None
    run.write(out)


class KeepBest(BaseCallback):
    """Measures the policy now and then on the selection deals, and stores the best so far."""

    def __init__(
        self,
        matchup: Matchup,
        recipe: Recipe,
        run: Run,
        out: Path,
        advance: Callable[..., None],
        started: float,
    ) -> None:
        super().__init__()
        self._matchup, self._recipe, self._run, self._out = matchup, recipe, run, out
        self._advance, self._started = advance, started

    def _on_step(self) -> bool:
        self._advance(self._recipe.envs)
        return True

    def _on_rollout_start(self) -> None:
        if self.num_timesteps >= len(self._run.curve) * self._recipe.steps / self._recipe.checks:
            self._check()

    def _on_training_end(self) -> None:
        self._check()

    def _check(self) -> None:
        run, game = self._run, self._matchup.game
        tally = play_deals(
            game,
            seat_network("learner", self.model.policy),  # type: ignore[arg-type]
            self._matchup.against,
            deals=self._recipe.check_deals,
            seed=run.seed,
            first_deal=DealRange.SELECTION,
        )
        score = float(tally.by_deal.mean())
        if all(score >= earlier for _, earlier in run.curve):
            write_atomically(self._out / WEIGHTS, weights_of(self.model.policy))
            run.chosen_step = self.num_timesteps
        run.curve.append((self.num_timesteps, score))
        run.steps, run.seconds = self.num_timesteps, round(time.monotonic() - self._started, 1)
        run.write(self._out)
        self.logger.record(f"selection/{game.metric}", score)
        self.logger.dump(self.num_timesteps)
        self._advance(0, f"{game.metric} {score:.4g}")
