"""Programs written for a release keep working, and what it stored keeps opening."""

import importlib
import json
import re
import shutil

import gymnasium
import numpy as np
import pettingzoo
import pytest

import hagglegym
from tests.helpers import ROOT
from tests.promises.record import GOLDEN, HERE, KITS, PUBLIC, behaviour, golden_file, public_surface

SAMPLES = HERE / "samples"
NOTE_IT = "if this is meant to last, run `python -m tests.promises.record`"


def test_the_public_surface_is_the_listed_one():
    listed, now = set(PUBLIC.read_text().splitlines()), public_surface()
    assert not listed - now, "these were promised"
    assert not now - listed, NOTE_IT


def test_the_docs_list_every_public_name():
    listing = (ROOT / "docs/environments.md").read_text(encoding="utf-8").partition("## Public API")[2]
    assert [name for name in hagglegym.__all__ if f"`{name}`" not in listing] == []


@pytest.mark.parametrize("kit", KITS)
def test_the_docs_list_every_name_for_authors(kit):
    listing = (ROOT / "docs/extending.md").read_text(encoding="utf-8").partition("## Names for authors")[2]
    assert [name for name in importlib.import_module(kit).__all__ if not re.search(rf"`{name}[`(]", listing)] == []


@pytest.mark.parametrize("entry", hagglegym.list_games(), ids=lambda entry: entry["name"])
def test_a_stored_env_spec_still_names_its_entry_points(entry):
    spec = json.loads(gymnasium.spec(entry["id"]).to_json())
    assert spec["entry_point"] == "hagglegym.api.environments:seat_env"
    assert spec["vector_entry_point"] == "hagglegym.api.environments:seat_vector_env"
    for kind, function in ("aec", "env"), ("parallel", "parallel_env"):
        assert pettingzoo.spec(kind, entry["id"]).entry_point == f"hagglegym.api.environments:{function}"


def test_no_version_of_a_game_is_gone():
    assert set(GOLDEN.iterdir()) == set(map(golden_file, hagglegym.list_games()))


@pytest.mark.parametrize("entry", hagglegym.list_games(), ids=lambda entry: entry["name"])
def test_a_version_of_a_game_plays_as_it_always_has(entry):
    pinned, now = json.loads(golden_file(entry).read_text()), behaviour(entry["name"])
    pinned.pop("default hide_length", None)  # the setting was removed
    assert now.keys() == pinned.keys(), NOTE_IT
    for name, value in pinned.items():
        if name.startswith(("spaces", "default")):
            assert now[name] == value, name
        else:
            np.testing.assert_allclose(now[name], value, rtol=1e-7, atol=2e-3, err_msg=name)


def assert_holds_all_of(new, old):
    """Later releases may add keys."""
    if isinstance(old, dict):
        for key in old.keys() - {"hagglegym_version", "ci", "statistics_ci", "hide_length"}:  # intervals may improve
            assert_holds_all_of(new[key], old[key])
    elif isinstance(old, list):
        for pair in zip(new, old, strict=True):
            assert_holds_all_of(*pair)
    elif isinstance(old, str):  # a verdict quotes an interval
        assert re.sub(r"interval \S+ to [^,)]+", "", new) == re.sub(r"interval \S+ to [^,)]+", "", old)
    else:
        assert new == pytest.approx(old)


@pytest.mark.parametrize(
    "name, command",
    [
        ("evaluation-1.json", "evaluate dilemma run-1 joss --against grudger,random --deals 20"),
        ("study-1.json", "evaluate dilemma run-1 joss --scenario field-v1,strangers-v1 --deals 40"),
        ("tournament-1.json", "tournament dilemma run-1 joss --repetitions 20"),
        ("evolution-1.json", "evolve dilemma joss grudger --repetitions 20 --generations 3"),
        ("exploit-1.json", "exploit dilemma run-1 --deals 20"),
        ("contrast-1.json", "compare dilemma run-1 noise=0 noise=0.1 --against grudger,joss --deals 40"),
    ],
)
def test_stored_results_are_given_again(cli, monkeypatch, name, command):
    monkeypatch.chdir(SAMPLES)
    assert_holds_all_of(json.loads(cli(*command.split(), "--json")[1]), json.loads((SAMPLES / name).read_text()))


def test_a_stored_run_resumes(tmp_path):
    shutil.copytree(SAMPLES / "run-1", tmp_path / "run")
    before = json.loads((tmp_path / "run/run.json").read_text())
    hagglegym.train_policy("dilemma", tmp_path / "run", resume=True, steps=2 * before["steps"])
    after = json.loads((tmp_path / "run/run.json").read_text())
    assert after["steps"] == 2 * before["steps"] and after["curve"][: len(before["curve"])] == before["curve"]
