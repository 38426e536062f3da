"""Slips in Python calls are refused, and never read as something else."""

import io

import gymnasium
import numpy as np
import pytest

import hagglegym
from hagglegym.baselines.kit import Roster
from hagglegym.envs.kit import read_toml


def started(env):
    env.reset(seed=0)
    return env


def played_out(env):
    for agent in started(env).agent_iter():
        env.step(None if env.terminations[agent] else 0)
    return env


def vector():
    return gymnasium.make_vec("hagglegym/Dilemma-v0", 3)


MISTAKES = [
    (lambda: hagglegym.env("dilemma").last(), "Call reset"),
    (lambda: hagglegym.env("dilemma").agent_iter(), "Call reset"),
    (lambda: played_out(hagglegym.env("dilemma")).last(), "episode is over"),
    (lambda: hagglegym.env("dilemma").action_space("player_7"), "Unknown agent"),
    (lambda: started(hagglegym.parallel_env("dilemma")).step([0, 1]), "actions must be a dict"),
    (lambda: hagglegym.env("dilemma").game.features.named(np.zeros(40)), "20 numbers each"),
    (lambda: hagglegym.env("dilemma").game.features.named({"observation": np.zeros(20)}), "not a dict"),
    (lambda: vector().reset(seed=[1, 2]), "seed must be"),
    (lambda: started(vector()).reset(options={"reset_mask": [0, 2]}), "3 booleans"),
    (lambda: hagglegym.vec_env("dilemma").set_attr("noise", 0.5), "would change nothing"),
    (lambda: hagglegym.vec_env("dilemma", skip_forced="false"), "skip_forced must be True or False"),
    (lambda: hagglegym.evaluate_policies("dilemma", "joss", team="false"), "team must be True or False"),
    (lambda: hagglegym.watch("dilemma").save("game.json", overwrite="no"), "overwrite must be True or False"),
    (lambda: hagglegym.train_policy("dilemma", "run", resume="no"), "resume must be True or False"),
    (lambda: hagglegym.train_policy("dilemma", "run", recipe="envs=4"), "recipe must be a dict"),
    (lambda: hagglegym.tournament("dilemma", settings="rounds=50"), "settings must be a dict"),
    (lambda: hagglegym.evolve("dilemma", "grudger,joss", shares="81"), "2 entrants but 1 shares"),
    (lambda: hagglegym.evolve("dilemma", "grudger,joss", shares=5), "2 entrants but 1 shares"),
]


@pytest.mark.parametrize("call, message", MISTAKES, ids=[message for _, message in MISTAKES])
def test_it_is_refused_with_its_cause(call, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hagglegym.UsageError, match=message):
        call()
    assert not any(tmp_path.iterdir())


PATHS = {
    "train": lambda path: hagglegym.train_policy("dilemma", path),
    "load_policy": hagglegym.load_policy,
    "load_replay": hagglegym.load_replay,
    "load_dataset": hagglegym.load_dataset,
    "record": lambda path: hagglegym.record(hagglegym.env("dilemma"), path),
    "play": lambda path: hagglegym.play("dilemma", out=path, browser=False),
    "tournament": lambda path: hagglegym.tournament("dilemma", out=path),
    "evolve": lambda path: hagglegym.evolve("dilemma", out=path),
    "compare": lambda path: hagglegym.compare_settings("dilemma", "joss", [{}, {"noise": 0.1}], out=path),
    "register_game": lambda path: hagglegym.register_game("other", "other:Game", recipe=path),
    "a result": lambda path: hagglegym.evaluate_policies("dilemma", "joss", deals=2).save(path),
    "a game": lambda path: hagglegym.watch("dilemma", "joss").save(path),
    "a dataset": lambda path: hagglegym.collect("dilemma", "joss", deals=1).save(path),
    "read_toml": read_toml,
    "a roster": lambda path: Roster(trained=path),
    "a transcript beside out": lambda path: hagglegym.evaluate_policies("dilemma", "joss", out="a", transcript=path),
} | {
    name: lambda path, name=name: hagglegym.evaluate_policies("dilemma", "joss", **{name: path})
    for name in ("out", "report", "csv", "replays", "transcript")
}


@pytest.mark.parametrize("function", PATHS)
def test_what_is_no_path_is_refused_wherever_one_is_taken(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for bad in True, False, 3, b"run", "", "a\0b.json", "x" * 5000, {"a": "b"}, io.StringIO():
        with pytest.raises(hagglegym.UsageError, match=r"must be a path|can't be '"):
            PATHS[function](bad)
    assert not any(tmp_path.iterdir())


def test_a_key_below_its_table_is_told_where_to_go(tmp_path):
    (tmp_path / "mine.toml").write_text('[after]\nCC = 1\nCD = 0\nDC = 1\nDD = 0\nopening = ["share"]\n')
    with pytest.raises(hagglegym.UsageError, match="Put it above the first"):
        hagglegym.exploit("dilemma", tmp_path / "mine.toml")
