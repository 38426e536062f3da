"""Named observation fields. Rules write them by name, and learners read them as one flat vector."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.records import Array, Record, layout


@dataclass(frozen=True)
class Feature:
    """One number, an array of them (`shape`), or records made of further `parts`."""

    name: str
    meaning: str
    low: float = 0.0
    high: float = 1.0
    shape: tuple[int, ...] = ()
    parts: tuple["Feature", ...] = ()


class Features:
    """A whole observation: its record type, and the name and bounds of each number in it."""

    def __init__(self, *fields: Feature) -> None:
        self.fields = fields
        self.dtype = _layout(fields)
        self.names, numbers = zip(*_flatten(fields, ""), strict=True)
        self.size = len(self.names)
        self.low = np.array([number.low for number in numbers], np.float32)
        self.high = np.array([number.high for number in numbers], np.float32)

    def named(self, observations: Array) -> Array:
        """Flat observations as records, so that `named(batch)["battery"]` works."""
        if np.shape(observations)[-1:] != (self.size,):
            given = f"a {type(observations).__name__} of shape {np.shape(observations)}"
            raise UsageError(f"Expected observations of {self.size} numbers each, not {given}.")
        return np.ascontiguousarray(observations, np.float32).view(self.dtype)[..., 0]

    def flat(self, records: Array) -> Array:
        """The same memory as vectors: the reverse of `named`."""
        return np.ndarray((*records.shape, self.size), np.float32, records)

    def in_words(self, observation: Record) -> Iterator[str]:
        """A line for each field of one observation, with its meaning."""
        return _in_words(self.fields, observation, "")


def _in_words(fields: Sequence[Feature], observation: Record, prefix: str) -> Iterator[str]:
    for field in (field for field in fields if math.prod(field.shape)):
        name, values = prefix + field.name, observation[field.name]
        if not field.parts:
            yield f"{name}: {' '.join(f'{value:.3g}' for value in np.ravel(values))} ({field.meaning})"
            continue
        for index in np.ndindex(field.shape):
            part = values[index] if index else values
            yield from _in_words(field.parts, part, name + "".join(f"[{i}]" for i in index) + ".")


def _layout(fields: Sequence[Feature]) -> np.dtype:
    present = (field for field in fields if math.prod(field.shape))
    return layout(**{f.name: (_layout(f.parts) if f.parts else np.float32, f.shape) for f in present})


def _flatten(fields: Sequence[Feature], prefix: str) -> Iterator[tuple[str, Feature]]:
    for field in fields:
        for index in np.ndindex(field.shape):
            name = prefix + field.name + "".join(f"[{i}]" for i in index)
            yield from _flatten(field.parts, f"{name}.") if field.parts else [(name, field)]
