"""The example package, and the public surface that it and the guide rest on."""

import ast
import importlib
import json
import shutil

import pytest

import hagglegym
from tests.helpers import EXAMPLE, ROOT
from tests.test_install import clean_environment, run

KITS = ("hagglegym.envs.kit", "hagglegym.envs.drawing", "hagglegym.baselines.kit")


def private_imports(folder, own=()):
    """The package's modules that the code in a folder imports, beyond the public ones and its `own`."""
    nodes = [node for path in folder.rglob("*.py") for node in ast.walk(ast.parse(path.read_text("utf-8")))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert modules & set(KITS)
    return {name for name in modules if name.startswith("hagglegym.") and not name.startswith((*KITS, *own))}


def test_it_is_short_and_uses_public_names_only():
    lines = {path.name: len(path.read_text().splitlines()) for path in (EXAMPLE / "hagglegym_kuhn").glob("*.py")}
    assert lines["game.py"] < 100 and lines["scripted.py"] < 15
    assert not private_imports(EXAMPLE)


@pytest.mark.parametrize("kit", KITS)
def test_the_guide_lists_every_public_name(kit):
    guide = (ROOT / "docs" / "extending.md").read_text("utf-8")
    assert [name for name in importlib.import_module(kit).__all__ if f"`{name}" not in guide] == []


@pytest.mark.parametrize(
    "moves, with_the_higher_card, with_the_lower",
    [("pass pass", 1, -1), ("bet pass", 1, 1), ("bet bet", 2, -2), ("pass bet pass", -1, -1), ("pass bet bet", 2, -2)],
)
def test_the_opener_is_paid_by_the_textbook(kuhn, moves, with_the_higher_card, with_the_lower):
    for seed in range(8):
        position = hagglegym.position("kuhn", seed)
        own, other = (position.observe(seat)[:3].argmax() for seat in range(2))
        chips = with_the_higher_card if own > other else with_the_lower
        assert sum(map(position.play, moves.split())).tolist() == [chips, -chips] and position.over


@pytest.mark.parametrize("bot", ["honest", "reader"])
def test_its_bots_beat_random(kuhn, bot):
    assert hagglegym.evaluate_policies("kuhn", [bot, "random"], deals=800).differences[0].ci[0] > 0


@pytest.mark.install
def test_installed_it_is_listed_checked_trained_and_evaluated(tmp_path):
    run("git", "clone", ROOT, tmp_path / "clone")
    shutil.copytree(EXAMPLE, tmp_path / "plugin")
    command = clean_environment(tmp_path / "venv", tmp_path / "clone", tmp_path / "plugin") / "bin/hagglegym"
    assert "hagglegym/Kuhn-v0" in run(command, "list", cwd=tmp_path)
    assert "kuhn-v0 passes every check" in run(command, "check", "kuhn", cwd=tmp_path)
    run(command, "train", "kuhn", "--out", "run", cwd=tmp_path)
    assert json.loads((tmp_path / "run/run.json").read_text())["recipe"]["envs"] == 128, "the recipe was not packaged"
    out = run(command, "evaluate", "kuhn", "run", "random", "--deals", 2000, "--json", cwd=tmp_path)
    assert json.loads(out)["differences"][0]["ci"][0] > 0
