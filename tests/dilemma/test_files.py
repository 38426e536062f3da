import itertools
import re

import numpy as np
import pytest

from hagglegym import UsageError, catalogue
from hagglegym.envs.core.policy import Script
from tests.dilemma.test_strategies import matches
from tests.helpers import ROOT

TABLE, MACHINE = ((ROOT / f"examples/strategies/{name}.toml").read_text() for name in ("wary_forgiver", "two_strikes"))


def play(path):
    return matches(path, "random", 50, rounds=30, noise=0.1)[0]


def test_a_table_over_two_rounds_plays_as_the_built_in_strategy(tmp_path):
    keys = itertools.product(("CC", "CD", "DC", "DD"), repeat=2)
    lines = [f'"{a} {b}" = "{"snatch" if a[1] == b[1] == "D" else "share"}"' for a, b in keys]
    (path := tmp_path / "mine.toml").write_text("\n".join(['opening = ["C", "C"]', "[after]", *lines]))
    assert np.array_equal(play(path), play("tit_for_two_tats"))
    assert isinstance(catalogue.Resolver(catalogue.make_game("dilemma", {})).policy(str(path)), Script)


def test_the_examples_play_as_they_say():
    moves = play(ROOT / "examples/strategies/two_strikes.toml")
    meant = matches(ROOT / "examples/strategies/two_strikes.toml", "cycler_ccd")[0][0, :, 0]
    assert meant.tolist() == [0] * 6 + [1] * 4 and moves[:, -1, 0].mean() > 0.8
    second_moves = matches(ROOT / "examples/strategies/wary_forgiver.toml", "always_snatch", 4000)[0][:, 1, 0]
    assert second_moves.mean() == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize("text", [TABLE, MACHINE])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_read_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "clean.toml").write_text(text)
    messy = re.sub(r'"(\w+)"', r'" \1 "', text.upper()).replace("0.25", '"0.25"').replace("\n", " \r\n")
    (tmp_path / "messy é.toml").write_bytes(messy.encode(encoding))
    assert np.array_equal(play(tmp_path / "messy é.toml"), play(tmp_path / "clean.toml"))


@pytest.mark.parametrize(
    "text, place",
    [
        (TABLE.replace("0.25", "1.5"), "after.'CD' is 1.5"),
        (TABLE.replace("0.25", "nan"), "after.'CD' is nan"),
        (TABLE.replace("0.25", "true"), "after.'CD' is True"),
        (TABLE.replace('DD = "snatch"', ""), "after.'DD' is missing"),
        (TABLE.replace("DD =", "DX ="), "after.'DX' is no history"),
        (TABLE.replace("DD =", "cc ="), "`cc` is given twice"),
        (TABLE.replace('["share"]', "[]"), "opening needs a move"),
        (TABLE.replace('["share"]', '["shar"]'), "opening is 'shar'"),
        (TABLE.replace("[after]", "[afterr]"), "Did you mean 'after'"),
        (TABLE.replace('DC = "share"', "DC = share"), "line 7"),
        (MACHINE.replace('"warned" }', '"warnd" }'), "states.calm.if_snatched: Unknown state 'warnd'"),
        (MACHINE.replace('move = "snatch", ', ""), "states.angry: `move` is missing"),
        (MACHINE.replace('start = "calm"', 'start = "x"'), "start: Unknown state"),
        ("start = 1\nstates = 2", "states should be a table"),
        ("", "`opening` is missing"),
    ],
)
def test_a_malformed_file_names_the_place(tmp_path, text, place):
    (path := tmp_path / "bad.toml").write_text(text)
    with pytest.raises(UsageError, match=f"bad.toml.*{re.escape(place)}"):
        play(path)
