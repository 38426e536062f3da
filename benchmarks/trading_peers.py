"""The engines that `trading` is measured against. Neither is a dependency."""

import importlib.util
import itertools
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.measure import Work

CATANATRON = "HAGGLEGYM_CATANATRON"  # a checkout of github.com/bcollazo/catanatron
FASTCATAN = "HAGGLEGYM_FASTCATAN_PYTHON"  # a Python, 3.12 or later, with fastcatan installed


def find_catanatron() -> bool:
    """Make catanatron importable, from its checkout if one is named."""
    if checkout := os.environ.get(CATANATRON):
        sys.path.insert(0, str(Path(checkout, "catanatron")))
    return importlib.util.find_spec("catanatron") is not None and importlib.util.find_spec("catanatron.gym") is not None


def _random_players() -> list[Any]:
    from catanatron import Color, RandomPlayer

    return [RandomPlayer(colour) for colour in (Color.BLUE, Color.RED, Color.WHITE, Color.ORANGE)]


def catanatron_games() -> Work:
    from catanatron import Game

    seeds = itertools.count(1)

    def work() -> int:
        Game(_random_players(), seed=next(seeds)).play()
        return 1

    return work


def catanatron_gym_steps(steps: int = 100) -> Work:
    """Without wrappers. It lists the legal actions in `info`, so no mask is built."""
    from catanatron.gym.envs import CatanatronEnv

    env = CatanatronEnv({"enemies": _random_players()[1:]})
    rng = random.Random(0)
    info = env.reset(seed=0)[1]

    def work() -> int:
        nonlocal info
        for _ in range(steps):
            *_, terminated, truncated, info = env.step(rng.choice(info["valid_actions"]))
            if terminated or truncated:
                info = env.reset()[1]
        return steps

    return work


def find_fastcatan() -> str | None:
    """An interpreter that can import it."""
    python = os.environ.get(FASTCATAN, sys.executable)
    try:
        subprocess.run([python, "-c", "import fastcatan"], capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return python


class Fastcatan(subprocess.Popen):
    """Its games, played on request in a process of its own, which keeps its own processor time."""

    def __init__(self, python: str) -> None:
        script = Path(__file__).with_name("trading_fastcatan.py")
        super().__init__([python, "-P", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self._spent = 0.0

    def games(self) -> int:
        print(file=self.stdin, flush=True)
        games, seconds = self.stdout.readline().split()
        self._spent += float(seconds)
        return int(games)

    def clock(self) -> float:
        return self._spent
