"""Seat one of our baselines against three of catanatron's bots, without player trades.

python -m benchmarks.trading_matches ValueFunction --games 400 --at-least 0.72
python -m benchmarks.trading_matches AlphaBeta --minutes 30
"""

import argparse
import gc
import math
import multiprocessing
import operator
import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from scipy import stats

from benchmarks import trading_peers as peers
from benchmarks.trading_bridge import Effort, Match

SEATS = 4
GAMES_IN_A_PROCESS = {"ValueFunction": 40, "AlphaBeta": 4}  # enough to make its start a small part of its time


class Score(NamedTuple):
    games: int
    wins: int
    refused: int
    ours: Effort
    theirs: Effort


def play_batch(policy: str, bot: str, seeds: range) -> Score:
    peers.find_catanatron()
    warnings.filterwarnings("ignore", ".*seated far")  # every game has the referee's board, and no trades
    gc.set_threshold(200_000)  # the bots copy a game for each node, and would spend much of their time on collection
    match = Match(policy, bot)
    wins = sum(match.play(seed, number % SEATS) for number, seed in enumerate(seeds))
    return Score(len(seeds), wins, match.refused, match.ours, match.theirs)


def running_scores(policy: str, bot: str, seeds: range, workers: int) -> Iterator[Score]:
    """The bots break ties by the order of sets, which is fixed within a process. So no process plays many games."""
    size = GAMES_IN_A_PROCESS[bot]
    total = Score(0, 0, 0, Effort(), Effort())
    batches = [seeds[first : first + size] for first in range(0, len(seeds), size)]
    with multiprocessing.get_context("spawn").Pool(workers, maxtasksperchild=1) as pool:
        for score in pool.imap(partial(play_batch, policy, bot), batches):
            total = Score._make(map(operator.add, total, score))
            yield total


def summary(score: Score) -> str:
    """Each game has its own board and dice, so the exact binomial interval applies."""
    low, high = stats.binomtest(score.wins, score.games).proportion_ci()
    return (
        f"{score.wins} of {score.games} games, {score.wins / score.games:.1%} (95%: {low:.1%} to {high:.1%}); "
        f"{score.ours.milliseconds:.3f} ms a decision against {score.theirs.milliseconds:.1f}; "
        f"the referee refused {score.refused} of our {score.ours.decisions} moves"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("bot", choices=list(GAMES_IN_A_PROCESS))
    parser.add_argument("--policy", default="searcher", help="one of our baselines or shipped policies")
    parser.add_argument("--games", type=int, default=400, help="stop after this many, in rounds of one a seat")
    parser.add_argument("--minutes", type=float, default=math.inf, help="or after the batch that passes this time")
    parser.add_argument("--seed", type=int, default=0, help="of the first game")
    parser.add_argument("--at-least", type=float, default=0.0, help="exit 1 if it wins a smaller share of the games")
    parser.add_argument("--workers", type=int, default=1, help="processes that play at once")
    arguments = parser.parse_args()
    if not 0 <= arguments.at_least <= 1:
        parser.error("--at-least is a share of the games, from 0 to 1")
    if min(arguments.games, arguments.workers) < 1:
        parser.error("--games and --workers must be at least 1")
    if not peers.find_catanatron():
        sys.exit(f"catanatron 3.3 is not installed. Set {peers.CATANATRON} to a checkout of it.")

    seeds = range(arguments.seed, arguments.seed + SEATS * math.ceil(arguments.games / SEATS))
    deadline = time.monotonic() + 60 * arguments.minutes
    for score in running_scores(arguments.policy, arguments.bot, seeds, arguments.workers):
        print(f"{arguments.policy} against {arguments.bot}: {summary(score)}", flush=True)
        if time.monotonic() > deadline:
            break
    if score.wins / score.games < arguments.at_least:
        sys.exit(f"MISSED: {score.wins / score.games:.1%} is below the target of {arguments.at_least:.1%}.")


if __name__ == "__main__":
    main()
