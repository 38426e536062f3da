"""Forty games recorded in catanatron 3.3.0, replayed through this engine's masks and step function."""

import copy
import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest

from hagglegym.envs.games.trading import geometry
from hagglegym.envs.games.trading.actions import ACTIONS
from hagglegym.envs.games.trading.pieces import CARD_NAMES, NOBODY, RESOURCE_NAMES
from hagglegym.envs.games.trading.state import Phase, points, public_points
from tests.helpers import ROOT
from tests.trading.stage import Stage

pytestmark = pytest.mark.rules

RECORDS = Path(os.environ.get("HAGGLEGYM_REFERENCE_GAMES", ROOT.parent / "shared/data/reference-games.jsonl.gz"))


@pytest.fixture(scope="module")
def records():
    if not RECORDS.exists():
        pytest.skip(f"no reference games at {RECORDS}; set HAGGLEGYM_REFERENCE_GAMES")
    with gzip.open(RECORDS, "rt") as lines:
        return [json.loads(line) for line in lines]


def spelt_out(cards):
    return [name for name, count in zip(RESOURCE_NAMES, cards, strict=True) for _ in range(count)]


def moves_of(step):
    """A recorded step as our actions, each with the outcome of its chance."""
    match step["type"]:
        case "settlement" | "city" as kind:
            return [(f"{kind}_{step['vertex']}", None)]
        case "road":
            return [(f"road_{step['edge']}", None)]
        case "roll":
            return [("roll", step["total"])]
        case "discard":
            return [(f"discard_{name}", None) for name in spelt_out(step["cards"])]
        case "robber" if step["victim"] is not None:
            theft = f"steal_rival{(step['victim'] - step['seat']) % 4}", RESOURCE_NAMES.index(step["stolen"])
            return [(f"robber_{step['hex']}", None), theft]
        case "robber":
            return [(f"robber_{step['hex']}", None)]
        case "buy":
            return [("buy_card", CARD_NAMES.index(step["card"]))]
        case "year_of_plenty":
            return [("year_of_plenty", None), *((f"take_{name}", None) for name in spelt_out(step["cards"]))]
        case "monopoly":
            return [(f"monopoly_{step['resource']}", None)]
        case "bank_trade":
            return [(f"bank_{step['give']}_for_{step['get']}", None)]
    return [(step["type"], None)]


def standing(state):
    return {
        "hands": state["seats"]["hand"].tolist(),
        "bank": state["bank"].tolist(),
        "vp_public": [public_points(state, seat) for seat in range(4)],
        "vp_actual": [points(state, seat) for seat in range(4)],
        "road_len": state["seats"]["road_length"].tolist(),
        **{award: None if state[award] == NOBODY else state[award] for award in ("road_holder", "army_holder")},
    }


PLACES = {"settlement": 54, "city": 54, "road": 72}
BUILDS = {kind: [ACTIONS.index(f"{kind}_{place}") for place in range(count)] for kind, count in PLACES.items()}


def replay(record):
    assert np.array_equal([place["at"] for place in record["hexes"]], geometry.HEX_AT)
    assert np.array_equal(record["vertices"], geometry.VERTEX_AT) and np.array_equal(record["edges"], geometry.EDGE_AT)
    assert np.array_equal([port["vertices"] for port in record["ports"]], geometry.PORT_VERTICES)
    hexes = [f"{place['resource']}{place['number'] or ''}" for place in record["hexes"]]
    stage = Stage(board=" ".join([*hexes, *(port["resource"] for port in record["ports"])]))
    assert stage.state["robber"] == record["robber"]
    for number, step in enumerate(record["steps"]):
        where = f"{record['id']}, step {number}"
        assert stage.acting == [step["seat"]], where
        if "legal" in step:
            mask = stage.mask(step["seat"])
            assert {kind: np.flatnonzero(mask[at]).tolist() for kind, at in BUILDS.items()} == step["legal"], where
        for action, outcome in moves_of(step):
            stage.play(action, outcome=outcome)
        assert standing(stage.state) == step["after"], where
    assert stage.state["winner"] == (NOBODY if record["winner"] is None else record["winner"])
    assert stage.game.statistics(stage.tables.states)["points"][0].tolist() == step["after"]["vp_actual"]
    assert (stage.state["phase"] == Phase.OVER) == (record["truncated"] is None)


def test_every_recorded_game_agrees(records):
    assert records
    for record in records:
        replay(record)


@pytest.mark.parametrize(
    "path",
    [
        ("hands", 2, 0),
        ("bank", 4),
        ("vp_public", 1),
        ("vp_actual", 3),
        ("road_len", 0),
        ("road_holder",),
        ("army_holder",),
    ],
)
def test_one_changed_value_is_noticed(records, path):
    record = {**records[0], "steps": copy.deepcopy(records[0]["steps"][:61])}
    holder = record["steps"][60]["after"]
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = (holder[path[-1]] or 0) + 1
    with pytest.raises(AssertionError, match="step 60"):
        replay(record)


def test_one_changed_legal_build_is_noticed(records):
    record = {**records[0], "steps": copy.deepcopy(records[0]["steps"][:5])}
    record["steps"][4]["legal"]["settlement"].pop()
    with pytest.raises(AssertionError, match="step 4"):
        replay(record)
