"""The file that keeps a person's game. Another server may have the same one open."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import write_file
from hagglegym.envs.viewing.replay.file import MAX_FILE_BYTES

PATIENCE = 10  # seconds to wait for another server to finish its move


class SaveFile:
    """It is written only while it still holds what this server last saw there, so nobody's moves are overwritten."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._seen = self._read()
        name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
        self._lock = FileLock(Path(tempfile.gettempdir()) / f"hagglegym-{name}.lock", timeout=PATIENCE)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other servers from saving meanwhile. It may be nested."""
        try:
            self._lock.acquire()
        except Timeout:
            raise UsageError(f"Another server is busy with {self.path}.") from None
        except OSError as error:
            raise UsageError(f"Can't lock {self.path} with {self._lock.lock_file}: {error.strerror}.") from None
        try:
            yield
        finally:
            self._lock.release()

    def write(self, content: bytes) -> None:
        with self.locked():
            if self._read() not in (self._seen, b""):
                raise UsageError(
                    f"Another server or program has changed {self.path}. "
                    "Play on in that server's page, or stop this one and resume the game."
                )
            write_file(self.path, content)
            self._seen = content

    def _read(self) -> bytes:
        try:
            if not self.path.is_file():
                return b""
            with self.path.open("rb") as file:
                return file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise UsageError(f"Can't read {self.path}: {error.strerror}.") from None
