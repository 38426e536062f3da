"""Any file that we parse, however it is damaged, either reads or gets a clear error."""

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


def seat(path):
    (result,) = hagglegym.evaluate_policies("dilemma", [path], against="always_share", deals=2, workers=1).results
    assert 30 <= result.mean <= 50


@settings(max_examples=150)
@given(content=spliced(b'# a table\nrounds = 20\nnoise = 0.05\nshow_round = false\nhistory = "4"\n'))
def test_settings(tmp_path, content):
    (tmp_path / "settings.toml").write_bytes(content)
    with works_or_is_refused():
        assert catalogue.make_game("dilemma", read_toml(tmp_path / "settings.toml")).settings.rounds >= 1


@pytest.mark.parametrize("sample", sorted((ROOT / "examples/strategies").glob("*.toml")), ids=lambda path: path.stem)
@settings(max_examples=150)
@given(data=st.data())
def test_strategies(tmp_path, sample, data):
    (tmp_path / "mine.toml").write_bytes(data.draw(damaged(sample)))
    with works_or_is_refused():
        seat(tmp_path / "mine.toml")


@pytest.mark.parametrize("name", ["run.json", "policy.safetensors"])
@settings(max_examples=150)
@given(data=st.data())
def test_run_folders(tmp_path, name, data):
    shutil.copytree(SAMPLES / "run-1", tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes(data.draw(damaged(SAMPLES / "run-1" / name)))
    with works_or_is_refused():
        seat(tmp_path)


@settings(max_examples=150)
@given(data=st.data())
def test_replays(tmp_path, data):
    (tmp_path / "game.json").write_bytes(data.draw(damaged(SAMPLES / "replay-dilemma-1.json")))
    with works_or_is_refused():
        hagglegym.load_replay(tmp_path / "game.json").save(tmp_path / "again.html")
        assert (tmp_path / "again.html").stat().st_size > 1000
    (tmp_path / "again.html").unlink(missing_ok=True)
