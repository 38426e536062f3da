"""Keeps networks clear of what a whole process shares: the global generators, and torch's threads."""

import contextlib
import multiprocessing
from collections.abc import Iterator

import torch

from hagglegym.envs.core.forks import ProcessLock, in_forked_children

GLOBAL_GENERATORS = ProcessLock()  # held by whoever draws from them, so that runs in threads stay apart


@contextlib.contextmanager
def own_generator(seed: int = 0) -> Iterator[None]:
    """Torch draws a new module's weights from its global generator. This leaves that as a user's program had it."""
    with GLOBAL_GENERATORS, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _use_one_thread() -> None:
    """Torch's threads don't survive a fork, and a child that gives them work waits for ever."""
    torch.set_num_threads(1)


in_forked_children(_use_one_thread)
if multiprocessing.parent_process() and multiprocessing.get_start_method(allow_none=True) == "fork":
    _use_one_thread()  # the fork came before this import
