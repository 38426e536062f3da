"""The threads of one job take turns at users' code, which need not be thread-safe.

Each job has a lock of its own, so a policy may start a job of its own without waiting for itself.
"""

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from hagglegym.envs.core.errors import T

_this_thread = threading.local()


def turn_taking() -> Callable[[], None]:
    """An initializer for the threads of one pool."""
    lock = threading.RLock()
    return lambda: setattr(_this_thread, "lock", lock)


def in_turn(work: Callable[..., T], *arguments: Any) -> T:
    with getattr(_this_thread, "lock", contextlib.nullcontext()):
        return work(*arguments)
