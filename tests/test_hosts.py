"""It works wherever it is put: read-only, without a home, forked, spawned, and compiling in several processes."""

import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

import hagglegym
from tests.helpers import ROOT, run_python

PLAY = "import hagglegym; print(hagglegym.evaluate_policies('ultimatum', 'fair', against='random').results[0].mean)"
MAIN_JOB = """
import hagglegym
recipe = {"envs": 32, "checks": 1, "check_deals": 2, "final_deals": 2, "compare_with": ["fair"]}
hagglegym.train_policy("ultimatum", "café run", against="fair", steps=500, recipe=recipe)
hagglegym.evaluate_policies("ultimatum", ["café run", "trained"], against="fair", report="café run/a report.html")
print(hagglegym.__file__)
"""


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_child_processes_play_as_this_one(context):
    hagglegym.evaluate_policies("dilemma", "joss", workers=2)  # so that threads have run before the fork
    made = (
        gymnasium.make_vec("hagglegym:hagglegym/Dilemma-v0", 2, "async", vector_kwargs={"context": context}),
        gymnasium.make_vec("hagglegym/Dilemma-v0", 2),
    )
    rewards = []
    for env in made:
        env.reset(seed=5)
        rewards.append([env.step(np.array([step % 2, 1]))[1] for step in range(40)])
        env.close()
    assert np.array_equal(*rewards)


@pytest.mark.install
def test_several_processes_compile_at_once(tmp_path, monkeypatch):
    expected = run_python(PLAY)
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    rivals = [subprocess.Popen([sys.executable, "-c", PLAY], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    assert [rival.communicate()[0].strip() for rival in rivals] == [expected] * 3
    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}
    assert written and run_python(PLAY) == expected
    assert written == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nbc")}, "it compiled again"


@pytest.mark.install
def test_a_read_only_install_with_no_home(tmp_path, monkeypatch):
    package = tmp_path / "site/hagglegym"
    shutil.copytree(ROOT / "src/hagglegym", package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()  # permissions would not stop root, but a file in the way does
    before = set(package.rglob("*"))
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "MPLCONFIGDIR"):
        monkeypatch.delenv(name, raising=False)
    where = run_python(MAIN_JOB, cwd=tmp_path, PYTHONPATH=str(package.parent), HOME="/dev/null/nowhere")
    assert where.startswith(str(package)) and set(package.rglob("*")) == before
    assert {"learning_curve.png", "a report.html"} <= {path.name for path in (tmp_path / "café run").iterdir()}
