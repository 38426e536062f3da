"""The trainers that ours is measured against. Neither is a dependency, and each runs in a Python of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

PEERS = ("SBX", "PufferLib")
_SCRIPTS = {"SBX": "benchmarks.learning_sbx", "PufferLib": "benchmarks.learning_puffer"}
_ROOT = Path(__file__).resolve().parents[1]


def curve(peer: str, seed: int, seconds: float) -> list[dict] | None:
    """The `cpu`, `wall`, `steps` and `gain` of each check in one run, or None if the peer's Python is absent.

    A Python that is there but can't run the peer is an error, so that a broken install never passes for no install.
    """
    script = _SCRIPTS[peer]
    python = shutil.which(os.environ.get(f"HAGGLEGYM_{peer.upper()}_PYTHON", ""))
    if not python:
        return None
    path = os.pathsep.join(map(str, (_ROOT, _ROOT / "src")))  # so that it plays this checkout's engine
    done = subprocess.run(
        [python, "-m", script, "--seed", str(seed), "--seconds", str(seconds)],
        env={**os.environ, "PYTHONPATH": path, "OMP_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]
