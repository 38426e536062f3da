"""Training beside an earlier commit. Each side runs in processes of its own, and through public names alone."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import hagglegym
from benchmarks.learning_task import FRESH
from benchmarks.measure import Figure

COMMIT = "2e19951"  # release 0.1.0
ROOT = Path(__file__).resolve().parents[1]
SEEDS = range(5)
DEALS = 400
ROUNDS = 3
AMONG_NETWORKS = """
import sys, tempfile, time, hagglegym

marks = []

def note(local, _):
    marks.append((time.process_time(), local["self"].num_timesteps))
    return marks[-1][1] <= 3 * 32_768

recipe = {"threads": 1, "early_steps": 0, "checks": 1, "check_deals": 1, "final_deals": 2, "compare_with": "sniper"}
with tempfile.TemporaryDirectory() as folder:
    hagglegym.train_policy("market", folder, against=sys.argv[1], recipe=recipe, callback=note)
(began, first), *_, (ended, last) = [mark for mark in marks if 32_768 <= mark[1] <= 3 * 32_768]
print((last - first) / (ended - began))
"""


def earlier_checkout() -> Path:
    """It is kept, and with it the code that it has compiled."""
    folder = ROOT / "runs" / COMMIT
    if not folder.exists():
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, folder], check=True)
    subprocess.run(["git", "checkout", "--quiet", COMMIT], cwd=folder, check=True)
    return folder


def python(checkout: Path, *arguments: object) -> str:
    environment = {key: value for key, value in os.environ.items() if not key.endswith("_NUM_THREADS")}
    environment["PYTHONPATH"] = os.pathsep.join([str(checkout / "src"), os.environ.get("PYTHONPATH", "")])
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True).stdout


def demo_seconds(checkout: Path, out: Path, *flags: object) -> float:
    began = time.perf_counter()
    python(checkout, "-m", "hagglegym", "train", "market", "--out", out, *flags)
    return time.perf_counter() - began


def gain(run: Path, seed: int) -> float:
    return hagglegym.evaluate_policies("market", [run, "sniper"], deals=DEALS, seed=FRESH + seed).differences[0].mean


def figures() -> Iterator[Figure]:
    """The sides take turns, since a shared machine's speed drifts."""
    sides = {"now": ROOT, "before": earlier_checkout()}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, checkout in sides.items():
            demo_seconds(checkout, folder / side, "--steps", 1)  # so that no timed run compiles
        seconds = [[demo_seconds(sides[s], folder / f"{s}{seed}", "--seed", seed) for s in sides] for seed in SEEDS]
        now, before = map(statistics.median, zip(*seconds, strict=True))
        detail = f"{now:.1f} s against {before:.1f} s"
        yield Figure(f"the demo's wall time / {COMMIT}'s", now / before, "x", at_most=0.6, detail=detail)

        gains = [[gain(folder / f"{side}{seed}", seed) for seed in SEEDS] for side in sides]
        detail = " against ".join(", ".join(f"{each:+.1f}" for each in own) for own in gains)
        yield Figure("the demo's gain, worst seed", min(gains[0]), "", 65, detail=detail)

        opponent = folder / "before0"  # which both sides can read
        rates = [
            [float(python(side, "-c", AMONG_NETWORKS, opponent)) for side in sides.values()] for _ in range(ROUNDS)
        ]
        now, before = map(statistics.median, zip(*rates, strict=True))
        detail = f"{now:,.0f}/s against {before:,.0f}/s"
        yield Figure(f"decisions among seven networks / {COMMIT}'s", now / before, "x", 3, detail=detail)
