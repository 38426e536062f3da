"""The two threads on which the halves of the tables play and learn."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np
import torch

KEPT_BYTES = 30 * 2**20

Map: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]


def in_turn(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
    return list(map(work, jobs))


@contextlib.contextmanager
def learning_threads(count: int) -> Iterator[Map]:
    """Yields a `map` that does its first job here, and the others beside it. Torch itself gets one thread in each."""
    np.empty(KEPT_BYTES, np.uint8)  # once it has freed this, glibc keeps tensors' memory, and saves a tenth of the time
    before = _use_one_thread()
    try:
        with ThreadPoolExecutor(1, initializer=_use_one_thread) as pool:

            def side_by_side(work: Callable[[Any], Any], jobs: Sequence[Any]) -> list[Any]:
                others = [pool.submit(work, job) for job in jobs[1:]]
                return [work(jobs[0]), *(other.result() for other in others)]

            yield side_by_side if count > 1 else in_turn
    finally:
        torch.set_num_threads(before)


def _use_one_thread() -> int:
    before = torch.get_num_threads()  # a thread's first such call sets its number, and would undo ours if it came later
    torch.set_num_threads(1)
    return before
