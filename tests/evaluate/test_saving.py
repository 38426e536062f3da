"""What is saved is what was scored, and a failed save loses nothing."""

import errno
import json
from pathlib import Path

import numpy as np
import pytest

import hagglegym
from hagglegym import catalogue
from hagglegym.envs.viewing.replay.file import Replay
from hagglegym.envs.viewing.replay.playback import play_back
from hagglegym.evaluate.play import deals
from tests.evaluate.test_games import SHORT


@pytest.mark.parametrize("game", [game["name"] for game in hagglegym.list_games()])
def test_replays_are_the_scored_games_of_a_policy_that_never_repeats_itself(game, tmp_path, monkeypatch):
    monkeypatch.setattr(deals, "GAMES_PER_CHUNK", 8)

    def evaluate(**keywords):
        rng = np.random.default_rng(0)

        def fickle(view):
            return rng.integers(view.action_mask.shape[1], size=len(view.seat))  # masked ones too

        table = {"against": "random", "settings": SHORT.get(game), "deals": 3, "workers": 1}
        return hagglegym.evaluate_policies(game, [fickle], **table, **keywords)

    evaluation = evaluate(replays=tmp_path, replay_deals=2)
    assert evaluation.results == evaluate().results
    rows = evaluation.games()
    assert [row["replay"] for row in rows if row["deal"] < 2] == sorted(path.name for path in tmp_path.iterdir())
    assert not any(row["replay"] for row in rows if row["deal"] == 2)
    chosen = catalogue.make_game(game, SHORT.get(game, {}))
    for row in filter(lambda row: row["replay"], rows):
        replay, seat = Replay.read(tmp_path / row["replay"]), row["seat"]
        states = np.array([list(play_back(chosen, replay))[-1].after])
        assert chosen.scores(states, np.array([replay.returns]))[0, seat] == pytest.approx(row[chosen.metric])
        for name, figures in chosen.statistics(states).items():
            assert figures[0, seat] == pytest.approx(np.nan if row[name] is None else row[name], nan_ok=True)
        assert (replay.policies[seat], replay.deal) == ("fickle", deals.DealRange.FINAL + row["deal"])


@pytest.mark.parametrize(
    "command",
    [
        "tournament dilemma joss grudger --repetitions 2 --out saved",
        "evolve dilemma joss grudger --repetitions 2 --out saved",
        "evaluate dilemma joss --deals 2 --out saved",
        "evaluate dilemma joss --deals 2 --replays saved",
        "evaluate dilemma joss --deals 2 --report saved",
        "evaluate dilemma joss --deals 2 --csv saved",
    ],
)
def test_a_full_disk_prints_the_result_and_blocks_no_retry(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    opened = Path.open

    def full(path, mode="r", *arguments, **keywords):
        file = opened(path, mode, *arguments, **keywords)
        if "w" in mode and path.resolve().is_relative_to(tmp_path):
            file.close()
            raise OSError(errno.ENOSPC, "No space left on device")
        return file

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        code, out, error = cli(*command.split(), "--json")
    assert code == 2 and "No space left" in error and not [path for path in tmp_path.rglob("*") if path.is_file()]
    code, again, _ = cli(*command.split(), "--json")
    assert not code and json.loads(out) == json.loads(again)


@pytest.mark.parametrize(
    "command",
    [
        "tournament market --repetitions 10000000 --out file/x",
        "evolve dilemma --repetitions 10000000 --out file/x",
        "evaluate market sniper --deals 10000000 --out file/x",
        "evaluate market sniper --deals 10000000 --replays file/x",
        "evaluate market sniper --deals 10000000 --csv a --report a/b",
    ],
)
def test_paths_are_checked_before_play(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    code, out, error = cli(*command.split())
    assert (code, out) == (2, "") and ("not a folder" in error or "of their own" in error)
