"""Programs written for a release keep working."""

import importlib
import json
import re

import gymnasium
import numpy as np
import pettingzoo
import pytest

import hagglegym
from hagglegym.baselines.runs.migrate import RESCORED_SCENARIOS
from tests.helpers import ROOT
from tests.promises.record import GOLDEN, behaviour, golden_file

KITS = ("hagglegym.envs.kit", "hagglegym.envs.drawing", "hagglegym.baselines.kit")
NOTE_IT = "if this is meant to last, run `python -m tests.promises.record`"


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
    for scenario in RESCORED_SCENARIOS.get(entry["name"], ()):
        del pinned[f"scenario {scenario}-v0"]
        pinned.pop(f"later statistics of scenario {scenario}-v0", None)
    pinned.pop("default hide_length", None)  # the setting was removed
    assert now.keys() == pinned.keys(), NOTE_IT
    for name, value in pinned.items():
        if name.startswith(("spaces", "default")):
            assert now[name] == value, name
        else:
            np.testing.assert_allclose(now[name], value, rtol=1e-7, atol=2e-3, err_msg=name)
