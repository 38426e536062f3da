"""Slices of work that suit any game, and the peers that several games are measured against."""

import itertools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np

import hagglegym
from benchmarks.measure import Work


def random_legal(rng: np.random.Generator, masks: np.ndarray) -> np.ndarray:
    return (rng.random(masks.shape, np.float32) + masks).argmax(axis=-1)


def rware_steps() -> Work:
    """Joint steps of RWARE's `tiny-4ag`, without wrappers and with the actions drawn beforehand."""
    env = gymnasium.make("rware:rware-tiny-4ag-v2").unwrapped
    env.reset(seed=0)
    actions = [env.action_space.sample() for _ in range(200)]

    def work() -> int:
        for action in actions:
            if env.step(action)[2]:
                env.reset()
        return len(actions)

    return work


def one_seat_steps(
    env_id: str, num_envs: int = 256, choose: Callable[..., np.ndarray] = random_legal, **options: Any
) -> Work:
    """Steps of the Gymnasium vector environment. Choosing a random legal action is timed with them."""
    env, rng = gymnasium.make_vec(env_id, num_envs, **options), np.random.default_rng(0)
    info = env.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        info = env.step(choose(rng, info["action_mask"]))[-1]
        return np.count_nonzero(info["elapsed"])  # a step that only restarts a table does not count

    return work


def mixed_decisions(game: str, choose: Callable[..., np.ndarray], num_envs: int = 256, **options: Any) -> Work:
    """Decisions of several learners among bots. Choosing random legal actions is timed with them."""
    env, rng = hagglegym.batch(game, num_envs, **options), np.random.default_rng(0)
    masks, acting = env.reset(seed=0)[1], env.acting

    def work() -> int:
        nonlocal masks, acting
        actions = choose(rng, masks[acting])
        step = env.step(actions)
        masks, acting = step.action_mask, step.acting
        return len(actions)

    return work


def parallel_episodes(game: str, episodes: int = 20, **settings: Any) -> Work:
    """Joint steps of one Parallel environment, resets included, replaying random legal play."""
    env, rng = hagglegym.parallel_env(game, **settings), np.random.default_rng(0)
    recordings = []
    for episode in range(episodes):
        observations, _ = env.reset(seed=None if episode else 0)
        recordings.append([])
        while env.agents:
            recordings[-1].append({a: int(random_legal(rng, view["action_mask"])) for a, view in observations.items()})
            observations = env.step(recordings[-1][-1])[0]
    upcoming = itertools.cycle(enumerate(recordings))

    def work() -> int:
        episode, recording = next(upcoming)
        env.reset(seed=None if episode else 0)
        for actions in recording:
            env.step(actions)
        return len(recording)

    return work
