"""A spatial index: which robots, or which jobs, lie within so many cells of a place, as the crow flies.

Those cells make a diamond, whose sides run along the floor's diagonals. For each diagonal, the index keeps the set of
the items that lie before it, with a bit for each. Four such sets give a diamond of any size exactly.
"""

import numpy as np

from hagglegym.envs.kit import Array, Record, count_bits, layout, lowest_bit, rule

WORD_BITS = 64
RISING, FALLING = 0, 1  # the diagonals on which x + y is constant, and those on which x - y is


def words_for(items: int) -> int:
    return -(-items // WORD_BITS)


def index_layout(room: int, width: int, height: int) -> np.dtype:
    """For up to `room` items, on a floor of at most this size."""
    word = np.min_scalar_type(2 ** min(room, WORD_BITS) - 1)
    return layout(
        items=np.int32, height=np.int16, diagonals=np.int16, before=(word, (words_for(room), width + height, 2))
    )


@rule
def bit_of(item: int) -> np.uint64:
    """In its word."""
    return np.uint64(1) << np.uint64(item) % np.uint64(WORD_BITS)


@rule
def word_of(item: int) -> np.uint64:
    return np.uint64(item) // np.uint64(WORD_BITS)


@rule
def take_first(word: int, bits: np.uint64) -> tuple[int, np.uint64]:
    """The first item in this word of a set, and the others."""
    return word * WORD_BITS + lowest_bit(np.int64(bits)), bits & (bits - np.uint64(1))  # type: ignore[arg-type]


@rule
def size_of(bits: np.uint64) -> int:
    return count_bits(np.int64(bits))  # type: ignore[arg-type]


@rule
def words_in(index: Record) -> int:
    return min(len(index["before"]), (int(index["items"]) + WORD_BITS - 1) // WORD_BITS)


@rule
def begin_index(index: Record, config: Record, items: int) -> None:
    """Empty it. Then `add_to_index` each of the items, which are numbered from 0, and `finish_index`."""
    index["items"] = items
    index["height"] = config["height"]
    index["diagonals"] = config["width"] + config["height"] - 1
    before = index["before"]
    for word in range(words_in(index)):
        for diagonal in range(int(index["diagonals"]) + 1):
            before[word, diagonal, RISING] = before[word, diagonal, FALLING] = 0


@rule
def add_to_index(index: Record, item: int, cell: Record) -> None:
    rising, falling = _diagonals_of(index, cell)
    index["before"][word_of(item), np.uint64(rising + 1), RISING] |= bit_of(item)
    index["before"][word_of(item), np.uint64(falling + 1), FALLING] |= bit_of(item)


@rule
def finish_index(index: Record) -> None:
    """What lies before one diagonal lies before all the later ones."""
    before = index["before"]
    for word in range(words_in(index)):
        rising = falling = np.uint64(0)
        for diagonal in range(int(index["diagonals"]) + 1):
            rising |= before[word, diagonal, RISING]
            falling |= before[word, diagonal, FALLING]
            before[word, diagonal, RISING] = rising
            before[word, diagonal, FALLING] = falling


@rule
def _diagonals_of(index: Record, cell: Record) -> tuple[int, int]:
    return int(cell["x"]) + int(cell["y"]), int(cell["x"]) - int(cell["y"]) + int(index["height"]) - 1


@rule
def within(index: Record, word: int, cell: Record, radius: int) -> np.uint64:
    """One word of the set of items whose `straight_distance` is at most `radius`. With -1 there are none."""
    rising, falling = _diagonals_of(index, cell)
    return _between(index, word, RISING, rising, radius) & _between(index, word, FALLING, falling, radius)


@rule
def _between(index: Record, word: int, direction: int, middle: int, radius: int) -> np.uint64:
    # Unsigned, so that compiled code need not allow for counting from the end.
    first = np.uint64(max(middle - radius, 0))
    past = np.uint64(min(middle + radius + 1, int(index["diagonals"])))
    return np.uint64(index["before"][word, past, direction]) & ~np.uint64(index["before"][word, first, direction])


@rule
def count_within(index: Record, cell: Record, radius: int, among: Array) -> int:
    """Of the items in the set `among`."""
    count = 0
    for word in range(len(among)):  # a loop of fixed length unrolls, where another would become slow vector code
        if among[word]:
            count += size_of(within(index, word, cell, radius) & among[word])
    return count
