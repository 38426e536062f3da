"""How many decisions a second the trading network's PPO learns from, against the recipe of its first version."""

import statistics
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


def throughput_figure(rounds: int = 3) -> Figure:
    """The median of rounds that alternate, since a shared machine's speed drifts."""
    pairs = [(decisions_a_second("student", 1_500_000), decisions_a_second("network", 190_000)) for _ in range(rounds)]
    detail = "; ".join(f"{new:,.0f} a second against {old:,.0f}" for new, old in pairs)
    ratio = statistics.median(new / old for new, old in pairs)
    return Figure("trading: decisions learnt from, student / network", ratio, "x", 10, detail=detail)
