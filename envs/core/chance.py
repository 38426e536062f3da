"""Counter-based random streams (SplitMix64), one for each source of chance.

A stream is a record inside the state, so a copy of the state copies its luck. Its numbers depend on the
deal's key and the stream's number alone, never on what another stream has drawn.
"""

import math

import numpy as np

from hagglegym.envs.compiled import rule
from hagglegym.envs.core.records import Array, Record, layout

STREAM = layout(counter=np.uint64)

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MIX = np.uint64(0x94D049BB133111EB)
_APART = np.uint64(0x6A09E667F3BCC909)


@rule
def derive(key: np.uint64, number: int) -> np.uint64:
    """The `number`th 64 bits under `key`. They serve as a draw, or as a further key."""
    # The ufuncs wrap around silently when run as plain Python, where the operators would warn.
    bits = np.add(np.uint64(key), np.multiply(np.add(np.uint64(number), np.uint64(1)), _STRIDE))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), _FIRST_MIX)
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), _SECOND_MIX)
    return bits ^ (bits >> np.uint64(31))


@rule
def open_stream(stream: Record, key: np.uint64, number: int) -> None:
    stream["counter"] = derive(key, number)


@rule
def uniform_for(stream: Record, subject: int) -> float:
    """A draw in [0, 1) that belongs to `subject`: asking again gives the same one, and uses none up."""
    return float(derive(stream["counter"], subject) >> np.uint64(11)) * 2.0**-53


@rule
def uniform(stream: Record) -> float:
    """The next draw in [0, 1)."""
    draw = uniform_for(stream, 0)
    stream["counter"] = np.add(stream["counter"], _STRIDE)
    return draw


@rule
def keyed_uniform(stream: Record, subject: int) -> float:
    """A draw in [0, 1) that belongs to `subject`. It uses none up, and is independent of those of `uniform`."""
    return float(derive(derive(stream["counter"] ^ _APART, 0), subject) >> np.uint64(11)) * 2.0**-53


@rule
def below(stream: Record, limit: int) -> int:
    """A whole number from 0 to `limit - 1`."""
    return int(uniform(stream) * limit)


@rule
def poisson(stream: Record, mean: float) -> int:
    """Inverts one draw. Exact for means up to several hundred."""
    left = uniform(stream)
    chance = math.exp(-mean)
    count = 0
    while left >= chance > 0.0:
        left -= chance
        count += 1
        chance *= mean / count
    return count


@rule
def shuffle(stream: Record, items: Array) -> None:
    for last in range(len(items) - 1, 0, -1):
        other = below(stream, last + 1)
        items[last], items[other] = items[other], items[last]


@rule
def pick_allowed(stream: Record, mask: Array) -> int:
    """One of the indices at which `mask` is true, each as likely as the next."""
    allowed = 0
    for index in range(len(mask)):
        allowed += int(mask[index])
    to_skip = below(stream, allowed)
    for index in range(len(mask)):
        to_skip -= int(mask[index])
        if to_skip < 0:
            return index
    return -1


@rule
def act_at_random(state: Record, config: Record, seat: Record, options: Record, memory: Record) -> int:
    return pick_allowed(seat["luck"], seat["mask"])
