"""What each bid expects in one round, given how the rivals bid."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hagglegym.envs.games.auction.settings import AuctionSettings
from hagglegym.envs.kit import Array


class Lots(NamedTuple):
    """The values that a lot may have, all equally likely, and the chances of the signals that go with them."""

    values: Array
    our_signal: Array  # [value, signal]
    their_signal: Array  # likewise, with one row for all if values are private

    @classmethod
    def of(cls, s: AuctionSettings) -> "Lots":
        coins = np.arange(s.max_value + 1)
        if s.format == "common_value":
            values = coins[s.min_value + s.guess_error : len(coins) - s.guess_error]
            guesses = (abs(values[:, None] - coins) <= s.guess_error) / (2 * s.guess_error + 1)
            return cls(values, guesses, guesses)
        known = np.eye(len(coins))[s.min_value :]
        return cls(coins[s.min_value :], known, known.mean(axis=0, keepdims=True))

    def profits(self, rivals: Sequence[Array], s: AuctionSettings) -> Array:
        """`[signal, bid]`, weighted by the signal's chance. Each rival is its chance of each bid, given the value."""
        winning, all_lower, none_higher = _chances(rivals)
        bids = np.arange(s.max_value + 1)
        surplus = self.values[:, None] - np.maximum(bids, s.reserve)
        if s.format == "second_price":
            at_each_price = (none_higher - all_lower) * surplus
            profits = at_each_price.cumsum(axis=1) - at_each_price + (winning - all_lower) * surplus
        elif s.format == "all_pay":
            profits = winning * self.values[:, None] - bids
        else:
            profits = winning * surplus
        return self.our_signal.T @ np.where(bids >= s.reserve, profits, 0.0) / len(self.values)


def _chances(rivals: Sequence[Array]) -> tuple[Array, Array, Array]:
    """For each bid: that it wins, that all the others are lower, and that none is higher."""
    if all(odds is rivals[0] for odds in rivals):
        return _chances_among_copies(rivals[0], len(rivals))
    under = [odds.cumsum(axis=1) - odds for odds in rivals]

    def all_beaten(lot: float) -> Array:
        return np.prod([below + lot * level for below, level in zip(under, rivals, strict=True)], axis=0)

    # The chance of winning with a given lot is a polynomial in it, which this quadrature integrates exactly.
    points, weights = np.polynomial.legendre.leggauss(len(rivals) // 2 + 1)
    winning = sum(weight / 2 * all_beaten((point + 1) / 2) for point, weight in zip(points, weights, strict=True))
    return np.asarray(winning), all_beaten(0.0), all_beaten(1.0)


def _chances_among_copies(level: Array, rivals: int) -> tuple[Array, Array, Array]:
    """The same integral in closed form. Where ties are too rare for that to be precise, half of them count."""
    up_to = level.cumsum(axis=1)
    below = up_to - level
    all_lower = below**rivals
    none_higher = up_to**rivals
    winning = (all_lower + none_higher) / 2
    np.divide(none_higher * up_to - all_lower * below, (rivals + 1) * level, out=winning, where=level > 1e-6)
    return winning, all_lower, none_higher
