"""Errors that are the user's to fix, and the checks that raise them."""

import difflib
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, TypeVar

T = TypeVar("T")


class UsageError(ValueError):
    """A mistake in how the package was called. The command line prints it and exits 2."""


class Unsaved(UsageError):
    """The work is done, and saving its `result` failed."""

    def __init__(self, message: str, result: Any = None) -> None:
        super().__init__(message)
        self.result = result


class UnexpectedKeyword(UsageError, TypeError):
    """Libraries try out keywords, and take one back only after a `TypeError` in Python's own words."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> UsageError:
    """The error for a name that does not exist, with the nearest ones that do."""
    choices = list(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices, n=3, cutoff=0.6)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."
    return UsageError(f"Unknown {kind} {name!r}.{hint} {listing}")


def look_up(kind: str, name: str, known: Mapping[str, T]) -> T:
    if not isinstance(name, str) or name not in known:
        raise unknown(kind, name, known)
    return known[name]


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UsageError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return int(value)


def true_or_false(name: str, value: object) -> bool:
    """Text is refused, since Python takes "false" for true."""
    if value not in (True, False):
        raise UsageError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def by_name(name: str, values: Mapping[str, Any] | None) -> dict[str, Any]:
    """An optional argument such as `settings`, as a dict of its own."""
    if not isinstance(values, Mapping | None):
        raise UsageError(f"{name} must be a dict from names to values, not {values!r}.")
    return {str(key): value for key, value in (values or {}).items()}
