"""A teacher's decisions, as a stream for imitation or as a dataset of whole episodes.

The tables have one learner, whose seat their teacher plays: `Tables(..., skip_forced=True, teacher=policy)`.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.game import Game, Status
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.records import Array
from hagglegym.envs.datasets.dataset import Builder
from hagglegym.envs.engine.tables import Tables

# Tables at once. They depend only on the game, so that a policy always sees the same batches.
STEP_BYTES, FEWEST_TABLES, MOST_TABLES = 2**19, 256, 2048
BLOCK_BYTES = 2**25
FORECAST_MARGIN = 1.2


class Lesson(NamedTuple):
    """A stretch of play, as `[time, table, ...]`. A game in which the teacher never has a choice takes one row."""

    observation: Array
    action_mask: Array
    action: Array
    reward: Array  # up to the next decision
    elapsed: Array
    terminated: Array
    truncated: Array
    seat: Array
    first: Array  # whether this row starts an episode
    last_reward: Array  # what a `View` carries at this decision
    last_elapsed: Array
    next_observation: Array  # as `[table, ...]`: where the next lesson starts
    next_seat: Array


def lessons(tables: Tables, length: int) -> Iterator[Lesson]:
    """Endless consecutive stretches, from tables that were just reset. A finished table moves on to its next deal."""
    everywhere, fresh = np.arange(tables.count), np.ones(tables.count, bool)
    reward, elapsed = np.zeros(tables.count), np.zeros(tables.count, int)
    while True:
        decisions, beforehand = _Decisions.empty(tables.game, length, tables.count), []
        for time in range(length):
            beforehand.append((tables.caller_seats[:, 0].copy(), fresh, reward, elapsed))
            _follow_teacher(tables, everywhere, step := decisions.at(time))
            fresh = step.status != Status.PLAYING.value
            reward, elapsed = np.where(fresh, 0.0, step.reward), np.where(fresh, 0, step.elapsed)
            if fresh.any():
                tables.deal(np.flatnonzero(fresh))
        seat, first, last_reward, last_elapsed = map(np.stack, zip(*beforehand, strict=True))
        yield Lesson(
            **decisions.by_name(),
            seat=seat,
            first=first,
            last_reward=last_reward,
            last_elapsed=last_elapsed,
            next_observation=tables.observe()[0],
            next_seat=tables.caller_seats[:, 0].copy(),
        )


def collect_deals(
    game: Game[Any], policy: Policy, against: Sequence[Policy], deals: range, seed: int, builder: Builder
) -> None:
    """Add an episode for each deal, with the policy in the seat that the deal draws."""
    count = min(max(STEP_BYTES // builder.decision_bytes, FEWEST_TABLES), MOST_TABLES)
    tables = None
    for done in range(0, len(deals), count):
        chunk = deals[done : done + count]
        if tables is None or tables.count != len(chunk):
            tables = Tables(game, len(chunk), None, against, skip_forced=True, teacher=policy)
        tables.start(seed, np.arange(chunk.start, chunk.stop))
        _add_episodes(tables, policy.name, builder)
        deal_bytes = builder.bytes / (done + len(chunk))
        if deal_bytes * len(deals) > builder.limit * FORECAST_MARGIN:  # refuse now, not at the end
            raise UsageError(
                f"{len(deals):,} deals would take about {deal_bytes * len(deals):,.0f} bytes, past a dataset's limit "
                f"of {builder.limit:,}. About {int(builder.limit / deal_bytes):,} fit: collect more with other seeds."
            )


def _add_episodes(tables: Tables, policy: str, builder: Builder) -> None:
    """Play the games that were just dealt to their ends."""
    records = tables.records
    playing = deciding = np.flatnonzero(records["status"] == Status.PLAYING.value)
    backlog, decisions = _Backlog(tables.game, max(BLOCK_BYTES // builder.decision_bytes, tables.count)), 0
    played: list[Array] = []  # the tables that were still playing, step by step
    while len(playing):
        builder.require_room(decisions := decisions + len(playing))
        step = backlog.next_rows(len(playing))
        _follow_teacher(tables, playing, step)
        played.append(playing)
        playing = playing[step.status == Status.PLAYING.value]
    if not decisions:
        return
    table = np.concatenate(played)
    time = np.repeat(np.arange(len(played)), [len(rows) for rows in played])
    lengths = np.bincount(table, minlength=tables.count)
    places = (lengths.cumsum() - lengths)[table] + time
    deals = records["next_deal"][deciding] - 1
    arrays = builder.add(lengths[deciding], *tables.observe(deciding), records["seed"][deciding], deals, policy)
    arrays["seat"][:] = np.repeat(tables.caller_seats[:, 0], lengths)
    for block in backlog.drain():
        own, places = np.split(places, [len(block.action)])
        for name, values in block.by_name().items():
            arrays[name][own] = values


class _Decisions(NamedTuple):
    """Room for decisions, and for what came of them."""

    observation: Array
    action_mask: Array
    action: Array
    reward: Array
    elapsed: Array
    status: Array

    @classmethod
    def empty(cls, game: Game[Any], *shape: int) -> "_Decisions":
        seen = np.empty((*shape, game.features.size), np.float32), np.empty((*shape, len(game.actions)), bool)
        return cls(*seen, *(np.empty(shape, dtype) for dtype in (np.int64, np.float64, np.int64, np.int8)))

    def at(self, rows: int | slice) -> "_Decisions":
        return _Decisions(*[array[rows] for array in self])

    def by_name(self) -> dict[str, Array]:
        arrays = self._asdict()
        status = arrays.pop("status")
        return arrays | {"terminated": status == Status.FINISHED.value, "truncated": status == Status.CUT_OFF.value}


class _Backlog:
    """Decisions in the order of play. Fresh memory costs several times less in large blocks than a step at a time."""

    def __init__(self, game: Game[Any], block_rows: int) -> None:
        self._game, self._block_rows = game, block_rows
        self._blocks: list[_Decisions] = []
        self._filled: list[int] = []

    def next_rows(self, count: int) -> _Decisions:
        if not self._blocks or self._filled[-1] + count > self._block_rows:
            self._blocks.append(_Decisions.empty(self._game, self._block_rows))
            self._filled.append(0)
        self._filled[-1] += count
        return self._blocks[-1].at(slice(self._filled[-1] - count, self._filled[-1]))

    def drain(self) -> Iterator[_Decisions]:
        while self._blocks:
            yield self._blocks.pop(0).at(slice(self._filled.pop(0)))


def _follow_teacher(tables: Tables, rows: Array, out: _Decisions) -> None:
    """Play one decision of the teacher's at these tables, which are all those in play, and write it down."""
    tables.write_observations(rows, tables.caller_seats.take(rows), out.observation, out.action_mask)
    out.action[:] = tables.advice()[rows]
    out.reward[:], _, out.status[:], out.elapsed[:] = tables.step(out.action, rows)
