"""Seat one of our baselines against three of catanatron's bots, without player trades.

python -m benchmarks.trading_matches ValueFunction --games 400 --at-least 0.72
python -m benchmarks.trading_matches AlphaBeta --minutes 30
"""

import argparse
import gc
import itertools
import math
import sys
import time
import warnings

from scipy import stats

from benchmarks import trading_peers as peers
from benchmarks.trading_bridge import Match

SEATS = 4


def summary(match: Match, wins: int, games: int) -> str:
    """Each game has its own board and dice, so the exact binomial interval applies."""
    low, high = stats.binomtest(wins, games).proportion_ci()
    ours, theirs = (1000 * effort.seconds / effort.decisions for effort in (match.ours, match.theirs))
    return (
        f"{wins} of {games} games, {wins / games:.1%} (95%: {low:.1%} to {high:.1%}); {ours:.3f} ms a decision against "
        f"{theirs:.1f}; the referee refused {match.refused} of our {match.ours.decisions} moves"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bot", choices=["ValueFunction", "AlphaBeta"])
    parser.add_argument("--policy", default="searcher", help="one of our baselines or shipped policies")
    parser.add_argument("--games", type=int, default=400, help="stop after this many, in rounds of one a seat")
    parser.add_argument("--minutes", type=float, default=math.inf, help="or after the round that passes this time")
    parser.add_argument("--seed", type=int, default=0, help="of the first game")
    parser.add_argument("--at-least", type=float, default=0.0, help="exit 1 if it wins a smaller share of the games")
    arguments = parser.parse_args()
    if not 0 <= arguments.at_least <= 1:
        parser.error("--at-least is a share of the games, from 0 to 1")
    if not peers.find_catanatron():
        sys.exit(f"catanatron 3.3 is not installed. Set {peers.CATANATRON} to a checkout of it.")

    warnings.filterwarnings("ignore", ".*seated far")  # every game has the referee's board, and no trades
    match, wins, deadline = Match(arguments.policy, arguments.bot), 0, time.monotonic() + 60 * arguments.minutes
    gc.set_threshold(200_000)  # the bots copy a game for each node, and would spend much of their time on collection
    for games in itertools.count(SEATS, SEATS):
        wins += sum(match.play(arguments.seed + games - SEATS + seat, seat) for seat in range(SEATS))
        print(f"{arguments.policy} against {arguments.bot}: {summary(match, wins, games)}", flush=True)
        if games >= arguments.games or time.monotonic() > deadline:
            break
    if wins / games < arguments.at_least:
        sys.exit(f"MISSED: {wins / games:.1%} is below the target of {arguments.at_least:.1%}.")


if __name__ == "__main__":
    main()
