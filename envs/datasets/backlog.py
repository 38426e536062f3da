"""Decisions that wait, in the order of play, until their episodes have ended and their places are known.

Fresh memory can cost more than the play itself. So they wait in as few bytes as will do, and in large blocks, which the
system supplies several times faster than small ones.
"""

from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.core.game import Game, Status
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.joint import JointTables
from hagglegym.envs.engine.tables import Tables

BLOCK_BYTES = 2**25
STATES_AT_ONCE = 256  # few enough to stay in the processor's cache


class Outcomes(NamedTuple):
    """Room for actions, and for what came of them."""

    action: Array
    reward: Array
    elapsed: Array
    status: Array

    @classmethod
    def empty(cls, *shape: int) -> "Outcomes":
        return cls(*(np.empty(shape, dtype) for dtype in (np.int64, np.float64, np.int64, np.int8)))

    def at(self, rows: int | slice) -> "Outcomes":
        return Outcomes(*[array[rows] for array in self])

    def by_name(self) -> dict[str, Array]:
        arrays = self._asdict()
        status = arrays.pop("status")
        return arrays | {"terminated": status == Status.FINISHED.value, "truncated": status == Status.CUT_OFF.value}


class _Observations:
    """Keeps what a seat saw just as the dataset will hold it."""

    def __init__(self, game: Game[Any]) -> None:
        self.block_bytes = BLOCK_BYTES
        self.row_types = [np.dtype((np.float32, (game.features.size,))), np.dtype((bool, (len(game.actions),)))]

    def note(self, tables: Tables, rows: Array, kept: list[Array]) -> None:
        tables.write_observations(rows, tables.caller_seats.take(rows), *kept)

    def write(self, kept: list[Array], places: Array, arrays: dict[str, Array]) -> None:
        arrays["observation"][places], arrays["action_mask"][places] = kept


class _States:
    """Keeps only the state. Each observation and mask is then written once, straight into its place."""

    def __init__(self, game: Game[Any]) -> None:
        self._tables = JointTables(game, STATES_AT_ONCE)
        self._raw = np.dtype((np.void, game.state.itemsize))  # NumPy would copy records field by field
        self.block_bytes = 8 * BLOCK_BYTES  # whole episodes, so that the dataset is written from front to back
        self.row_types = [self._raw]

    def note(self, tables: Tables, rows: Array, kept: list[Array]) -> None:
        kept[0][:] = tables.states.view(self._raw)[rows]

    def write(self, kept: list[Array], places: Array, arrays: dict[str, Array]) -> None:
        order = places.argsort(kind="stable")
        table_states = self._tables.states.view(self._raw)
        for unbroken in np.split(order, 1 + np.flatnonzero(np.diff(places[order]) > 1)):
            for start in range(0, len(unbroken), STATES_AT_ONCE):
                part = unbroken[start : start + STATES_AT_ONCE]
                rows = np.arange(len(part))
                own = slice(places[part[0]], places[part[-1]] + 1)
                table_states[: len(part)] = kept[0][part]
                self._tables.restate(rows)
                self._tables.write_observations(
                    rows, arrays["seat"][own], arrays["observation"][own], arrays["action_mask"][own]
                )


class Backlog:
    def __init__(self, game: Game[Any], most_tables: int) -> None:
        observation_bytes = game.features.dtype.itemsize
        self._keeper = _States(game) if 2 * game.state.itemsize < observation_bytes else _Observations(game)
        row_bytes = sum(kind.itemsize for kind in self._keeper.row_types)
        self._block_rows = max(self._keeper.block_bytes // row_bytes, most_tables)
        self._blocks: list[tuple[list[Array], Outcomes]] = []
        self._filled: list[int] = []
        self.decisions = 0

    def note(self, tables: Tables, rows: Array) -> Outcomes:
        """Keep what the learners at these tables see. Returns room for what they do."""
        if not self._blocks or self._filled[-1] + len(rows) > self._block_rows:
            kept = [np.empty(self._block_rows, kind) for kind in self._keeper.row_types]
            self._blocks.append((kept, Outcomes.empty(self._block_rows)))
            self._filled.append(0)
        kept, outcomes = self._blocks[-1]
        own = slice(self._filled[-1], self._filled[-1] + len(rows))
        self._keeper.note(tables, rows, [array[own] for array in kept])
        self._filled[-1] = own.stop
        self.decisions = self.decisions + len(rows)
        return outcomes.at(own)

    def drain(self, places: Array, arrays: dict[str, Array]) -> None:
        """Move the decisions to these rows of a dataset's arrays, whose `seat` must be filled in already."""
        while self._blocks:
            kept, outcomes = self._blocks.pop(0)
            filled = self._filled.pop(0)
            own, places = np.split(places, [filled])
            self._keeper.write([array[:filled] for array in kept], own, arrays)
            for name, values in outcomes.at(slice(filled)).by_name().items():
                arrays[name][own] = values
