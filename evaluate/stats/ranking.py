"""Which sample is best, and which differences are more than luck."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy import special

from hagglegym.evaluate.stats.aggregates import probability_of_improvement
from hagglegym.evaluate.stats.intervals import FEW_DEALS, MISS, Interval, Sample, interval, over_seeds, unusual

POWER = 0.8  # the chance that the suggested number of deals makes a real lead clear


@dataclass
class Difference:
    """`policy` less `reference`, paired by deal. The interval allows for all the pairs that are compared."""

    policy: str
    reference: str
    mean: float
    ci: Interval


@dataclass
class Comparison(Difference):
    """A policy's lead over one that ranks below it."""

    clear: bool
    probability: float | None = None  # that a run of the policy beats one of the reference, if either has several
    deals_needed: int | None = None  # to make a lead of this size clear, if it is not and more deals can
    probability_ci: Interval | None = None


def ranking_of(samples: Mapping[str, Sample]) -> list[str]:
    return sorted(samples, key=lambda name: -samples[name].mean)


def comparisons_of(samples: Mapping[str, Sample]) -> list[Comparison]:
    """Of every pair, beginning with the best and the runner-up."""
    pairs = list(itertools.combinations(ranking_of(samples), 2))
    comparisons = []
    for name, other in pairs:
        lead = samples[name].minus(samples[other])
        ci = interval(lead, len(pairs))
        comparison = Comparison(name, other, lead.mean, ci, clear=ci.low > 0)
        if not comparison.clear:
            comparison.deals_needed = _deals_needed(lead, MISS / len(pairs))
        if any(len(side.values) > 1 for side in lead.sides):
            comparison.probability, comparison.probability_ci = probability_of_improvement(*lead.sides)
        comparisons.append(comparison)
    return comparisons


def _deals_needed(lead: Sample, miss: float) -> int | None:
    training = over_seeds(lead, miss)
    if lead.mean <= max(training, 1e-12):
        return None
    leads = lead.by_deal
    room = math.sqrt(lead.mean**2 - training**2)
    errors = special.ndtri(1 - miss) + special.ndtri(POWER)
    needed = (errors * leads.std(ddof=1) / room) ** 2 + errors  # the last term is for Student's t
    if lead.is_rate:
        needed += lead.bounds.width / room  # to outweigh the deal that is assumed at the bound
    else:  # to outweigh an unseen outcome, or else to see so many unusual deals that none is assumed
        outweighing = needed - math.log(miss) * lead.scale / room
        seeing = FEW_DEALS * len(leads) / unusual(leads) if unusual(leads) else math.inf
        needed = max(needed, min(outweighing, seeing))
    return rounded_up(max(needed, 1.5 * len(leads)))


def rounded_up(count: float) -> int:
    """To two significant digits."""
    unit = 10 ** max(0, math.floor(math.log10(count)) - 1)
    return math.ceil(count / unit) * unit


def groups_of(ranking: Sequence[str], comparisons: Sequence[Comparison]) -> list[list[str]]:
    """Two policies share a group exactly if the difference between them is not clear."""
    apart = {frozenset((pair.policy, pair.reference)) for pair in comparisons if pair.clear}
    groups: list[list[str]] = []
    for pair in map(frozenset, itertools.combinations_with_replacement(ranking, 2)):
        if pair in apart or any(map(pair.issubset, groups)):
            continue
        members = set(pair)
        for name in ranking:
            if not any({name, member} in apart for member in members):
                members.add(name)
        groups.append([name for name in ranking if name in members])
    return groups
