import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

import hagglegym
from benchmarks.measure import Figure, Work, ratio, start_times
from benchmarks.workloads import one_seat_steps, random_legal, rware_steps

TABLES, STRETCH = 64, 50
PLAY = """
import gymnasium, hagglegym
env = gymnasium.make_vec("hagglegym/Farm-v0", 8)
env.reset(seed=0)
env.step(env.action_space.sample())
"""


def batched_decisions(**settings: Any) -> Work:
    """Choices made in `hagglegym.batch`, which observes every seat at every step, busy or not.

    It replays a season of random legal play, since the peer's actions are drawn beforehand too. A seat that is busy,
    or has a single legal move, counts for nothing.
    """
    env, rng = hagglegym.batch("farm", TABLES, **settings), np.random.default_rng(0)
    masks, recording, ended = env.reset(seed=0)[1], [], np.zeros(TABLES, bool)
    while not ended.all():
        actions = random_legal(rng, masks)
        recording.append((actions.astype(np.int8), np.count_nonzero(masks.sum(axis=-1) > 1)))
        step = env.step(actions)
        masks, ended = step.action_mask, ended | step.terminated
    starts = itertools.cycle(range(0, len(recording), STRETCH))

    def work() -> int:
        if (start := next(starts)) == 0:
            env.reset(seed=0)
        stretch = recording[start : start + STRETCH]
        for actions, _ in stretch:
            env.step(actions)
        return sum(decisions for _, decisions in stretch)

    return work


def figures() -> Iterator[Figure]:
    usual = batched_decisions()
    yield ratio("batched decisions, all seats / RWARE", usual, rware_steps(), 200)
    growth = ratio("time a decision, size 10 / size 1", usual, batched_decisions(size=10), None)
    yield Figure(growth.name, growth.value, "x", at_most=10, detail=growth.detail)
    yield ratio("one seat's steps among planners / RWARE", one_seat_steps("hagglegym/Farm-v0"), rware_steps(), None)
    first, later = start_times(PLAY)
    yield Figure("first start, compiling", first, "s", at_most=30)
    yield Figure("later start", later, "s", at_most=2)
