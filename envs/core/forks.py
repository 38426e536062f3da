"""A forked child inherits its parent's locks and pools, but none of the threads that would serve them."""

import os
import threading
from collections.abc import Callable


def in_forked_children(repair: Callable[[], object]) -> None:
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=repair)


class ProcessLock:
    """A reentrant lock for a module to keep. A child finds it free, unless the thread that forked holds it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        in_forked_children(self._free)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *error: object) -> None:
        self._lock.release()

    def _free(self) -> None:
        if self._lock.acquire(blocking=False):
            self._lock.release()
        else:
            self._lock = threading.RLock()
