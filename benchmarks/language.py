"""What calls in flight together save, with a mock model that takes 50 ms."""

import asyncio
import time
from collections.abc import Iterator

import hagglegym
from benchmarks.measure import Figure

DELAY = 0.05
DEALS = 16  # of `dilemma`: 32 games of 10 rounds


def plain(prompt: str) -> str:
    time.sleep(DELAY)
    return "MOVE: share"


async def awaited(prompt: str) -> str:
    await asyncio.sleep(DELAY)
    return "MOVE: share"


def seconds(model: object, concurrency: int) -> float:
    policy = hagglegym.language_policy(model, concurrency=concurrency)
    start = time.perf_counter()
    hagglegym.evaluate_policies("dilemma", policy, against="tit_for_tat", deals=DEALS)
    return time.perf_counter() - start


def figures() -> Iterator[Figure]:
    seconds(plain, 32)  # loads the kernels
    for name, model in ("plain", plain), ("async", awaited):
        alone = seconds(model, 1)
        together = seconds(model, 32)
        detail = f"{together:.2f} s against {alone:.1f} s"
        yield Figure(f"{name} function: limit of 32 / limit of 1", alone / together, "x", at_least=20, detail=detail)
