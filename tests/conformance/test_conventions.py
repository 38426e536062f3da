"""What Gymnasium and Stable-Baselines3 do for separate environments, ours do for a batch."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from stable_baselines3.common.vec_env import DummyVecEnv

import hagglegym
from tests.helpers import random_legal

DILEMMA = "hagglegym/Dilemma-v0"


def test_an_unknown_keyword_is_pythons_usual_error_too(game, env_id):
    for make, name in (gymnasium.make, env_id), (gymnasium.make_vec, env_id), (hagglegym.parallel_env, game):
        with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as caught:
            make(name, frameskip=1)
        assert isinstance(caught.value, hagglegym.UsageError)


def test_step_limits_lists_of_frames_and_partial_seeds_are_as_in_a_sync_vector(env_id):
    options = {"max_episode_steps": 3, "render_mode": "ansi_list", "illegal": "raise"}
    ours, theirs = (gymnasium.make_vec(env_id, 2, mode, **options) for mode in (None, "sync"))
    rng = np.random.default_rng(0)
    for seed in 7, [1, None]:
        (observations, info), (expected, _) = ours.reset(seed=seed), theirs.reset(seed=seed)
        assert np.array_equal(observations, expected)
        for step in range(9):
            actions = random_legal(rng, info["action_mask"])
            (*got, info), (*expected, reference) = ours.step(actions), theirs.step(actions)
            assert data_equivalence(got, expected) and ("statistics" in info) == ("statistics" in reference)
            assert step % 3 or ours.render() == theirs.render()


def test_a_first_reset_may_leave_a_seed_out():
    env, single = gymnasium.make_vec("hagglegym/Market-v0", 2), gymnasium.make("hagglegym/Market-v0")
    assert np.array_equal(env.reset(seed=[None, 4])[0][1], single.reset(seed=4)[0])


def test_pictures_come_as_lists():
    single = gymnasium.make(DILEMMA, render_mode="rgb_array_list")
    vector = gymnasium.make_vec(DILEMMA, render_mode="rgb_array_list")
    single.reset(seed=0), vector.reset(seed=0), single.step(1), vector.step([1])
    frames = single.render()
    assert len(frames) == 2 and np.array_equal(vector.render(), [frames]) and vector.render() == ([],)


def test_frames_go_at_the_pace_of_the_games_films(game, env_id):
    envs = gymnasium.make(env_id), gymnasium.make_vec(env_id), hagglegym.env(game), hagglegym.vec_env(game)
    assert {env.metadata["render_fps"] for env in envs} == {envs[-1].game.picture.pace}


def test_reset_infos_are_those_of_each_tables_latest_game(game, env_id):
    ours = hagglegym.vec_env(game, 2, max_cycles=3)
    theirs = DummyVecEnv([lambda: gymnasium.make(env_id, max_cycles=3)] * 2)
    for env in ours, theirs:
        env.seed(0), env.reset()
    for _ in range(8):
        for info, reference in zip(ours.reset_infos, theirs.reset_infos, strict=True):
            assert all(np.array_equal(info[key], reference[key]) for key in ("action_mask", "seat", "opponents"))
        ours.step(np.zeros(2, int)), theirs.step(np.zeros(2, int))


def test_without_autoreset_a_finished_table_waits_for_its_reset():
    env = gymnasium.make_vec(DILEMMA, 2, rounds=1, autoreset_mode=gymnasium.vector.AutoresetMode.DISABLED)
    env.reset(seed=0), env.step([0, 0])
    with pytest.raises(hagglegym.UsageError, match="call reset"):
        env.step([0, 0])
    env.reset(options={"reset_mask": np.ones(2, bool)})
    assert env.step([0, 0])[2].all()
