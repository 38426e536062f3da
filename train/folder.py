"""Taking charge of a run folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from hagglegym.baselines.learned.run_folder import MANIFEST
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import require_unused

LOCK = ".lock"


@contextlib.contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    """Hold the folder against other runs. The system lets go of the lock however this process ends."""

    def check() -> None:
        if not (resume and (out / MANIFEST).exists()):
            require_unused(out, leftovers=(LOCK, f".{MANIFEST}.draft"))

    check()
    try:
        out.mkdir(parents=True, exist_ok=True)
        with FileLock(out / LOCK, blocking=False):
            check()  # another run may have come and gone meanwhile
            yield
    except Timeout:
        raise UsageError(f"Another run is writing to {out}.") from None
    except OSError as error:
        hint = "The last checkpoint is whole: make room, and go on with --resume." if (out / MANIFEST).exists() else ""
        raise UsageError(f"Can't write to {out}: {error.strerror or error}. {hint}".strip()) from error
