"""Watches over the learner: measures it, keeps its best, refreshes the pool, saves, and stops on Ctrl-C."""

import contextlib
import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

from hagglegym.baselines.networks.actor import seat_network, weights_of
from hagglegym.baselines.roster import Matchup
from hagglegym.evaluate.play.deals import DealRange, play_deals
from hagglegym.train.checkpoint import Progress
from hagglegym.train.ppo.optimizer import Diverged
from hagglegym.train.ppo.sb3.model import PPO
from hagglegym.train.recipe import Recipe

SAVE_EVERY_SECONDS = 30
COLLAPSE = 0.5  # of all that a run had gained, lost by its end,
NOISE_ERRORS = 4  # if that is also more than so many standard errors


class CheckpointCallback(BaseCallback):
    def __init__(
        self,
        matchup: Matchup,
        recipe: Recipe,
        progress: Progress,
        out: Path,
        advance: Callable[..., None],
        others: Sequence[BaseCallback],
    ) -> None:
        super().__init__()
        self._matchup, self._recipe, self._progress, self._out, self._advance = matchup, recipe, progress, out, advance
        self._saved_at = time.monotonic()
        self._others, self._counted, self._unlearnt = others, progress.run.steps, False
        self._learnt = progress.run.steps  # decisions that an update has taken in
        self.interrupted = False

    @contextlib.contextmanager
    def catching_interrupt(self) -> Iterator[None]:
        """The first Ctrl-C stops between steps, where the weights are whole. A second one stops at once."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def note(*_: object) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, before)

        before = signal.signal(signal.SIGINT, note)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before)

    def _on_step(self) -> bool:
        self._advance(self.num_timesteps - self._counted)
        self._counted, self._unlearnt = self.num_timesteps, True
        return not self.interrupted

    def _on_rollout_end(self) -> None:
        self._unlearnt = False

    def _on_rollout_start(self) -> None:
        for callback in self._others:
            callback.update_locals({"curve": self._progress.run.curve})
        self._require_finite_weights()
        self._learnt = self.model.num_timesteps
        if isinstance(self.model, PPO) and self._recipe.early_steps:
            share = self._recipe.share_in_play(self._learnt)
            self.model.play_only(share)
            self.model.batch_size = self._recipe.minibatch_size(share)
        curve, stretch = self._progress.run.curve, self._recipe.steps / self._recipe.checks
        if not curve or self._learnt // stretch > curve[-1][0] // stretch:
            self._check()
        elif time.monotonic() - self._saved_at > SAVE_EVERY_SECONDS:
            self._save()

    def _on_training_end(self) -> None:
        self._require_finite_weights()
        if not self._unlearnt:  # a callback may have stopped the run in the middle of a rollout
            self._learnt = self.num_timesteps
        if self.interrupted or self._learnt == self._progress.run.curve[-1][0]:
            self._save()
        else:
            self._check()
            self._warn_of_collapse()

    def _require_finite_weights(self) -> None:
        if not all(weights.isfinite().all() for weights in self.model.policy.parameters()):
            raise Diverged

    def _warn_of_collapse(self) -> None:
        run = self._progress.run
        first, *_, last = scores = [score for _, score in run.curve]
        if run.chosen_step == self._learnt or max(scores) - last <= max(COLLAPSE * (max(scores) - first), self._noise):
            return
        warnings.warn(
            f"Training fell apart: its {self._matchup.game.metric} was {max(scores):.4g} after {run.chosen_step:,} "
            f"decisions, and ended at {last:.4g}. The run keeps the better weights. Try a lower learning_rate.",
            stacklevel=1,
        )

    def _check(self) -> None:
        progress, game = self._progress, self._matchup.game
        run, policy = progress.run, seat_network("learner", self.model.policy)
        together = self._recipe.seats in ("shared", "separate")
        against = [policy] if together else self._matchup.against
        by_deal = play_deals(
            game, policy, against, deals=self._recipe.check_deals, seed=run.seed, first_deal=DealRange.SELECTION
        )
        score, deals = float(by_deal.mean()), len(by_deal)
        self._noise = NOISE_ERRORS * by_deal.std() / math.sqrt(deals - 1) if deals > 1 else math.inf
        # Among themselves a higher score is not a better policy, so all-seat runs stand for their latest.
        if together or all(score >= earlier for _, earlier in run.curve):
            progress.kept, run.chosen_step = weights_of(self.model.policy), self._learnt
        for place, network in enumerate(progress.pool):
            if not run.curve or place == len(run.curve) % len(progress.pool):  # the first fills all, then in turn
                network.load_state_dict(self.model.policy.state_dict())
        run.curve.append((self._learnt, score))
        self._save()
        self.logger.record(f"selection/{game.metric}", score)
        self.logger.dump(self._learnt)
        self._advance(0, f"{game.metric} {score:.4g}")

    def _save(self) -> None:
        run, now = self._progress.run, time.monotonic()
        run.steps, run.seconds, self._saved_at = self._learnt, round(run.seconds + now - self._saved_at, 2), now
        self._progress.save(self._out)
