"""Writing results to disk."""

import csv
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from hagglegym.envs.errors import UsageError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def require_unused(folder: Path, leftovers: tuple[str, ...] = ()) -> None:
    if folder.exists() and (not folder.is_dir() or any(path.name not in leftovers for path in folder.iterdir())):
        raise UsageError(f"{folder} already exists and is not an empty folder. Choose another: nothing is overwritten.")


def require_new_file(path: Path) -> None:
    """Checked before the work, so that none is lost to a mistyped path."""
    if path.exists():
        raise UsageError(f"{path} already exists. Choose another: nothing is overwritten.")
    if not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"Can't write {path}: {path.parent} is not a folder that can be written to.")


def write_csv(path: Path, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """For spreadsheets: marked as UTF-8, and with an apostrophe before any text that could pass for a formula."""
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows(
            [f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_STARTS) else cell for cell in row]
            for row in (headers, *rows)
        )
