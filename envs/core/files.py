"""Writing files without losing anything of the user's."""

import contextlib
import csv
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from hagglegym.envs.core.errors import UsageError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
DRAFT = ".draft-"  # begins the name of a folder that is still being filled, or whose writer was killed


def require_unused(folder: Path, leftovers: tuple[str, ...] = ()) -> None:
    def counts(path: Path) -> bool:
        return path.name not in leftovers and not path.name.startswith(DRAFT)

    if folder.exists() and (not folder.is_dir() or any(map(counts, folder.iterdir()))):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another: nothing is overwritten.")


def require_new_file(path: Path) -> None:
    """Checked before the work, so that none is lost to a mistyped path."""
    if path.exists():
        raise UsageError(f"{path} already exists. Choose another: nothing is overwritten.")
    _require_writable(path, path.absolute().parents)


def require_new_folder(folder: Path) -> None:
    """Likewise. An empty one will do."""
    require_unused(folder)
    _require_writable(folder, [folder, *folder.absolute().parents])


def _require_writable(path: Path, folders: Sequence[Path]) -> None:
    """By trying the nearest that exists, since permissions don't tell the whole story."""
    nearest = next(folder for folder in folders if folder.exists() or folder.is_symlink())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError:
        raise UsageError(f"Can't write {path}: {nearest} is not a folder that can be written to.") from None


@contextlib.contextmanager
def drafted_folder(folder: Path) -> Iterator[Path]:
    """Yields a place for the folder's files. They move in only once all are written, so a failure blocks no retry."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(prefix=DRAFT, dir=folder))
        try:
            yield draft
            written = list(draft.iterdir())
            if taken := [path.name for path in written if (folder / path.name).exists()]:
                raise UsageError(f"{folder / taken[0]} already exists. Choose another folder: nothing is overwritten.")
            for path in written:
                path.rename(folder / path.name)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise UsageError(f"Can't write to {folder}: {error.strerror or error}.") from None


def write_atomically(path: Path, content: bytes) -> None:
    with drafted(path) as file:
        file.write(content)


@contextlib.contextmanager
def drafted(path: Path) -> Iterator[BinaryIO]:
    """Readers see the old file or the new one, whenever the writer dies."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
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


def write_csv(path: Path, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """For spreadsheets: marked as UTF-8, and with an apostrophe before any text that could pass for a formula."""
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
            for row in itertools.chain([headers], rows)
        )
