"""A forked child waits for no thread that was left behind in its parent."""

import multiprocessing
import os
import threading

import pytest

import hagglegym
from hagglegym.envs.compiled import cache
from hagglegym.envs.core.forks import ProcessLock

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system can't fork")


def succeeds_in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)
    child.kill()
    return child.exitcode == 0


async def awaited(prompt):
    return "share"


@pytest.mark.parametrize("model", [lambda prompt: "share", awaited], ids=["plain", "async"])
def test_a_policy_that_has_been_used_plays_in_a_child(model):
    policy = hagglegym.language_policy(model, concurrency=2)

    def play():
        evaluation = hagglegym.evaluate_policies("dilemma", policy, against="tit_for_tat", deals=2)
        assert evaluation.results[0].mean == 30

    play()
    assert succeeds_in_a_child(play)
    play()


def test_a_lock_that_another_thread_holds_is_free_in_a_child():
    lock = ProcessLock()
    turns = threading.Barrier(2)

    def hold():
        with lock:
            turns.wait()
            turns.wait()

    threading.Thread(target=hold, daemon=True).start()
    turns.wait()
    assert succeeds_in_a_child(lock.__enter__)
    turns.wait()
    with lock:
        assert succeeds_in_a_child(lock.__exit__), "the thread that forked still holds it"


def test_a_child_can_compile_although_another_thread_was_compiling():
    started = threading.Event()

    def compile_slowly():
        with cache._compiling:
            started.set()
            threading.Event().wait(0.2)

    threading.Thread(target=compile_slowly).start()
    started.wait()
    assert succeeds_in_a_child(cache._compiling.acquire)
