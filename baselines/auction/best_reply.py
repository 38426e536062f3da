"""The exact best reply, by enumerating every value, signal and bid."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from hagglegym.baselines.auction import bidders, equilibrium, ring
from hagglegym.baselines.auction.profits import Lots
from hagglegym.baselines.kit import BestReply, NoExactAnswer, Policy, Script, action_odds, over_seats
from hagglegym.envs.games.auction.game import Auction
from hagglegym.envs.kit import Array

MAX_TABLES = 2000  # ways to draw the rivals
MAX_UNEQUAL_SEATS = 16  # where a rival bids by its seat
QUICK_WORK = 50_000_000  # products, which take a few tenths of a second


def best_reply(game: Auction, against: Sequence[Policy]) -> BestReply:
    s = game.settings
    if s.rounds > 1:
        _require_independent_rounds(game, against)
    signal = round(s.min_value + 0.8 * (s.max_value - s.min_value))
    example = f"On a {'guess' if s.format == 'common_value' else 'value'} of {signal} it bids"
    return over_seats(
        [
            BestReply(s.rounds * float(profits.max(axis=1).sum()), f"{example} {profits[signal].argmax()}.")
            for profits in expected_profits(game, against)
        ]
    )


def own_values(game: Auction, policy: Policy) -> list[float]:
    by_seat = enumerate(expected_profits(game, [policy]))
    return [game.settings.rounds * float((profits * _bid_odds(game, policy, seat)).sum()) for seat, profits in by_seat]


def _require_independent_rounds(game: Auction, against: Sequence[Policy]) -> None:
    """One round's best reply is the best in each, unless a bid can sway the rivals or show who they are."""
    for policy in against:
        if not isinstance(policy, Script) or policy.act is ring.act:
            raise NoExactAnswer(f"{policy.name!r} may react to earlier rounds, so there is no exact best reply.")
    if len(set(against)) > 1 and len(against) >= game.players:
        raise NoExactAnswer(
            "Over several rounds a bidder could learn which of these rivals were drawn, so there is no exact best "
            f"reply. Name at most {game.players - 1}."
        )


def quick_reply(game: Auction, against: Sequence[Policy]) -> BestReply:
    bids = len(game.actions)
    seats = 1 if all(isinstance(policy, Script) for policy in against) else game.players
    tables = _possible_tables(against, game.players - 1, ordered=False)
    if seats * (len(tables) * game.players**2 + bids) * bids**2 > QUICK_WORK:
        raise NoExactAnswer("An exact best reply would take long.")
    return best_reply(game, against)


def expected_profits(game: Auction, against: Sequence[Policy]) -> list[Array]:
    """In one round, as `[signal, bid]` weighted by the signal's chance. Seats that are alike share one."""
    s = game.settings
    lots = Lots.of(s)
    seats = s.players if any(_bids_by_seat(game, policy) for policy in set(against)) else 1
    if seats > MAX_UNEQUAL_SEATS:
        raise NoExactAnswer(f"An exact best reply is limited to {MAX_UNEQUAL_SEATS} bidders where rivals bid by seat.")
    tables = _possible_tables(against, s.players - 1, ordered=seats > 1)
    bids = {(p, seat): lots.their_signal @ _bid_odds(game, p, seat) for p in set(against) for seat in range(seats)}

    def from_seat(ours: int) -> Array:
        total = np.zeros((len(game.actions),) * 2)
        for rivals, chance in tables:
            seated = [bids[rival, (ours + place) % seats] for place, rival in enumerate(rivals, start=1)]
            total += chance * lots.profits(seated, s)
        return total

    return [from_seat(seat) for seat in range(seats)]


def _possible_tables(against: Sequence[Policy], places: int, ordered: bool) -> list[tuple[tuple[Policy, ...], float]]:
    """Who may sit in the places after ours, and with what chance."""
    if len(set(against)) == 1:
        return [((against[0],) * places, 1.0)]
    pool = list(itertools.islice(itertools.cycle(against), max(places, len(against))))
    if (ways := (math.perm if ordered else math.comb)(len(pool), places)) > MAX_TABLES:
        raise NoExactAnswer(f"An exact best reply is limited to {MAX_TABLES:,} ways to draw the rivals, not {ways:,}.")
    draws = itertools.permutations(pool, places) if ordered else itertools.combinations(pool, places)
    return [(table, count / ways) for table, count in Counter(draws).items()]


def _bids_by_seat(game: Auction, policy: Policy) -> bool:
    if isinstance(policy, Script):
        return False
    first = _bid_odds(game, policy, 0)
    return any(not np.array_equal(first, _bid_odds(game, policy, seat)) for seat in range(1, game.players))


def _bid_odds(game: Auction, policy: Policy, seat: int) -> Array:
    """`[signal, bid]`."""
    signals = len(game.actions)
    states = np.zeros(signals, game.state)
    states["signals"][:, seat] = np.arange(signals)
    if isinstance(policy, Script):
        table = policy.options[0]
        if policy.act is equilibrium.act:
            return equilibrium.bid_chances(table)
        if policy.act is bidders.act:
            return np.eye(signals)[table["bids"]]
        if policy.act is ring.act:
            return np.eye(signals)[[ring.peaceful_bid(state, game.config[0], seat, table) for state in states]]
    return action_odds(game, policy, states, seat)
