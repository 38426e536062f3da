"""Writing files without losing anything of the user's."""

import contextlib
import csv
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from hagglegym.envs.core.errors import UsageError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def require_unused(folder: Path, leftovers: tuple[str, ...] = ()) -> None:
    if folder.exists() and (not folder.is_dir() or any(path.name not in leftovers for path in folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another: nothing is overwritten.")


def require_new_file(path: Path) -> None:
    """Checked before the work, so that none is lost to a mistyped path."""
    if path.exists():
        raise UsageError(f"{path} already exists. Choose another: nothing is overwritten.")
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UsageError(f"Can't write {path}: {nearest} is not a folder that can be written to.")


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
