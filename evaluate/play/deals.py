"""Duplicate deals: one deal's luck, replayed with the policy in every seat."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from hagglegym.envs.core.game import Game, Status
from hagglegym.envs.core.policy import Policy, Script
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.tables import Tables
from hagglegym.evaluate.play.workers import Workers, map_in_order
from hagglegym.evaluate.stats.intervals import UNBOUNDED, ZERO_TO_ONE, Interval, Sample

GAMES_PER_CHUNK = 512  # fixed, so that a policy sees the same batches with any number of workers
MAX_DEALS = 10_000_000


class DealRange(IntEnum):
    """The first deal of each use. They never meet, so no seed can put a training game into a result."""

    TRAINING = 0  # every environment counts its episodes from here
    SELECTION = 2**48
    FINAL = 2**49


class Games(NamedTuple):
    """A chunk of one policy's games, deal by deal and then seat by seat. A team plays one game in each deal."""

    scores: Array  # [deal, seat]: the policy's metric
    statistics: dict[str, Array]  # likewise, with NaN for none
    entries: Array  # [game, seat]: 0 for the policy, and its opponents from 1 on
    entry_totals: Array  # [entry]: the sum of its metric
    extremes: list[float]  # of the metric, over all seats
    cut_off: Array  # [game]
    illegal_moves: Array  # [game]
    logs: list[Array]  # the actions as [step, seat], of as many of the first games as replays need

    @property
    def by_deal(self) -> Array:
        return self.scores.astype(float).mean(axis=1)


@dataclass(frozen=True)
class Setup:
    """A policy at its table. With no opponents it has every seat at once."""

    game: Game[Any]
    policy: Policy
    against: Sequence[Policy]
    seed: int
    first_deal: int = DealRange.FINAL
    with_statistics: bool = False
    logged_deals: int = 0

    def play(self, deals: range, workers: Workers) -> Iterator[Games]:
        size = max(1, GAMES_PER_CHUNK // self.game.players)
        chunks = ((deals[start : start + size],) for start in range(0, len(deals), size))
        return map_in_order(self._play_chunk, chunks, workers)

    def _play_chunk(self, deals: range) -> Games:
        game = self.game
        seats = np.tile(np.arange(game.players), len(deals))
        games_a_deal = game.players if self.against else 1
        tables = Tables(game, len(deals) * games_a_deal, self.policy, self.against)
        logged = len(deals[: max(0, self.logged_deals - deals.start)]) * games_a_deal
        if logged:
            tables.keep_log()
        tables.start(self.seed, self.first_deal + np.repeat(deals, games_a_deal), seats if self.against else None)

        entries = tables.seats["entry"]
        own = np.nonzero(entries == 0)
        scores = game.scores(tables.states, tables.seats["total"])
        statistics = {}
        if self.with_statistics:
            statistics = {name: figures[own] for name, figures in game.statistics(tables.states).items()}
            if game.metric_bounds != ZERO_TO_ONE:  # a table's wins always add up to one
                statistics["total_welfare"] = scores.sum(axis=1)
        return Games(
            scores=_narrow_floats(scores[own], len(deals)),
            statistics={name: _narrow_floats(figures, len(deals)) for name, figures in statistics.items()},
            entries=_narrow_integers(entries),
            entry_totals=np.bincount(entries.ravel(), scores.ravel(), 1 + len(self.against)),
            extremes=[float(scores.min()), float(scores.max())],
            cut_off=tables.records["status"] == Status.CUT_OFF.value,
            illegal_moves=_narrow_integers(tables.seats["illegal_moves"].sum(axis=1, where=entries == 0)),
            logs=[_narrow_integers(tables.logged(row)) for row in range(logged)],
        )


def _narrow_floats(figures: Array, deals: int) -> Array:
    """A row for each deal, in half the room where that changes no value."""
    figures = figures.reshape(deals, -1)
    with np.errstate(over="ignore"):
        narrow = figures.astype(np.float32)
    return narrow if np.array_equal(narrow, figures, equal_nan=True) else figures


def _narrow_integers(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def play_deals(
    game: Game[Any],
    policy: Policy,
    against: Sequence[Policy],
    *,
    deals: int,
    seed: int,
    first_deal: int = DealRange.FINAL,
    workers: Workers = 1,
) -> Array:
    """The policy's mean over the seats in each deal."""
    chunks = Setup(game, policy, against, seed, first_deal).play(range(deals), workers)
    return np.concatenate([games.by_deal for games in chunks])


def without_chance(game: Game[Any], policies: Sequence[Policy]) -> bool:
    """Whether it is known that neither the rules nor these policies draw on luck. Equal results don't show that."""
    return game.deterministic and all(
        policy.deterministic if isinstance(policy, Script) else policy.sampling is False for policy in policies
    )


def metric_sample(
    game: Game[Any], values: Array, stake: float, exact: bool = False, sequential: bool = False
) -> Sample:
    """With what the game knows of its metric. One that runs from 0 to 1 is taken for a win rate."""
    bounds = Interval(*game.metric_bounds or UNBOUNDED)
    return Sample(values, stake, bounds, bounds == ZERO_TO_ONE, exact, sequential)
