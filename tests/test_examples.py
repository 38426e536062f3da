"""The scripts behind the docs' figures still run. Each is cut short here."""

import json
import runpy
import sys

import pytest

from hagglegym.baselines.trading.search.leaf import WEIGHTS
from tests.helpers import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, **constants):
        main = runpy.run_path(str(ROOT / f"examples/{name}.py"))["main"]
        assert constants.keys() <= main.__globals__.keys()
        main.__globals__.update(constants)
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        main()
        return capsys.readouterr().out

    return run


def test_bargaining_study(example, tmp_path):
    printed = example("bargaining_study", "--deals", 2)
    assert "| searcher | 25.0 " in printed, "equal seats must come out at par exactly"
    assert "without refusals" in printed and (tmp_path / "bargaining.png").exists()


def test_trading_habits(example):
    printed = example("trading_habits", "searcher", "--deals", 2)
    assert "| % countered | 0 |" in printed


def test_tune_leaf_score(example, tmp_path):
    example("tune_leaf_score", "--rounds", 1, "--out", "weights.json", TRIALS=3)
    tuned = json.loads((tmp_path / "weights.json").read_text())
    assert tuned.keys() == WEIGHTS.keys() and tuned != WEIGHTS


def test_tune_last_tick(example):
    printed = example("tune_last_tick", CHOICES={"margin": [5, 100]}, DEALS=4)
    assert printed.endswith("last_tick:margin=5\n")


def test_opportunity_cap(example):
    assert example("opportunity_cap", DEALS=2).count("none") == 4


def test_collusion(example):
    recipe = {"steps": 1, "envs": 32, "checks": 1, "check_deals": 1, "final_deals": 2, "compare_with": ["sniper"]}
    assert "price / reward: learners" in example("collusion", "run", DEALS=2, RECIPE=recipe)
