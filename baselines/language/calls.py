"""Putting decisions to a model: several at once, again after an error, and again after a reply with no move."""

import asyncio
import functools
import inspect
import os
import threading
import time
import weakref
from collections.abc import Awaitable, Collection, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from datetime import UTC, datetime
from typing import Any

import tenacity

from hagglegym.baselines.language.answers import Answer, Reader
from hagglegym.baselines.language.ledger import Ledger, Stopped
from hagglegym.baselines.language.options import LanguagePolicy
from hagglegym.baselines.language.prompts import asked_again
from hagglegym.baselines.language.transcript import Call, Question
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.viewing.replay.file import Said

LONGEST_WAIT = 60.0  # seconds
MISTAKES = (UsageError, TypeError, NameError, AttributeError, ImportError)  # which waiting will not cure

# Starting threads anew for each batch is slow on a busy machine. They end when their policy is dropped.
_pools: weakref.WeakKeyDictionary[LanguagePolicy, ThreadPoolExecutor] = weakref.WeakKeyDictionary()


class _Failed(Exception):
    """The user's function raised this one's cause."""


class Batch:
    """Decisions that are in flight together. Once one fails for good, the others make no new calls."""

    def __init__(self, options: LanguagePolicy, reader: Reader, ledger: Ledger) -> None:
        self._options, self._reader, self._ledger = options, reader, ledger
        self._given_up = threading.Event()

    def decide(self, decisions: Sequence[tuple[Question, Collection[str]]]) -> list[Said]:
        """Each is a first question, with its legal moves."""
        if self._options.concurrency == 1:
            return [self._decide(*decision) for decision in decisions]
        pool, futures = _pools.setdefault(self._options, ThreadPoolExecutor(self._options.concurrency)), []
        try:
            for decision in decisions:
                futures.append(pool.submit(self._decide, *decision))
            wait(futures)
        finally:
            self._given_up.set()
            wait(futures)  # after Ctrl-C, the calls in flight still end and are written down
        for future in futures:
            if (error := future.exception()) and not isinstance(error, CancelledError):
                raise error
        return [future.result() for future in futures]

    def _decide(self, first: Question, legal: Collection[str]) -> Said:
        question, replies = first, []
        try:
            for attempt in range(1, self._options.tries + 1):
                recalled = self._ledger.recall(question)
                reply = self._call_with_retries(question, legal) if recalled is None else recalled
                replies.append(reply)
                move, problem = self._reader.read(reply, legal)
                if problem is None:
                    break
                again = {"attempt": attempt + 1, "prompt": asked_again(first.prompt, reply, problem, sorted(legal))}
                question = first.model_copy(update=again)
        except BaseException:
            self._given_up.set()
            raise
        return Said(step=first.step, seat=first.seat, replies=replies, move=move)

    def _call_with_retries(self, question: Question, legal: Collection[str]) -> str:
        backoff = self._options.backoff
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(lambda e: type(e) is _Failed and not isinstance(e.__cause__, MISTAKES)),
            stop=tenacity.stop_after_attempt(1 + self._options.retries),
            wait=tenacity.wait_exponential(backoff, LONGEST_WAIT) + tenacity.wait_random(0, backoff),
            sleep=tenacity.sleep_using_event(self._given_up),
            reraise=True,
        )
        try:
            return retrying(self._call, question, legal)
        except _Failed as failure:
            calls = retrying.statistics["attempt_number"]
            times = f" {calls} times in a row" if calls > 1 else ""
            raise Stopped(f"A call to {question.model!r} failed{times}: {failure}".rstrip(".") + ".") from failure

    def _call(self, question: Question, legal: Collection[str]) -> str:
        if self._given_up.is_set():
            raise CancelledError
        self._ledger.charge()
        began, clock = datetime.now(UTC), time.perf_counter()

        def note(reply: str | None, answer: Answer, error: str | None) -> None:
            when = began.isoformat(timespec="milliseconds")
            outcome = {"reply": reply, **answer._asdict(), "error": error}
            self._ledger.note(Call(**dict(question), **outcome, time=when, seconds=time.perf_counter() - clock))

        try:
            reply = _as_text(self._options.model(question.prompt))
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            note(None, Answer(None), cause)
            raise _Failed(cause) from error
        note(reply, self._reader.read(reply, legal), None)
        return reply


def _as_text(reply: Any) -> str:
    if inspect.isawaitable(reply):
        with _starting:
            loop = _event_loop(os.getpid())
        reply = asyncio.run_coroutine_threadsafe(_awaited(reply), loop).result()
    if not isinstance(reply, str):
        raise TypeError(f"the function should return text, not {reply!r:.100}")
    return reply.encode(errors="replace").decode()  # half of a surrogate pair could not be saved


async def _awaited(reply: Awaitable[Any]) -> Any:
    return await reply


_starting = threading.Lock()


@functools.cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for good, since clients keep connections on it. It has its own thread, since a notebook's has a loop."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
