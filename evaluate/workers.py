"""Spreading chunks of games over workers. Results come back in order, so they never depend on how many."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, starmap
from typing import Any, TypeAlias, TypeVar

from hagglegym.envs.errors import whole_number

R = TypeVar("R")

Workers: TypeAlias = int | None

MAX_WORKERS = 1024


def worker_count(workers: Workers) -> int:
    return (os.cpu_count() or 1) if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)


def map_in_order(work: Callable[..., R], jobs: Iterable[tuple[Any, ...]], workers: Workers) -> Iterator[R]:
    """Like `starmap`, on threads: the kernels release the GIL. Few jobs are in flight, so memory stays flat."""
    count, jobs = worker_count(workers), iter(jobs)
    if count == 1:
        yield from starmap(work, jobs)
        return
    pool = ThreadPoolExecutor(count)
    try:
        running = [pool.submit(work, *job) for job in islice(jobs, 2 * count)]
        while running:
            yield running.pop(0).result()
            running += [pool.submit(work, *job) for job in islice(jobs, 1)]
    finally:
        pool.shutdown(cancel_futures=True)
