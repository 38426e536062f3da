"""The threads on which models are called. They outlast a job, and each process has its own."""

import asyncio
import functools
import threading
import weakref
from collections.abc import Awaitable
from concurrent.futures import ThreadPoolExecutor

from hagglegym.baselines.language.options import LanguagePolicy
from hagglegym.envs.core.errors import T
from hagglegym.envs.core.forks import ProcessLock, in_forked_children

_pools: weakref.WeakKeyDictionary[LanguagePolicy, ThreadPoolExecutor] = weakref.WeakKeyDictionary()
_starting = ProcessLock()


def pool_of(policy: LanguagePolicy) -> ThreadPoolExecutor:
    """Starting threads anew for each batch is slow on a busy machine. They end when their policy is dropped."""
    return _pools.setdefault(policy, ThreadPoolExecutor(policy.concurrency))


def result_of(awaitable: Awaitable[T]) -> T:
    async def awaited() -> T:
        return await awaitable

    with _starting:
        loop = _event_loop()
    return asyncio.run_coroutine_threadsafe(awaited(), loop).result()


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for good, since clients keep connections on it. It has its own thread, since a notebook's has a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


in_forked_children(_pools.clear)
in_forked_children(_event_loop.cache_clear)
