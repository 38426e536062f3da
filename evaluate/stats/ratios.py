"""Figures that some games lack, such as the price of a bidder who won nothing."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hagglegym.envs.core.records import Array
from hagglegym.evaluate.stats.intervals import FEW_DEALS, UNBOUNDED, ZERO_TO_ONE, Interval, Sample, interval, stake_of


class Ratio(NamedTuple):
    """Its mean is the sum of its totals over that of its counts."""

    totals: Array  # [run, deal]
    counts: Array  # likewise: the games that have the figure
    is_share: bool = False  # no figure is outside 0 to 1
    exact: bool = False

    @classmethod
    def of(cls, chunks: Iterable[Array], runs: int = 1, exact: bool = False) -> "Ratio":
        """From figures as `[deal, game]`, with NaN for none. One run's chunks follow another's."""
        totals = []
        counts = []
        is_share = True
        for figures in chunks:
            known = ~np.isnan(figures)
            totals.append(np.where(known, figures, 0).sum(axis=1, dtype=float))
            counts.append(known.sum(axis=1, dtype=np.int16))
            is_share = is_share and not ((figures < 0) | (figures > 1)).any()
        return cls(np.concatenate(totals).reshape(runs, -1), np.concatenate(counts).reshape(runs, -1), is_share, exact)

    @property
    def mean(self) -> float:
        return float(self.totals.sum() / self.counts.sum())

    @property
    def known(self) -> Array:
        """Whether each deal has the figure."""
        return self.counts.max(axis=0) > 0

    def sample(self, deals: Array) -> Sample:
        """Each of these deals' part in the mean, by the delta method. They include all that have the figure."""
        stake = 1 if self.is_share else stake_of(self.totals / np.maximum(self.counts, 1))
        values = self.mean + (self.totals - self.mean * self.counts)[:, deals] / self.counts[:, deals].mean()
        return Sample(values, stake, ZERO_TO_ONE if self.is_share else UNBOUNDED, exact=self.exact)

    def interval(self) -> Interval | None:
        """There is none unless two deals have the figure."""
        return interval(self.sample(self.known)) if self.known.sum() >= 2 else None

    def minus(self, other: "Ratio", same_runs: bool) -> Sample | None:
        """Where other deals have the figure on each side, a side with few would borrow confidence from the other."""
        fewest = 2 if np.array_equal(self.known, other.known) else FEW_DEALS
        if min(self.known.sum(), other.known.sum()) < fewest:
            return None
        deals = self.known | other.known
        return self.sample(deals).minus(other.sample(deals), same_runs)
