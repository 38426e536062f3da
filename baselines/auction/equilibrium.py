"""The symmetric equilibrium of one round with uniform private values, in the continuous game, rounded to coins."""

import numpy as np

from hagglegym.baselines.auction.bidders import Nerve, allowing_for_the_curse, in_whole_coins
from hagglegym.baselines.kit import Baseline
from hagglegym.envs.games.auction.game import Auction
from hagglegym.envs.games.auction.settings import AuctionSettings
from hagglegym.envs.kit import Array, Record, below, pack, rule

TICKETS = 1000  # equally likely bids that stand for a mixed strategy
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


def equilibrium_table(s: AuctionSettings, scale: float = 1.0) -> dict[str, Array | bool]:
    """Where all pay for a known value, no sure bid is stable. Each then draws so that every bid breaks even."""
    lottery = s.max_value * ((np.arange(TICKETS) + 0.5) / TICKETS) ** (s.players - 1)
    return {
        "bids": in_whole_coins(scale * equilibrium_bids(np.arange(s.max_value + 1), s), s),
        "mixed": s.format == "all_pay" and s.min_value == s.max_value,
        "lottery": in_whole_coins(scale * np.where(lottery >= s.reserve, lottery, 0), s),
    }


def _tabulate(game: Auction, nerve: Nerve) -> Array:
    return pack(**equilibrium_table(game.settings, nerve.scale))


@rule
def act(state: Record, config: Record, seat: Record, table: Record, memory: Record) -> int:
    if table["mixed"]:
        return table["lottery"][below(seat["luck"], TICKETS)]
    return table["bids"][state["signals"][seat["number"]]]


EQUILIBRIUM = Baseline(
    "equilibrium",
    "bids the one-round equilibrium for the format, the reserve and the range of values; at a jar, bids as `wary`",
    act,
    Nerve(),
    tabulate=_tabulate,
    in_field=False,
)
