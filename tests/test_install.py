"""Installed outside the checkout, it trains and evaluates, even beside a user's own `envs/` and `train.py`."""

import json
import subprocess
import sys
import sysconfig
import tarfile
import venv

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.install


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def clean_environment(home, *targets):
    """Dependencies are borrowed from this environment. A path in a .pth file leaves its editable install behind."""
    venv.create(home)
    next(home.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    run(home / "bin/python", "-m", "pip", "install", "--no-deps", "--ignore-installed", *targets)
    return home


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_trains_and_evaluates(tmp_path, source, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run("git", "clone", ROOT, tmp_path / "clone")
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "clone")  # via the sdist
        run(sys.executable, "-m", "twine", "check", "--strict", *(tmp_path / "dist").iterdir())
        (target,) = (tmp_path / "dist").glob("*.whl")

    home = clean_environment(tmp_path / "venv", target)
    work = tmp_path / "my project"
    (work / "envs").mkdir(parents=True)
    for path in work / "envs/__init__.py", work / "train.py":
        path.write_text("raise SystemExit('imported a file of the user')")
    where = run(home / "bin/python", "-c", "import hagglegym.train.run as r; print(r.__file__)", cwd=work)
    assert where.startswith(str(home))
    small = ("--recipe", "checks=1", "--recipe", "final_deals=2")
    run(home / "bin/python", "-m", "hagglegym", "train", "market", "--out", "run", "--steps", 1000, *small, cwd=work)
    out = run(home / "bin/hagglegym", "evaluate", "market", "run", "trained", "--deals", 4, "--json", cwd=work)
    assert [result["policy"] for result in json.loads(out)["results"]] == ["run", "trained"]
    assert json.loads((work / "run/run.json").read_text())["recipe"]["game_settings"], "the recipe was not packaged"


def test_the_sdist_holds_all_that_its_tests_need(tmp_path):
    clone, unpacked = tmp_path / "clone", tmp_path / "unpacked"
    run("git", "clone", ROOT, clone)
    run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path / "dist", clone)
    with tarfile.open(next((tmp_path / "dist").iterdir())) as archive:
        archive.extractall(unpacked, filter="data")
    (sdist,) = unpacked.iterdir()

    tracked = set(run("git", "ls-files", cwd=clone).splitlines())
    links = {name for name in tracked if (clone / name).is_symlink()}
    # Leaving out the links keeps the sdist from holding each top-level folder twice.
    assert {name for name in tracked if not (sdist / name).exists()} == links | {".gitignore"}
    run(sys.executable, "-m", "pytest", "--collect-only", "--quiet", cwd=sdist)
