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
STEP_BYTES, FEWEST_TABLES, MOST_TABLES = 2**19, 128, 2048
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
    everywhere, first = np.arange(tables.count), np.ones(tables.count, bool)
    last_reward, last_elapsed = np.zeros(tables.count), np.zeros(tables.count, int)
    while True:
        steps = []
        for _ in range(length):
            step = _follow_teacher(tables, everywhere)
            steps.append(step | {"first": first, "last_reward": last_reward, "last_elapsed": last_elapsed})
            first = step["terminated"] | step["truncated"]
            last_reward, last_elapsed = np.where(first, 0.0, step["reward"]), np.where(first, 0, step["elapsed"])
            if first.any():
                tables.deal(np.flatnonzero(first))
        stacked = {name: np.stack([step[name] for step in steps]) for name in steps[0]}
        yield Lesson(**stacked, next_observation=tables.observe()[0], next_seat=tables.caller_seats[:, 0].copy())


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
    playing = deciding = np.flatnonzero(tables.records["status"] == Status.PLAYING.value)
    lengths, steps, decisions = np.zeros(tables.count, int), [], 0
    while len(playing):
        builder.require_room(decisions := decisions + len(playing))
        step = _follow_teacher(tables, playing)
        steps.append((playing, step))
        lengths[playing] += 1
        playing = playing[~(step["terminated"] | step["truncated"])]
    if not steps:
        return
    records = tables.records
    deals = records["next_deal"][deciding] - 1
    arrays = builder.add(lengths[deciding], *tables.observe(deciding), records["seed"][deciding], deals, policy)
    starts = lengths.cumsum() - lengths
    for time, (rows, step) in enumerate(steps):
        places = starts[rows] + time
        for name, values in step.items():
            arrays[name][places] = values


def _follow_teacher(tables: Tables, rows: Array) -> dict[str, Array]:
    """Play one decision of the teacher's at every running table, and report on these."""
    observation, mask = tables.observe(rows)
    actions = tables.advice()
    outcome = tables.step(actions)
    status = outcome.status[rows]
    return {
        "observation": observation,
        "action_mask": mask,
        "action": actions[rows],
        "reward": outcome.reward[rows],
        "elapsed": outcome.elapsed[rows],
        "terminated": status == Status.FINISHED.value,
        "truncated": status == Status.CUT_OFF.value,
        "seat": tables.caller_seats[rows, 0],
    }
