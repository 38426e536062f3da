"""Some tables as compiled code outside the engine steps them: their arrays, and the addresses of their kernels.

Such code compiles in a moment, since it holds no copy of the rules. Each rule here is `Tables`' method of that name.
"""

from typing import NamedTuple

from hagglegym.envs.compiled import call_kernel, inlined_rule
from hagglegym.envs.core.records import Array


class Handle(NamedTuple):
    tables: Array
    memory: Array
    config: Array
    batch: Array
    lineup: Array
    pools: Array
    chances: Array
    log: Array
    observe: int
    answer: int
    advance: int
    collect: int
    deal: int


class Seats(NamedTuple):
    """Some of the caller's seats, with room for what a step takes and gives."""

    rows: Array
    numbers: Array
    actions: Array
    rewards: Array
    illegal: Array
    status: Array
    elapsed: Array


@inlined_rule
def write_observations(handle: Handle, rows: Array, numbers: Array, observations: Array, masks: Array) -> None:
    call_kernel(handle.observe, (handle.tables, handle.config, rows, numbers, observations, masks))


@inlined_rule
def step(handle: Handle, rows: Array, seats: Seats) -> None:
    """`seats` are all the caller's at these tables, and their actions are legal."""
    call_kernel(handle.answer, (handle.tables, handle.config, seats.rows, seats.numbers, seats.actions, False))
    _advance(handle, rows)
    outcome = seats.rewards, seats.illegal, seats.status, seats.elapsed
    call_kernel(handle.collect, (handle.tables, seats.rows, seats.numbers, *outcome))


@inlined_rule
def deal(handle: Handle, rows: Array) -> None:
    draws = handle.lineup, handle.pools, handle.chances
    call_kernel(handle.deal, (handle.tables, handle.memory, handle.config, handle.batch, *draws, rows))
    _advance(handle, rows)


@inlined_rule
def _advance(handle: Handle, rows: Array) -> None:
    arrays = handle.tables, handle.memory, handle.config, handle.batch, handle.lineup, handle.log
    call_kernel(handle.advance, (*arrays, rows))
