"""The exact best reply, by enumerating every value, signal and bid."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hagglegym.baselines.auction.bidders import act
from hagglegym.baselines.exact import BestReply, NoExactAnswer, action_odds
from hagglegym.envs.auction.game import Auction
from hagglegym.envs.policy import Policy, Script
from hagglegym.envs.records import Array

MAX_TABLES = 2000  # ways to draw the rivals from a list longer than the table


def best_reply(game: Auction, against: Sequence[Policy]) -> BestReply:
    profits = expected_profits(game, against)
    signal = round(0.8 * game.settings.max_value)
    kind = "guess" if game.settings.format == "common_value" else "value"
    return BestReply(float(profits.max(axis=1).sum()), f"On a {kind} of {signal} it bids {profits[signal].argmax()}.")


def expected_profits(game: Auction, against: Sequence[Policy]) -> Array:
    """`[signal, bid]`: the expected profit, weighted by the signal's chance."""
    s, coins = game.settings, np.arange(game.settings.max_value + 1)
    if s.format == "common_value":
        values = coins[s.guess_error : len(coins) - s.guess_error]
        our_signal = their_signal = (abs(values[:, None] - coins) <= s.guess_error) / (2 * s.guess_error + 1)
    else:
        values, our_signal, their_signal = coins, np.eye(len(coins)), np.full((1, len(coins)), 1 / len(coins))
    bids = {policy: their_signal @ _bid_odds(game, policy) for policy in against}  # [value, bid]
    profits = sum(
        chance * _profits([bids[rival] for rival in rivals], values, s.format == "second_price")
        for rivals, chance in _possible_tables(against, s.players - 1)
    )
    return our_signal.T @ profits / len(values)


def _possible_tables(against: Sequence[Policy], seats: int) -> list[tuple[tuple[Policy, ...], float]]:
    if len(against) <= seats:
        return [(tuple(itertools.islice(itertools.cycle(against), seats)), 1.0)]
    if (ways := math.comb(len(against), seats)) > MAX_TABLES:
        raise NoExactAnswer(f"An exact best reply is limited to {MAX_TABLES:,} ways to draw the rivals, not {ways:,}.")
    return [(table, count / ways) for table, count in Counter(itertools.combinations(against, seats)).items()]


def _bid_odds(game: Auction, policy: Policy) -> Array:
    signals = len(game.actions)
    if isinstance(policy, Script) and policy.act is act:
        return np.eye(signals)[policy.options[0]["bids"]]
    states = np.zeros(signals, game.state)
    states["signals"][:, 0] = np.arange(signals)
    return action_odds(game, policy, states, seat=0)


def _profits(rivals: list[Array], values: Array, second_price: bool) -> Array:
    """`[value, bid]`, given each rival's chance of each bid."""
    under = [odds.cumsum(axis=1) - odds for odds in rivals]

    def all_beaten(lot: float) -> Array:
        return np.prod([below + lot * level for below, level in zip(under, rivals, strict=True)], axis=0)

    # The chance of winning with a given lot is a polynomial in it, which this quadrature integrates exactly.
    points, weights = np.polynomial.legendre.leggauss(len(rivals) // 2 + 1)
    winning = sum(weight / 2 * all_beaten((point + 1) / 2) for point, weight in zip(points, weights, strict=True))
    surplus = values[:, None] - np.arange(rivals[0].shape[1])
    if not second_price:
        return winning * surplus
    at_each_price = (all_beaten(1.0) - all_beaten(0.0)) * surplus
    return at_each_price.cumsum(axis=1) - at_each_price + (winning - all_beaten(0.0)) * surplus
