"""A deadline for Ctrl-C, since Python sees no signal while it waits for a kernel, the compiler or a worker thread."""

import contextlib
import os
import signal
import socket
import threading
import time

from hagglegym.envs.core.files import remove_locks

GRACE_SECONDS = 1.5  # for the command to stop by itself, as training does after saving
INTERRUPTED = 130
SHOW_CURSOR = "\x1b[?25h"  # a progress bar hides it


def enforce_ctrl_c() -> None:
    """For the rest of this process. Files are written under draft names, so ending it abruptly damages none."""
    listener, announcer = socket.socketpair()
    announcer.setblocking(False)
    signal.set_wakeup_fd(announcer.detach(), warn_on_full_buffer=False)  # written to at once, whatever Python is doing
    threading.Thread(target=_end_after_ctrl_c, args=[listener], daemon=True).start()


def _end_after_ctrl_c(listener: socket.socket) -> None:
    while (number := listener.recv(1)) != bytes([signal.SIGINT]):
        if not number:
            return
    time.sleep(GRACE_SECONDS)
    with contextlib.suppress(OSError):
        os.write(2, f"{SHOW_CURSOR if os.isatty(2) else ''}\nStopped. Whatever was saved before is whole.\n".encode())
    remove_locks()
    os._exit(INTERRUPTED)
