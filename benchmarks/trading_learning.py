"""How many decisions a second the trading network's PPO learns from, against the recipe of its first version."""

import tempfile
import time

from stable_baselines3.common.callbacks import BaseCallback

import hagglegym
from benchmarks.measure import Figure

BRIEF = {"imitation_steps": 100_000, "checks": 1, "check_deals": 1, "final_deals": 2}


class Stopwatch(BaseCallback):
    """Notes the decisions and the wall clock as each rollout starts, so a lap holds the play and its update."""

    def __init__(self) -> None:
        super().__init__()
        self.laps: list[tuple[int, float]] = []

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        self.laps.append((self.model.num_timesteps, time.perf_counter()))


def decisions_a_second(preset: str, steps: int) -> float:
    """Over the later half of a short run, when all is compiled and the tables are past their setup."""
    stopwatch = Stopwatch()
    with tempfile.TemporaryDirectory() as folder:
        hagglegym.train_policy(
            "trading", folder, recipe={"preset": preset, "steps": steps, **BRIEF}, callback=stopwatch
        )
    (first, began), (last, ended) = stopwatch.laps[len(stopwatch.laps) // 2], stopwatch.laps[-1]
    return (last - first) / (ended - began)


def throughput_figure() -> Figure:
    new, old = decisions_a_second("student", 600_000), decisions_a_second("network", 190_000)
    detail = f"{new:,.0f} a second against {old:,.0f}"
    return Figure("trading: decisions learnt from, student / network", new / old, "x", 10, detail=detail)
