"""Records of named numbers, which the learned policies read as flat vectors."""

import numpy as np

from hagglegym.envs.kit import Array, layout

PIP_UNIT = 10  # dividing by these brings an input roughly between 0 and 1
CARD_UNIT = 3
LEAF_UNIT = 20


def numbers(singles: str, **arrays: int) -> np.dtype:
    """A record type with one number for each word of `singles`, and then the `arrays` of these lengths."""
    fields = {name: (np.float32, size) for name, size in arrays.items()}
    return layout(**dict.fromkeys(singles.split(), np.float32), **fields)


def size_of(kind: np.dtype) -> int:
    return kind.itemsize // np.float32().itemsize


def flat(records: Array) -> Array:
    """With a further axis for each record's numbers."""
    return records[..., None].view(np.float32)
