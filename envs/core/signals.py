"""Putting off Ctrl-C and SIGTERM until the work is saved."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def deferred_signals(on_signal: Callable[[], object] = lambda: None) -> Iterator[list[int]]:
    """Yields a list of those that have come. The first takes effect after the block, and a second Ctrl-C at once.

    A SIGTERM then goes to the program's own handler, or else exits as the shell expects, but with unwinding.
    """
    received: list[int] = []

    def note(number: int, _: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)
        on_signal()

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    before = {number.value: signal.signal(number, note) for number in numbers if signal.getsignal(number) is not None}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    for number in received[:1]:
        if callable(handler := before[number]):
            handler(number, None)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
