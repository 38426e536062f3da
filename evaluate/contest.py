"""Policies at one table, and the deals that they have played there so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hagglegym.baselines.roster import Matchup
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.policy import Policy
from hagglegym.envs.core.records import Array
from hagglegym.envs.engine.tables import MAX_SEED
from hagglegym.evaluate.deals import DealRange, Tally, play_deals
from hagglegym.evaluate.game_records import GameRecords
from hagglegym.evaluate.ranking import Samples
from hagglegym.evaluate.workers import Workers


@dataclass(frozen=True)
class Entry:
    """A row of the results: one policy, or a method with a run for each training seed."""

    name: str
    runs: tuple[Policy, ...]
    curves: tuple[list[tuple[int, float]], ...] = ()  # of the runs' training

    @classmethod
    def of(cls, policy: "Policy | Entry") -> "Entry":
        return policy if isinstance(policy, Entry) else cls(policy.name, (policy,))


class Contest:
    def __init__(
        self, matchup: Matchup, entries: Sequence[Entry], seed: int, logged_deals: int = 0, label: str = ""
    ) -> None:
        """The actions of the first `logged_deals` are kept, for replays. `label` tells it from other scenarios."""
        if not entries:
            raise UsageError("Name at least one policy to evaluate.")
        seed, self.label = whole_number("seed", seed, 0, MAX_SEED), label
        self.matchup, self.entries, self.seed, self.logged_deals = matchup, entries, seed, logged_deals
        self.focal = list(dict.fromkeys(run for entry in entries for run in entry.runs))
        self.tallies = {policy: Tally.empty(matchup.game.players) for policy in (*self.focal, *matchup.yardsticks)}
        self.records = GameRecords(matchup.game.metric, [opponent.name for opponent in matchup.against])
        self.deals = 0

    def play_to(self, deals: int, workers: Workers, on_progress: Callable[[int], None]) -> None:
        for number, (policy, tally) in enumerate(self.tallies.items()):
            focal = number < len(self.focal)
            more = play_deals(
                self.matchup.game,
                policy,
                self.matchup.against,
                deals=deals - self.deals,
                seed=self.seed,
                first_deal=DealRange.FINAL + self.deals,
                workers=workers,
                on_progress=on_progress,
                on_games=partial(self.records.add, number) if focal else None,
                log_before=DealRange.FINAL + self.logged_deals if focal else 0,
            )
            tally.add(more)
        self.deals = deals

    def samples(self) -> Samples:
        scores = {entry.name: np.array([self.tallies[run].by_deal for run in entry.runs]) for entry in self.entries}
        means = {name: by_run.mean(axis=1, keepdims=True) for name, by_run in scores.items()}
        return Samples(scores, means, self.matchup.game.metric_bounds)

    def anchors(self) -> tuple[Array, Array] | None:
        """Deal by deal, the results that score 0 and 1. There are none unless the yardstick is ahead."""
        if not self.matchup.yardsticks:
            return None
        *floors, yardstick = (self.tallies[policy].by_deal for policy in self.matchup.yardsticks)
        floor = max(floors, key=np.mean)
        return (floor, yardstick) if floor.mean() < yardstick.mean() else None
