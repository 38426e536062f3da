"""With `flat_info=True`, every interface's `info` holds the same numbers as without, under keys that never change."""

import gymnasium
import numpy as np
import pytest

import hagglegym

OPTIONS = {"against": "random", "teacher": "random", "max_cycles": 3}
STEPS = 8


def single(game, env_id, **options):
    env = gymnasium.make(env_id, **options)
    yield env.reset(seed=0)[1]
    for _ in range(STEPS):
        *_, terminated, truncated, info = env.step(0)
        yield info
        if terminated or truncated:
            yield env.reset()[1]


def vector(game, env_id, **options):
    env = gymnasium.make_vec(env_id, 2, **options)
    yield env.reset(seed=0)[1]
    for _ in range(STEPS):
        yield env.step([0, 0])[-1]


def sb3(game, env_id, **options):
    env = hagglegym.vec_env(game, 2, **options)
    env.seed(0)
    env.reset()
    for _ in range(STEPS):
        info = env.step(np.zeros(2, int))[-1][0]
        info.pop("terminal_observation", None)
        yield info


def parallel(game, env_id, **options):
    env = hagglegym.parallel_env(game, **options)
    yield from env.reset(seed=0)[1].values()
    while env.agents:
        yield from env.step(dict.fromkeys(env.agents, 0))[-1].values()


def aec(game, env_id, **options):
    env = hagglegym.env(game, **options)
    env.reset(seed=0)
    for _ in env.agent_iter():
        *_, terminated, truncated, info = env.last()
        yield info
        env.step(None if terminated or truncated else 0)


@pytest.mark.parametrize("infos", [single, vector, sb3, parallel, aec])
def test_a_flat_info_holds_the_same_numbers_in_one_layout(game, env_id, infos):
    flats = list(infos(game, env_id, flat_info=True, **OPTIONS))
    (layout,) = {frozenset((key, np.shape(v), np.asarray(v).dtype) for key, v in flat.items()) for flat in flats}
    assert all(dtype.kind in "biuf" for *_, dtype in layout)
    for flat, nested in zip(flats, infos(game, env_id, **OPTIONS), strict=True):
        for key in nested.keys() - {"opponents", "_opponents", "_statistics"}:
            if not isinstance(nested[key], dict):
                assert np.array_equal(flat[key], nested[key])
                continue
            for name, value in nested[key].items():
                assert name.startswith("_") or np.array_equal(np.nan_to_num(flat[f"{key}_{name}"]), value)


@pytest.mark.parametrize("against", [None, "joss"])
def test_a_batch_gives_each_table_its_statistics_and_its_numeric_settings(against):
    env = hagglegym.batch("dilemma", 16, against=against, vary={"rounds": [1, 2]}, flat_info=True)
    step = env.step(np.zeros(env.reset(seed=0)[1].shape[:2], int))
    assert step.info.keys() == {"settings_rounds", "statistics_cooperation"} and 0 < step.terminated.sum() < 16
    expected = np.where(step.info["settings_rounds"] == 1, 1, np.nan)[:, None].repeat(env.learners, axis=1)
    np.testing.assert_array_equal(step.info["statistics_cooperation"], expected, strict=True)


def test_a_drawn_setting_that_is_text_is_left_out():
    env = gymnasium.make_vec("hagglegym/Auction-v0", 2, vary={"format": ["first_price"]}, flat_info=True)
    assert not [key for key in env.reset(seed=0)[1] if "format" in key]


def test_reset_takes_seeds_of_64_bits_as_minaris_collector_draws_them():
    vector = gymnasium.make_vec("hagglegym/Market-v0", 2)
    single = gymnasium.make("hagglegym/Market-v0")
    assert np.array_equal(vector.reset(seed=2**64 - 1)[0], [single.reset(seed=seed)[0] for seed in (2**64 - 1, 0)])
    with pytest.raises(hagglegym.UsageError, match="seed must be"):
        single.reset(seed=2**64)
