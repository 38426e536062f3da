"""A deadline for Ctrl-C, since Python sees no signal while it waits for a kernel, the compiler or a worker thread."""

import contextlib
import os
import select
import signal
import socket
import threading
import time

from hagglegym.envs.core.files import remove_locks

GRACE_SECONDS = 1.5  # for the command to stop by itself,
SAVING_SECONDS = 10  # and so many more if it is training
INTERRUPTED = 130
SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it


def enforce_ctrl_c() -> None:
    """For the rest of this process. Files are written under draft names, so ending it abruptly damages none."""
    listener, announcer = socket.socketpair()
    announcer.setblocking(False)
    signal.set_wakeup_fd(announcer.detach(), warn_on_full_buffer=False)  # written to at once, whatever Python is doing
    threading.Thread(target=_end_after_ctrl_c, args=[listener, signal.getsignal(signal.SIGINT)], daemon=True).start()


def _end_after_ctrl_c(listener: socket.socket, usual_handler: object) -> None:
    while (number := listener.recv(1)) != bytes([signal.SIGINT]):
        if not number:
            return
    time.sleep(GRACE_SECONDS)
    if signal.getsignal(signal.SIGINT) is not usual_handler:  # training has put the signal off
        _say("Finishing this update, to save it. Another Ctrl-C stops at once.")
        select.select([listener], [], [], SAVING_SECONDS)
    _say("Stopped. Whatever was saved before is whole.")
    remove_locks()
    os._exit(INTERRUPTED)


def _say(sentence: str) -> None:
    with contextlib.suppress(OSError):
        os.write(2, f"{SHOW_CURSOR if os.isatty(2) else ''}\n{sentence}\n".encode())
