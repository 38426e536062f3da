"""Writing files without losing anything of the user's."""

import os
from pathlib import Path

from hagglegym.envs.errors import UsageError


def write_atomically(path: Path, content: bytes) -> None:
    """Readers see the old file or the new one, whenever the writer dies."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: bytes) -> None:
    """Write where the user asked, making the folders on the way."""
    make_folder(path.parent)
    try:
        write_atomically(path, content)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}.") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"Can't make the folder {folder}: {error.strerror}.") from None


def claim_numbered(folder: Path, stem: str, suffix: str, number: int = 0) -> tuple[Path, int]:
    """Create the first free `stem-0000suffix` from `number` on, so that no other process takes the same name."""
    make_folder(folder)
    while True:
        path = folder / f"{stem}-{number:04}{suffix}"
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            number += 1
        except OSError as error:
            raise UsageError(f"Can't write {path}: {error.strerror}.") from None
        else:
            return path, number
