"""Weights, changing opponents, settings drawn for each episode, and what `info` says of them."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import hagglegym
from hagglegym import UsageError

DILEMMA, SHARE = "hagglegym/Dilemma-v0", 0
PAYS_A_SHARER = {"always_share": 3, "always_snatch": 0}


def test_weights_set_how_often_each_opponent_sits_down():
    env = hagglegym.batch("auction", 4000, against={"shader": 3, "wary": 1, "truthful": 0})
    names = env.step(env.reset(seed=0)[1].argmax(axis=-1)).info["opponents"]
    assert set(names.ravel()) == {"shader", "wary"} and (names == "shader").mean() == pytest.approx(0.75, abs=0.015)


def test_evaluation_heeds_weights_and_claims_no_optimum_for_them():
    weights = {"always_share": 9, "always_snatch": 1}
    evaluation = hagglegym.evaluate_policies("dilemma", "always_share", against=weights, deals=2000)
    assert evaluation.results[0].mean == pytest.approx(27, abs=0.7) and evaluation.optimum is None


@pytest.mark.parametrize("weights", [{"joss": -1}, {"joss": 0}, {"joss": float("nan")}, {"joss": 1, "x": "grudger"}])
def test_bad_weights_are_refused(weights):
    with pytest.raises(UsageError, match="weight"):
        hagglegym.batch("dilemma", against=weights)


def test_a_new_mix_waits_for_the_games_in_play_and_info_names_who_played():
    env = hagglegym.vec_env("dilemma", 16, against="always_share", vary={"rounds": (2, 6)})
    env.seed(0), env.reset()
    expected, next_up = ["always_share"] * 16, "always_share"
    for number in range(60):
        if number % 3 == 0:
            next_up = list(PAYS_A_SHARER)[number % 2]
            env.env_method("set_opponents", [next_up])
        _, rewards, dones, infos = env.step(np.full(16, SHARE))
        assert [info["opponents"][0] for info in infos] == expected
        assert rewards.tolist() == [PAYS_A_SHARER[name] for name in expected]
        assert [info.get("statistics") for info in infos] == [{"cooperation": 1.0} if done else None for done in dones]
        expected = [next_up if done else name for name, done in zip(expected, dones, strict=True)]
    assert len(env.tables.lineup) <= 1 + 4 * 5, "opponents that nobody plays any more are let go"


def test_a_failed_change_of_opponents_changes_nothing():
    env = gymnasium.make(DILEMMA, against="always_share").unwrapped
    with pytest.raises(UsageError, match="nobody"):
        env.set_opponents("nobody")
    assert env.reset()[1]["opponents"].tolist() == ["always_share"]


def test_each_episode_is_the_game_of_its_drawn_settings(tmp_path):
    """`late_tit_for_tat` must be told each episode's own length."""
    vary = {"rounds": range(2, 9), "noise": (0.0, 0.3), "snatcher": [4, 5.5]}
    env, lengths = gymnasium.make(DILEMMA, against="late_tit_for_tat", vary=vary, render_mode="ansi"), set()
    hagglegym.record(env, tmp_path)
    for seed in range(25):
        observation, info = env.reset(seed=seed)
        twin = gymnasium.make(DILEMMA, against="late_tit_for_tat", render_mode="ansi", **info["settings"])
        assert np.array_equal(twin.reset(seed=seed)[0], observation)
        for _ in range(info["settings"]["rounds"]):
            step = env.step(SHARE)
            assert data_equivalence(step[:4], twin.step(SHARE)[:4])
        assert step[2] and env.render() == twin.render()
        replay = hagglegym.load_replay(tmp_path / f"dilemma-{seed:04}.json").to_dict()
        assert replay["settings"].items() >= info["settings"].items()
        lengths.add(info["settings"]["rounds"])
    assert len(lengths) > 5


def test_all_seats_draw_settings_too():
    env = hagglegym.batch("dilemma", 300, vary={"rounds": [1, 3], "both_share": [3, 4]})
    env.reset(seed=0)
    for _ in range(2):
        step = env.step(np.full((300, 2), SHARE))
        drawn = step.info["settings"]
        assert np.array_equal(step.reward[:, 0], drawn["both_share"]) and len(set(drawn["both_share"])) == 2
        assert np.array_equal(step.terminated, drawn["rounds"] == 1)
        assert step.info["statistics"]["cooperation"].tolist() == [[1, 1]] * step.terminated.sum()


def test_the_native_vector_gives_the_infos_of_separate_environments():
    options = {"vary": {"rounds": (1, 4)}, "teacher": "gradual", "against": {"joss": 1, "random": 2}}
    native, separate = (gymnasium.make_vec(DILEMMA, 4, mode, **options) for mode in ("vector_entry_point", "sync"))
    got, expected = native.reset(seed=0), separate.reset(seed=0)
    for _ in range(30):
        assert data_equivalence(got[-1], expected[-1], exact=True)
        got, expected = (env.step(got[-1]["teacher_action"]) for env in (native, separate))


@pytest.mark.parametrize(
    "game, vary, cause",
    [
        ("dilemma", {"history": (1, 3)}, "changes the spaces"),
        ("auction", {"players": [3, 4]}, "number of seats"),
        ("dilemma", {"rounds": 5}, "give a list"),
        ("dilemma", {"rounds": []}, "give a list"),
        ("dilemma", {"rounds": (5, 2)}, "low number and a high one"),
        ("dilemma", {"noise": (0, 2)}, "noise=2"),
        ("dilemma", {"round": [1]}, "Did you mean 'rounds'"),
    ],
)
def test_what_cannot_vary_is_refused(game, vary, cause):
    with pytest.raises(UsageError, match=cause):
        hagglegym.batch(game, vary=vary)


@pytest.mark.parametrize("options", [{"rounds": 3}, {"against": "joss"}])
def test_reset_refuses_options_that_it_would_not_honour(options):
    sb3 = hagglegym.vec_env("dilemma")
    resets = [lambda options: (sb3.set_options(options), sb3.reset())]
    resets += [make("dilemma").reset for make in (hagglegym.env, hagglegym.parallel_env, hagglegym.batch)]
    resets += [make(DILEMMA).reset for make in (gymnasium.make, gymnasium.make_vec)]
    for reset in resets:
        with pytest.raises(UsageError, match="set_opponents"):
            reset(options=options)
        reset(options={"unrelated": 1})
