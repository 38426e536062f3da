import os
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]


def random_legal(rng, masks):
    """One legal action for each mask, whatever their leading shape."""
    return (rng.random(np.shape(masks)) + masks).argmax(axis=-1)


def run_python(code, cwd=None, **environment):
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=cwd, env={**os.environ, **environment}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()
