"""Strategies whose chances of sharing follow from the payoffs.

The arithmetic is exact, so that the default payoffs give the published fractions.
"""

import statistics
from fractions import Fraction

from hagglegym.baselines.dilemma.machine import Machine, memory_one
from hagglegym.envs.games.dilemma.game import DilemmaSettings
from hagglegym.envs.kit import UsageError


def generous_tit_for_tat(s: DilemmaSettings) -> Machine:
    """Nowak and Sigmund's: it forgives as often as it can before alternating or always snatching pays against it."""
    reward, sucker, temptation, punishment = _payoffs(s)
    if reward <= sucker or temptation <= punishment:
        raise UsageError("it needs both_share > sharer and snatcher > both_snatch")
    against_alternating = 1 - (temptation - reward) / (reward - sucker)
    against_snatching = (reward - punishment) / (temptation - punishment)
    safe = float(min(against_alternating, against_snatching))
    forgiveness = min(max(safe, 0), 1)
    return memory_one(1, forgiveness, 1, forgiveness)


def extort_2(s: DilemmaSettings) -> Machine:
    return _zero_determinant(s, Fraction(s.both_snatch), slope=Fraction(1, 2), strength=Fraction(1, 2))


def extort_4(s: DilemmaSettings) -> Machine:
    return _zero_determinant(s, Fraction(s.both_snatch), slope=Fraction(1, 4), strength=Fraction(1))


def generous_zd(s: DilemmaSettings) -> Machine:
    return _zero_determinant(s, Fraction(s.both_share), slope=Fraction(1, 2), strength=Fraction(1))


def equalizer(s: DilemmaSettings) -> Machine:
    """The median payoff is the middle of those that it could hold the other to."""
    return _zero_determinant(s, statistics.median(_payoffs(s)), slope=Fraction(0), strength=Fraction(3, 4))


def _zero_determinant(s: DilemmaSettings, level: Fraction, slope: Fraction, strength: Fraction) -> Machine:
    """Press and Dyson's: in the long run, the other's payoff less `level` is `slope` times its own less `level`.

    Its chance of switching moves after an outcome is in proportion to how far that outcome is off this line.
    `strength` is the largest of those chances.
    """
    reward, sucker, temptation, punishment = _payoffs(s)

    def excess(own: Fraction, other: Fraction) -> Fraction:
        return other - level - slope * (own - level)

    gaps = (
        excess(reward, reward),
        excess(sucker, temptation),
        -excess(temptation, sucker),
        -excess(punishment, punishment),
    )
    widest = max(gaps, key=abs)
    if not widest or any(gap / widest < 0 for gap in gaps):
        raise UsageError("no chances of sharing enforce its relation between the two scores")
    cc, cd, dc, dd = (strength * gap / widest for gap in gaps)
    return memory_one(float(1 - cc), float(1 - cd), float(dc), float(dd))


def _payoffs(s: DilemmaSettings) -> list[Fraction]:
    return [Fraction(payoff) for payoff in (s.both_share, s.sharer, s.snatcher, s.both_snatch)]
