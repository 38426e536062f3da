"""The docs' Python runs, and their tables match the code."""

import doctest
import re

import pytest

from docs.update_tables import refreshed
from hagglegym.train import recipe
from tests.helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch, own_registry):
    full_recipe = recipe.recipe_for
    short = {"steps": 1, "envs": 32, "checks": 1, "check_deals": 1, "final_deals": 2}
    monkeypatch.setattr(recipe, "recipe_for", lambda game, changes: full_recipe(game, {**changes, **short}))
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "docs"}
    for block in python_blocks(page):
        exec(compile(block, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", [p for p in PAGES if "```pycon" in p.read_text("utf-8")], ids=lambda page: page.name)
def test_worked_examples_print_what_the_docs_say(page):
    outcome = doctest.testfile(
        str(page), module_relative=False, encoding="utf-8", optionflags=doctest.NORMALIZE_WHITESPACE
    )
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text(encoding="utf-8")
    assert refreshed(text) == text, "run `python docs/update_tables.py`"
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
