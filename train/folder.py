"""Taking charge of a run folder."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from hagglegym.baselines.runs.folder import MANIFEST
from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import LOCK, held, require_unused


@contextlib.contextmanager
def claimed(out: Path, resume: bool) -> Iterator[None]:
    """Hold the folder against other jobs. It must be unused, unless it holds the run to resume."""

    def check() -> None:
        if not (resume and (out / MANIFEST).exists()):
            require_unused(out, leftovers=(LOCK, f".{MANIFEST}.draft"))

    check()
    try:
        with held(out):
            check()  # another run may have come and gone meanwhile
            yield
    except OSError as error:
        hint = "The last checkpoint is whole: make room, and go on with --resume." if (out / MANIFEST).exists() else ""
        raise UsageError(f"Can't write to {out}: {error.strerror or error}. {hint}".strip()) from error
