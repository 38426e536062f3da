"""Any file that we parse, however it is damaged, either reads or gets a clear error.

Refusing every file would pass that, so each fuzzer has a control that takes the same route with the undamaged file.
"""

import contextlib
import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hagglegym
from hagglegym import UsageError, catalogue
from hagglegym.envs.core.settings import read_toml
from tests.helpers import ROOT

SAMPLES = ROOT / "tests/promises/samples"
SETTINGS = b'# a table\nrounds = 20\nnoise = 0.05\nshow_round = false\nhistory = "4"\n'
STRATEGIES = sorted((ROOT / "examples/strategies").glob("*.toml"))
RUN = SAMPLES / "run-1"
RUN_FILES = ["run.json", "policy.safetensors"]
REPLAY = SAMPLES / "replay-dilemma-1.json"
VALUES = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.integers(-2, 9), st.floats(), st.text(max_size=4)),
    lambda inner: st.one_of(st.lists(inner, max_size=2), st.dictionaries(st.text(max_size=3), inner, max_size=2)),
    max_leaves=3,
)


@st.composite
def spliced(draw, content):
    start = draw(st.integers(0, len(content)))
    patch = st.one_of(st.binary(max_size=4), st.text('[]{}=".,\n-19ein ', max_size=4).map(str.encode))
    return content[:start] + draw(patch) + content[start + draw(st.integers(0, 12)) :]


@st.composite
def with_one_value_changed(draw, value):
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 5)) == 5:
        return draw(VALUES)
    changed = value.copy()
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed[key] = draw(with_one_value_changed(value[key]))
    return changed


def damaged(path):
    content = path.read_bytes()
    if path.suffix != ".json":
        return spliced(content)
    return spliced(content) | with_one_value_changed(json.loads(content)).map(lambda value: json.dumps(value).encode())


@contextlib.contextmanager
def works_or_is_refused():
    try:
        yield
    except UsageError as error:
        assert "\n" not in str(error) and len(str(error)) < 1000


def payoff_with_a_sharer(path):
    (result,) = hagglegym.evaluate_policies("dilemma", [path], against="always_share", deals=2, workers=1).results
    return result.mean


def read_settings(folder, content):
    (folder / "settings.toml").write_bytes(content)
    return catalogue.make_game("dilemma", read_toml(folder / "settings.toml")).settings


def test_undamaged_settings(tmp_path):
    read = read_settings(tmp_path, SETTINGS)
    assert (read.rounds, read.noise, read.show_round, read.history) == (20, 0.05, False, 4)


@settings(max_examples=150)
@given(content=spliced(SETTINGS))
def test_settings(tmp_path, content):
    with works_or_is_refused():
        assert read_settings(tmp_path, content).rounds >= 1


def play_strategy(folder, content):
    (folder / "mine.toml").write_bytes(content)
    return payoff_with_a_sharer(folder / "mine.toml")


@pytest.mark.parametrize("sample", STRATEGIES, ids=lambda path: path.stem)
def test_undamaged_strategies(tmp_path, sample):
    assert play_strategy(tmp_path, sample.read_bytes()) == 30  # they never snatch first


@pytest.mark.parametrize("sample", STRATEGIES, ids=lambda path: path.stem)
@settings(max_examples=150)
@given(data=st.data())
def test_strategies(tmp_path, sample, data):
    with works_or_is_refused():
        assert 30 <= play_strategy(tmp_path, data.draw(damaged(sample))) <= 50


def play_run(folder, name, content):
    shutil.copytree(RUN, folder, dirs_exist_ok=True)
    (folder / name).write_bytes(content)
    return payoff_with_a_sharer(folder)


@pytest.mark.parametrize("name", RUN_FILES)
def test_undamaged_run_folders(tmp_path, name):
    assert play_run(tmp_path, name, (RUN / name).read_bytes()) == 30  # it always shares


@pytest.mark.parametrize("name", RUN_FILES)
@settings(max_examples=150)
@given(data=st.data())
def test_run_folders(tmp_path, name, data):
    with works_or_is_refused():
        assert 30 <= play_run(tmp_path, name, data.draw(damaged(RUN / name))) <= 50


def watch_replay(folder, content):
    (folder / "game.json").write_bytes(content)
    game = hagglegym.load_replay(folder / "game.json")
    game.save(folder / "again.html", overwrite=True)
    assert (folder / "again.html").stat().st_size > 1000
    return game


def test_undamaged_replays(tmp_path):
    assert watch_replay(tmp_path, REPLAY.read_bytes()).to_dict()["returns"] == [19, 29]


@settings(max_examples=150)
@given(data=st.data())
def test_replays(tmp_path, data):
    with works_or_is_refused():
        watch_replay(tmp_path, data.draw(damaged(REPLAY)))
