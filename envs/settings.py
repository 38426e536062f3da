"""Validated settings, for games, baselines and recipes alike."""

import contextlib
import json
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import pydantic

from hagglegym.envs.errors import UsageError, unknown
from hagglegym.envs.records import Array, pack

MAX_FILE_BYTES = 1_000_000


def setting(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a setting whose default is this project's choice."""
    return pydantic.Field(default, description=meaning, ge=low, le=high)


def fixed(default: Any, meaning: str, low: float | None = None, high: float | None = None) -> Any:
    """Declare a setting whose default is a fact of the original game."""
    return pydantic.Field(default, description=meaning, ge=low, le=high, json_schema_extra={"fixed": True})


def checked_table(value: Any, place: str, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    """A table from a user's file with its keys tidied, once it has the required ones and no strange ones."""
    table = tidy_keys(value, place)
    for key in table:
        if key not in required + optional:
            raise UsageError(f"{place}: {unknown('key', key, required + optional)}")
    for key in required:
        if key not in table:
            strayed = any(isinstance(inner, Mapping) and key in inner for inner in table.values())
            raise UsageError(f"{place}: `{key}` is missing." + " Put it above the first [table]." * strayed)
    return table


def tidy_keys(value: Any, place: str) -> dict[str, Any]:
    """Letter case and stray spaces carry no meaning in a key."""
    if not isinstance(value, Mapping):
        raise UsageError(f"{place} should be a table, not {value!r}.")
    table: dict[str, Any] = {}
    for key, entry in value.items():
        if (tidy := " ".join(str(key).lower().split())) in table:
            raise UsageError(f"{place}: `{tidy}` is given twice.")
        table[tidy] = entry
    return table


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True)

    @pydantic.field_validator("*", mode="before")
    @classmethod
    def _read_as_typed(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        kind = cls.model_fields[str(info.field_name)].annotation
        if isinstance(value, bool) and kind in (int, float):
            raise ValueError("should be a number")
        if not isinstance(value, str):
            return value
        if kind in (int, float):
            with contextlib.suppress(ValueError):
                return float(value)  # takes 1e6 and 1_000_000, which int() and pydantic do not both take
        return value.strip() if kind is str else value.strip().lower()

    def updated(self, changes: Mapping[str, Any], owner: str) -> Self:
        """A copy with `changes` applied. `owner` names the thing in error messages."""
        known = type(self).model_fields
        changes = {str(key).strip().lower(): value for key, value in changes.items()}
        for key in changes:
            if key not in known:
                raise unknown(f"{owner} setting", key, known)
        try:
            return self.model_validate({**dict(self), **changes})
        except pydantic.ValidationError as error:
            problems = "; ".join(_explain(problem, changes) for problem in error.errors())
            raise UsageError(f"Bad {owner} setting: {problems}.") from None

    def record(self, **extra: Any) -> Array:
        """The numeric settings, and any `extra` values, as a record for compiled code."""
        numbers = {name: value for name, value in self if isinstance(value, int | float)}
        return pack(**{**numbers, **extra})


def _explain(problem: Any, given: Mapping[str, Any]) -> str:
    reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if not problem["loc"]:
        return str(reason)
    name = ".".join(map(str, problem["loc"]))
    return f"{name}={given.get(name, problem['input'])!r} {reason}"


def read_toml(path: str | Path) -> dict[str, Any]:
    """A user's TOML file, in whichever Unicode encoding their editor chose."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise UsageError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes.")
    try:
        return tomllib.loads("\n".join(data.decode(json.detect_encoding(data), "replace").splitlines()))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from None


def parse_assignments(assignments: list[str]) -> dict[str, str]:
    """`["a=1", "b=2"]` as a dict."""
    for assignment in assignments:
        if "=" not in assignment:
            raise UsageError(f"Expected key=value, not {assignment!r}.")
    return dict(assignment.split("=", 1) for assignment in assignments)
