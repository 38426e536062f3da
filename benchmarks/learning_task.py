"""What both peers are given: the market's tables with masks in the observation, and a clock that checks the gain."""

import argparse
import json
import os
import time
from collections.abc import Callable

import numpy as np
from gymnasium import spaces

import hagglegym
from hagglegym.envs.core.records import Array

GAIN, DEALS = 45, 100
FRESH = 1000  # added to a run's seed for the deals that measure it
SEED_STRIDE = 100_000  # table i plays seed s + i, so this keeps runs apart from each other and from those deals
MASKED = -1e8

Greedy = Callable[[Array], Array]  # from observations with their masks to actions


def with_masks(observations: Array, masks: Array) -> Array:
    """Neither peer knows of masks, so they travel at the end of the observation and the network applies them."""
    return np.concatenate([observations, masks], axis=-1, dtype=np.float32)


class Market:
    """One learner at each table of the default scenario, through `batch`, the fastest public interface."""

    def __init__(self, tables: int, seed: int, reward_scale: float) -> None:
        self.batch = hagglegym.batch("market", tables, learners=1, accrual=True)
        self.tables, self._seed, self._reward_scale = tables, SEED_STRIDE * (seed + 1), reward_scale
        self.action_space = self.batch.single_action_space
        self.features, self.actions = self.batch.game.features.size, int(self.action_space.n)
        self.observation_space = spaces.Box(-10, 10, (self.features + self.actions,), np.float32)

    def reset(self) -> Array:
        return with_masks(*self.batch.reset(self._seed))[:, 0]

    def step(self, actions: Array) -> tuple[Array, Array, Array]:
        """Observations, rewards and which shifts ended. None is ever cut off, and the next begins at once."""
        step = self.batch.step(actions[:, None])
        rewards = (step.reward[:, 0] * self._reward_scale).astype(np.float32)
        return with_masks(step.observation, step.action_mask)[:, 0], rewards, step.terminated


class Checks:
    """Prints the gain whenever the training time has grown by a fifth, as for our own learner. That time is free."""

    def __init__(self, seed: int, seconds: float) -> None:
        self._seed, self._limit, self._due = seed, seconds, 0.2
        self._cpu_began, self._wall_began = time.process_time(), time.perf_counter()

    def go_on(self, steps: int, greedy: Greedy) -> bool:
        cpu, wall = time.process_time() - self._cpu_began, time.perf_counter() - self._wall_began
        if cpu < min(self._due, self._limit):
            return True
        gain = self._gain(greedy)
        print(json.dumps({"cpu": cpu, "wall": wall, "steps": steps, "gain": gain}), flush=True)
        self._due = 1.2 * cpu
        self._cpu_began, self._wall_began = time.process_time() - cpu, time.perf_counter() - wall
        return gain < GAIN and cpu < self._limit

    def _gain(self, greedy: Greedy) -> float:
        def peer(view: hagglegym.View) -> Array:
            return greedy(with_masks(view.observation, view.action_mask))

        seed = FRESH + self._seed
        result = hagglegym.evaluate_policies("market", [peer, "sniper"], deals=DEALS, seed=seed, workers=1)
        return float(result.differences[0].mean)


def main(train: Callable[[int, float], None]) -> None:
    parser = argparse.ArgumentParser(description=f"Train until a gain of +{GAIN}, and print each check as JSON.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=40, help="the limit on processor time in training")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):  # XLA starts a thread for each core that it may use
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    train(arguments.seed, arguments.seconds)
