"""A symmetric equilibrium of one round: the continuous game's, rounded to coins, or else one that is solved for."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from hagglegym.baselines.auction.bidders import Nerve, allowing_for_the_curse, in_whole_coins
from hagglegym.baselines.auction.profits import Lots
from hagglegym.baselines.kit import Baseline
from hagglegym.envs.games.auction.game import Auction
from hagglegym.envs.games.auction.settings import AuctionSettings
from hagglegym.envs.kit import Array, Record, UsageError, pack, rule, uniform

TOLERANCE = 0.02  # of a bidder's profit, that the best reply may gain,
NEGLIGIBLE = 0.001  # or in coins, where bidders expect next to nothing
GOOD_ENOUGH = 0.75  # of either, at which the search stops
STEPS = (50, 10, 2)
MOST_ITERATIONS = 30_000  # of each step,
MOST_CELLS = 5 * 10**7  # and the most that they may come to in signals by bids
FINE_STEPS = 10_000  # of the range of values, in finding the lowest that enters


def equilibrium_bids(values: Array, s: AuctionSettings) -> Array:
    """A bidder that would not gain by meeting the reserve bids 0."""
    if s.format == "common_value":
        return allowing_for_the_curse(values, s)
    if s.format == "second_price" or s.min_value == s.max_value:
        return np.where(values >= s.reserve, values, 0)
    bidders = s.players
    span = s.max_value - s.min_value + 1
    cutoff = _lowest_entrant(s)
    rank = _rank(values, s)
    lowest_rank = _rank(cutoff, s)
    # By the envelope theorem, a bidder's expected profit is the integral of its chance to win, from the cutoff up.
    # This is that profit over its chance, in a form that does not underflow in a crowd.
    ratio = np.divide(lowest_rank, rank, out=np.ones(len(rank)), where=rank > lowest_rank)
    bids = values - span * rank / bidders * (1 - ratio**bidders)
    if s.format == "all_pay":  # the same expected payment, made whether it wins or not
        bids = bids * rank ** (bidders - 1)
    return np.where(values >= cutoff, bids, 0)


def _rank(values: Array | float, s: AuctionSettings) -> Array:
    """The chance that one rival's value is lower, with a tie counting half."""
    return np.clip((np.asarray(values) - s.min_value + 0.5) / (s.max_value - s.min_value + 1), 0, 1)


def _lowest_entrant(s: AuctionSettings) -> float:
    """The value that just breaks even by bidding the reserve. Where all pay, that bid is lost unless it wins."""
    if s.format != "all_pay" or not s.reserve:
        return max(s.reserve, s.min_value)
    values = np.linspace(s.min_value, s.max_value, FINE_STEPS + 1)
    return float(np.interp(s.reserve, values * _rank(values, s) ** (s.players - 1), values, right=np.inf))


@functools.lru_cache(maxsize=16)
def _chances(s: AuctionSettings) -> Array:
    """`[signal, bid]`. They come from the formula if that is near enough in whole coins."""
    coins = np.arange(s.max_value + 1)
    values, ours, theirs = Lots.of(s)
    lots = Lots(values, ours[:, s.min_value :], theirs[:, s.min_value :])  # lower signals never come
    best = _judged(np.eye(len(coins))[in_whole_coins(equilibrium_bids(coins[s.min_value :], s), s)], lots, s)
    if best.shortfall > 1:
        for found in _by_dual_averaging(lots, s):
            best = min(best, found, key=lambda each: each.shortfall)
            if best.shortfall < GOOD_ENOUGH:
                break
    if best.shortfall > 1:
        raise UsageError(f"No equilibrium was found for these settings that leaves at most {TOLERANCE:.0%} to a reply.")
    return np.pad(best.chances, ((s.min_value, 0), (0, 0)), "edge")


class _Strategy(NamedTuple):
    chances: Array
    profits: Array  # of each signal and bid, against its copies
    shortfall: float  # what the best reply gains, over the most that it may


def _judged(chances: Array, lots: Lots, s: AuctionSettings) -> _Strategy:
    profits = lots.profits([lots.their_signal @ chances] * (s.players - 1), s)
    own = (profits * chances).sum()
    return _Strategy(chances, profits, (profits.max(axis=1).sum() - own) / max(TOLERANCE * own, NEGLIGIBLE))


def _by_dual_averaging(lots: Lots, s: AuctionSettings) -> Iterator[_Strategy]:
    """Optimistic, with an entropy term. No one step suits all formats, so each is tried. Recent play weighs most."""
    signal_chances = np.maximum(lots.our_signal.mean(axis=0), 1e-12)[:, None]
    for step in STEPS:
        logits = np.zeros((len(signal_chances), s.max_value + 1))
        latest = mean = logits
        for number in range(min(MOST_ITERATIONS, MOST_CELLS // logits.size)):
            ahead = logits + latest
            found = _judged(softmax(np.maximum(ahead - ahead.max(axis=1, keepdims=True), -60), axis=1), lots, s)
            latest = step / s.max_value * found.profits / signal_chances
            logits = logits + latest
            mean = mean + (found.chances - mean) * 3 / (number + 3)
            yield found if number % 25 else _judged(mean, lots, s)


def equilibrium_table(s: AuctionSettings, scale: float = 1.0) -> dict[str, Array | bool]:
    """`bids` is by signal, or in a mixed strategy by the bid that `running_chances` draws."""
    chances = _chances(s.model_copy(update={"rounds": 1}))
    mixed = bool(chances.max(axis=1).min() < 1)
    running = chances.cumsum(axis=1) if mixed else np.ones((1, 1))
    coins = np.arange(s.max_value + 1)
    return {
        "bids": in_whole_coins(scale * (coins if mixed else equilibrium_bids(coins, s)), s),
        "mixed": mixed,
        "running_chances": running / running[:, -1:],
    }


def bid_chances(table: Record) -> Array:
    """`[signal, bid]`."""
    sure = np.eye(len(table["bids"]))[table["bids"]]
    return np.diff(table["running_chances"], prepend=0) @ sure if table["mixed"] else sure


def _tabulate(game: Auction, nerve: Nerve) -> Array:
    return pack(**equilibrium_table(game.settings, nerve.scale))


@rule
def act(state: Record, config: Record, seat: Record, table: Record, memory: Record) -> int:
    signal = state["signals"][seat["number"]]
    if not table["mixed"]:
        return table["bids"][signal]
    draw = uniform(seat["luck"])
    place = 0
    while table["running_chances"][signal, place] <= draw:
        place += 1
    return table["bids"][place]


EQUILIBRIUM = Baseline(
    "equilibrium",
    "bids an equilibrium of one round, on which the best reply gains at most 2%",
    act,
    Nerve(),
    tabulate=_tabulate,
    in_field=False,
)
