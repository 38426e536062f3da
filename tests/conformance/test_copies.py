"""Copies of an environment are independent of it and of each other."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

import hagglegym
from tests.helpers import random_legal


def later_deals(env):
    return b"".join(env.reset()[0]["player_0"]["observation"].tobytes() for _ in range(6))


def series_of_copies(seed, clone):
    env = hagglegym.parallel_env("auction")
    env.reset(seed=seed)
    return [later_deals(twin) for twin in [*(clone(env) for _ in range(8)), env]]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(copy.deepcopy(env)))])
def test_copies_move_on_to_different_deals_that_repeat_with_the_seed(clone):
    assert len(set(series_of_copies(None, clone))) == 9
    *copies, original = seeded = series_of_copies(1, clone)
    assert len(set(copies)) == 8 and copies[0] == original and seeded == series_of_copies(1, clone)
    assert not set(seeded) & set(series_of_copies(2, clone))


def test_every_copy_finishes_the_game_alike_and_obeys_a_seed(env_id):
    def finish(env):
        seen, over = [], False
        while not over:
            observation, reward, *ends, _ = env.step(env.unwrapped.action_masks().argmax())
            seen, over = [*seen, observation.tobytes(), reward], any(ends)
        return seen, env.reset(seed=5)[0].tobytes(), env.reset()[0].tobytes()

    env = gymnasium.make(env_id, against="random", max_cycles=40)
    env.reset()
    first, second = copy.deepcopy(env), copy.deepcopy(env)
    assert finish(first) == finish(second) == finish(env)


@pytest.mark.parametrize("memory", [bytes, bytearray], ids=["read-only", "shared"])
@pytest.mark.parametrize("table", [{}, {"against": "random", "teacher": "random"}], ids=["all seats", "among bots"])
def test_copies_on_buffers_that_are_not_their_own_share_nothing(game, table, memory):
    def play(env):
        rng, masks, seen = np.random.default_rng(0), env.tables.observe()[1], []
        for _ in range(12):
            step = env.step(random_legal(rng, masks).reshape(2, -1))
            masks = step.action_mask
            seen += [step.observation.tobytes(), step.reward.tobytes(), step.final_observation.tobytes()]
        return seen

    env, buffers = hagglegym.batch(game, 2, max_cycles=5, **table), []
    env.reset(seed=0)
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    buffers = [memory(buffer.raw()) for buffer in buffers]
    before = list(map(bytes, buffers))
    first, second = (pickle.loads(data, buffers=buffers) for _ in range(2))
    assert play(first) == play(second) == play(env) and list(map(bytes, buffers)) == before


def test_a_vector_environment_on_read_only_buffers_restarts_and_draws():
    env, buffers = gymnasium.make_vec("hagglegym/Dilemma-v0", 2, rounds=2, render_mode="rgb_array"), []
    env.reset(seed=0)
    env.step([0, 1]), env.step([0, 1])
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    twin = pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])
    for _ in range(2):
        assert np.array_equal(twin.step([1, 1])[0], env.step([1, 1])[0])
    assert np.array_equal(twin.render(), env.render())
