"""Which policy is best, and which differences are more than luck."""

import itertools
import math
import string
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from hagglegym.envs.core.records import Array
from hagglegym.evaluate.intervals import CONFIDENCE, Bounds, interval, reach_of, t_interval, widened_by_seeds

POWER = 0.8  # the chance that the suggested number of deals makes a real lead clear
RARE = 10  # with fewer unusual deals than this, their size says little about the next one's


@dataclass(frozen=True)
class Comparison:
    """A policy's lead over one that ranks below it. The interval allows for all the pairs that are compared."""

    policy: str
    reference: str
    mean: float
    ci: tuple[float, float]
    clear: bool
    probability: float | None  # that a run of the policy beats one of the reference, if either has several
    deals_needed: int | None  # to make a lead of this size clear, if it is not and more deals can


@dataclass(frozen=True)
class Samples:
    """What the policies made of the same deals. A policy has a run for each training seed, or else just one."""

    scores: dict[str, Array]  # [run, deal]
    by_scenario: dict[str, Array]  # [run, scenario]
    bounds: Bounds = None
    sequential: bool = False  # the scores themselves decided how many deals were played

    @property
    def deals(self) -> int:
        return next(iter(self.scores.values())).shape[1]

    @property
    def ranking(self) -> list[str]:
        return sorted(self.scores, key=lambda name: -self.mean(name))

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(itertools.combinations(self.ranking, 2))

    def mean(self, name: str) -> float:
        return float(self.scores[name].mean())

    def interquartile_mean(self, name: str) -> float:
        return float(stats.trim_mean(self.by_scenario[name], 0.25, axis=None))

    def probability(self, name: str, other: str) -> float:
        """The share of all pairs of runs in which the first is better, averaged over the scenarios. Ties count half."""
        ours, theirs = self.by_scenario[name][:, None], self.by_scenario[other][None]
        return float(np.mean((ours > theirs) + 0.5 * (ours == theirs)))

    def by_deal(self, name: str, other: str | None = None) -> Array:
        """The policy's result in each deal, or its lead over the other."""
        own = self.scores[name].mean(axis=0)
        return own if other is None else own - self.scores[other].mean(axis=0)

    def interval(self, name: str, other: str | None = None, comparisons: int = 1) -> tuple[float, float]:
        """Over deals and training seeds, for the mean of `by_deal`."""
        mean, ends = float(self.by_deal(name, other).mean()), self.over_deals(name, other, comparisons)
        return widened_by_seeds(mean, ends, self.over_seeds(name, other, comparisons), self._bounds_of(other))

    def over_deals(self, name: str, other: str | None, comparisons: int) -> tuple[float, float]:
        values, bounds = self.by_deal(name, other), self._bounds_of(other)
        if self.sequential:
            return t_interval(values, bounds or self._likely_bounds(values, other is not None), comparisons)
        return interval(values, bounds) if comparisons == 1 else t_interval(values, bounds, comparisons)

    def over_seeds(self, name: str, other: str | None, comparisons: int) -> float:
        """How far the luck of training alone reaches."""
        names = [name] if other is None else [name, other]
        return math.hypot(*(reach_of(self.scores[each].mean(axis=1), comparisons) for each in names))

    def _bounds_of(self, other: str | None) -> Bounds:
        if self.bounds is None or other is None:
            return self.bounds
        return self.bounds[0] - self.bounds[1], self.bounds[1] - self.bounds[0]

    def _likely_bounds(self, values: Array, of_leads: bool) -> Bounds:
        """Play would otherwise stop just when the deals so far happen to be alike, and so be too sure."""
        if unusual(values) >= RARE:
            farthest = np.abs(values - values.mean()).max()
            return float(values.mean() - farthest), float(values.mean() + farthest)
        low, high = (float(end([end(scores) for scores in self.scores.values()])) for end in (np.min, np.max))
        return (low - high, high - low) if of_leads else (low, high)

    def comparisons(self) -> list[Comparison]:
        """Of every pair, beginning with the best policy and the runner-up."""
        pairs = self.pairs
        return [self._comparison(name, other, len(pairs)) for name, other in pairs]

    def _comparison(self, name: str, other: str, pairs: int) -> Comparison:
        leads, ci = self.by_deal(name, other), self.interval(name, other, pairs)
        false_alarms = (1 - CONFIDENCE) / pairs
        # Equal leads give an interval of no width. They must then be too many to be a run of heads.
        fewest = 0 if unusual(leads) else 1 + math.ceil(-math.log2(false_alarms))
        clear = ci[0] > 0 and len(leads) >= fewest
        needed = None if clear else self._deals_needed(leads, self.over_seeds(name, other, pairs), false_alarms, fewest)
        several_runs = len(self.scores[name]) + len(self.scores[other]) > 2
        probability = self.probability(name, other) if several_runs else None
        return Comparison(name, other, float(leads.mean()), ci, clear, probability, needed)

    def _deals_needed(self, leads: Array, over_seeds: float, false_alarms: float, fewest: int) -> int | None:
        if leads.mean() <= over_seeds or math.isclose(leads.mean(), 0, abs_tol=1e-12):
            return None
        room = math.sqrt(leads.mean() ** 2 - over_seeds**2)
        errors = special.ndtri(1 - false_alarms / 2) + special.ndtri(POWER)
        needed = (errors * leads.std(ddof=1) / room) ** 2 + errors  # the last term is for Student's t
        if self.bounds:
            needed += 2 * (self.bounds[1] - self.bounds[0]) / room  # to outweigh the deal that is assumed at the bound
        return rounded_up(max(needed, 1.5 * len(leads), fewest))


def unusual(values: Array) -> int:
    """How many differ from the usual value by more than rounding."""
    return int(np.count_nonzero(~np.isclose(values, np.median(values), rtol=1e-9, atol=1e-12)))


def rounded_up(count: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(0, math.floor(math.log10(count)) - 1)
    return math.ceil(count / unit) * unit


def groups_of(ranking: Sequence[str], comparisons: Sequence[Comparison]) -> list[list[str]]:
    """Two policies share a group exactly if the difference between them is not clear."""
    alike = {frozenset((pair.policy, pair.reference)) for pair in comparisons if not pair.clear}
    groups: list[list[str]] = []
    for first, second in itertools.combinations_with_replacement(ranking, 2):
        if first != second and frozenset((first, second)) not in alike:
            continue
        if not any(first in group and second in group for group in groups):
            members = {first, second}
            for name in ranking:
                if all(frozenset((name, member)) in alike for member in members):
                    members.add(name)
            groups.append([name for name in ranking if name in members])
    return groups


def letters_of(name: str, groups: Sequence[Sequence[str]]) -> str:
    """Past z they go on with a2."""
    places = (divmod(place, 26) for place, group in enumerate(groups) if name in group)
    return "".join(f"{string.ascii_lowercase[letter]}{lap + 1 if lap else ''}" for lap, letter in places)
