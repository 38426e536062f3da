"""Spreading jobs over threads, processes or a Ray cluster. Results come back in order, so they never differ."""

import contextlib
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice, starmap
from typing import Any, TypeAlias, TypeVar

from hagglegym.envs.core.errors import UsageError, whole_number

R = TypeVar("R")

MAX_WORKERS = 1024
RETRIES = 10  # of a job whose Ray worker died


@dataclass(frozen=True)
class Cluster:
    address: str


Workers: TypeAlias = int | Cluster | None


def choose_workers(workers: int | None, ray: str | None) -> Workers:
    if ray is not None and workers is not None:
        raise UsageError("Give either a number of workers or a Ray address, not both.")
    if workers is not None:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    return None if ray is None else Cluster(ray)


def map_in_order(
    work: Callable[..., R], jobs: Iterable[tuple[Any, ...]], workers: Workers, *, processes: bool = False
) -> Iterator[R]:
    """Like `starmap`. Threads suit the kernels, which release the GIL. Few jobs are in flight, so memory stays flat."""
    jobs, workers = iter(jobs), workers or os.cpu_count() or 1
    if workers == 1:
        yield from starmap(work, jobs)
        return
    with _pool(workers, processes) as (pool, size):
        # A job that waits in a process pool can't be called back, and would start after Ctrl-C.
        running = [pool.submit(work, *job) for job in islice(jobs, size if processes else 2 * size)]
        while running:
            yield running.pop(0).result()
            running += [pool.submit(work, *job) for job in islice(jobs, 1)]


@contextlib.contextmanager
def _pool(workers: int | Cluster, processes: bool) -> Iterator[tuple[Executor, int]]:
    pool: Executor
    if isinstance(workers, Cluster):
        pool = cluster = _RayExecutor(workers.address)
        workers = cluster.cores
    elif processes:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _end_with_the_parent)
    else:
        pool = ThreadPoolExecutor(workers)
    try:
        yield pool, workers
    except Exception as error:
        cause = getattr(error, "cause", None)  # Ray wraps what a job raised in its traceback
        raise cause if isinstance(cause, UsageError) else error from None
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_the_parent() -> None:
    def watch(parent: Any) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, args=[multiprocessing.parent_process()], daemon=True).start()


class _RayExecutor(Executor):
    def __init__(self, address: str) -> None:
        try:
            import ray
        except ImportError:
            raise UsageError("A Ray cluster needs the `ray` extra: pip install '.[ray]'") from None
        try:
            if not ray.is_initialized():
                ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
        except (ConnectionError, ValueError) as error:
            raise UsageError(f"Can't reach a Ray cluster at {address}: {error}") from None
        self._ray = ray
        self.cores = max(1, int(ray.cluster_resources().get("CPU", 1)))

    def submit(self, work: Callable[..., R], /, *arguments: Any, **keywords: Any) -> Future[R]:
        remote: Any = self._ray.remote(max_retries=RETRIES)(_call)
        return remote.remote(work, arguments).future()


def _call(work: Callable[..., R], arguments: tuple[Any, ...]) -> R:
    return work(*arguments)
