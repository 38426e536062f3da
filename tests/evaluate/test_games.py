"""An evaluation's rows are the games that it scored."""

import copy
import csv
import dataclasses
import errno
import io
import json
import pickle
import tempfile
import tracemalloc
from unittest.mock import Mock

import numpy as np
import pytest

import hagglegym
from hagglegym import UsageError
from hagglegym.evaluate.play import records

SHORT = {"market": {"ticks": 40}, "trading": {"turns": 8}, "farm": {"seconds": 30}}


def mean(rows, column):
    return np.mean([row[column] for row in rows if row[column] is not None])


@pytest.mark.parametrize("game", [game["name"] for game in hagglegym.list_games()])
def test_rows_agree_with_the_report_for_a_policy_that_never_repeats_itself(game):
    rng = np.random.default_rng(0)

    def fickle(view):
        return (rng.random(view.action_mask.shape) * view.action_mask).argmax(axis=1)

    keywords = {"against": "random", "deals": 3, "settings": SHORT.get(game), "workers": 1}
    evaluation = hagglegym.evaluate_policies(game, [fickle, "random"], **keywords)
    for result in evaluation.results:
        rows, seats = [row for row in evaluation.games() if row["policy"] == result.policy], range(len(result.by_seat))
        assert [(row["deal"], row["seat"]) for row in rows] == [(deal, seat) for deal in range(3) for seat in seats]
        assert [mean(rows[seat :: len(seats)], evaluation.metric) for seat in seats] == pytest.approx(result.by_seat)
        assert {name: mean(rows, name) for name in result.statistics} == pytest.approx(result.statistics)
        assert sum(row["cut_off"] for row in rows) == result.cut_off


def test_rows_have_the_known_payoff_against_each_opponent_across_chunks_and_workers():
    against = {"kind": "always_share", "cruel": "always_snatch"}
    rows = hagglegym.evaluate_policies("dilemma", "tit_for_tat", against=against, deals=700, workers=2).games()
    assert [row["deal"] for row in rows] == np.repeat(range(700), 2).tolist()
    seen = {(row["opponents"], row["payoff"], row["total_welfare"], round(row["cooperation"], 9)) for row in rows}
    assert seen == {(("kind",), 30, 60, 1), (("cruel",), 9, 23, 0.1)}


def test_rows_match_the_replays_seat_by_seat(tmp_path):
    keywords = {"against": "random,shader,truthful", "deals": 2, "replays": tmp_path, "replay_deals": 2}
    rows = hagglegym.evaluate_policies("auction", {"me": "shader"}, **keywords).games()
    for row, path in zip(rows, sorted(tmp_path.iterdir()), strict=True):
        replay = json.loads(path.read_text())
        assert replay["policies"].pop(row["seat"]) == "me" and tuple(replay["policies"]) == row["opponents"]
        assert replay["returns"][row["seat"]] == row["profit"]


def test_a_team_has_one_row_for_each_game():
    evaluation = hagglegym.evaluate_policies("auction", "random", team=True, deals=30)
    (result,), rows = evaluation.results, evaluation.games()
    assert [(row["deal"], row["seat"], row["opponents"]) for row in rows] == [(deal, None, ()) for deal in range(30)]
    assert mean(rows, "profit") == pytest.approx(result.mean)
    assert {name: mean(rows, name) for name in result.statistics} == pytest.approx(result.statistics)


def test_the_rows_travel_with_a_copy_but_stay_out_of_the_document(monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES_IN_MEMORY", 100)
    evaluation = hagglegym.evaluate_policies("dilemma", "joss", deals=5)
    assert {row["policy"] for row in evaluation.games()} == {"joss"}  # and not the yardsticks
    for twin in copy.deepcopy(evaluation), pickle.loads(pickle.dumps(evaluation)):
        assert twin == evaluation and twin.games() == evaluation.games()
    assert not {"played", "run_games", "games"} & {*evaluation.to_dict(), *dataclasses.asdict(evaluation)}


def test_memory_does_not_grow_with_the_games(monkeypatch):
    monkeypatch.setattr(records, "MAX_BYTES_IN_MEMORY", 10_000)
    hagglegym.evaluate_policies("auction", "random", against="random", deals=2)
    tracemalloc.start()
    try:
        evaluation = hagglegym.evaluate_policies("auction", "random", against="random", deals=20_000, workers=1)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert held < 5 * evaluation.results[0].games  # bytes, where a game's record takes 27


class Filling(io.BytesIO):
    """A file on a disk that takes one write whole, then a part of one, and then nothing."""

    writes = 0

    def write(self, content):
        self.writes += 1
        if self.writes > 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        return super().write(content if self.writes == 1 else content[:-1])


@pytest.mark.parametrize("temporary_file", [Mock(side_effect=OSError), lambda **_: Filling()])
def test_a_full_disk_costs_neither_the_result_nor_its_rows(monkeypatch, temporary_file):
    whole = hagglegym.evaluate_policies("dilemma", "joss", against="random", deals=1500)
    monkeypatch.setattr(records, "MAX_BYTES_IN_MEMORY", 100)
    monkeypatch.setattr(tempfile, "TemporaryFile", temporary_file)
    evaluation = hagglegym.evaluate_policies("dilemma", "joss", against="random", deals=1500)
    assert evaluation == whole and evaluation.games() == whole.games()


def test_the_csv_holds_the_rows_and_overwrites_nothing(cli, tmp_path):
    path = tmp_path / "new/games.csv"
    command = "evaluate", "auction", "shader", "--against", "random", "--deals", 4, "--csv", path
    assert not cli(*command)[0]
    written = list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    rows = hagglegym.evaluate_policies("auction", "shader", against="random", deals=4).games()
    plain = [{key: "" if value is None else str(value) for key, value in row.items()} for row in rows]
    assert written == [{**row, "opponents": "random | random | random"} for row in plain]
    code, _, error = cli(*command)
    assert code == 2 and "already exists" in error
    with pytest.raises(UsageError, match="a path of their own"):
        hagglegym.evaluate_policies("auction", "shader", csv=tmp_path / "a", report=tmp_path / "a")


def test_a_label_stays_text_in_a_spreadsheet(tmp_path):
    hagglegym.evaluate_policies("dilemma", {"=1+1": "joss"}, against={"@a": "joss"}, deals=2, csv=tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text(encoding="utf-8").splitlines()[1].startswith("'=1+1,0,0,'@a,")
