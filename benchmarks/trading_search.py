"""The speed of the search seats."""

import itertools
import statistics
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import trading_peers as peers
from benchmarks.measure import Figure, Work, rate
from benchmarks.trading_bridge import Match
from hagglegym import catalogue
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.state import Phase

TABLES = 32
ROUNDS = 5
PEER_GAMES = 8


def self_play(policy: str) -> Work:
    game = catalogue.make_game("trading", {})
    tables = Tables(game, TABLES, catalogue.Resolver(game).policy(policy))
    seeds = itertools.count(0, TABLES)
    tables.reset(next(seeds))

    def work() -> int:
        tables.reset(next(seeds))
        return TABLES

    return work


def thinking_time(policy: str, seed: int, **settings: int) -> float:
    """Milliseconds for each decision that weighs something: a choice, other than an offer's recipients or reason."""
    game = catalogue.make_game("trading", settings)
    tables = Tables(game, TABLES, teacher=catalogue.Resolver(game).policy(policy))
    tables.reset(seed)
    seconds = decisions = 0.0
    while not tables.records["status"].all():
        weighing = ~np.isin(tables.states["phase"], (Phase.RECIPIENTS, Phase.REASON))
        decisions += np.count_nonzero(tables.seats["choices"][weighing] > 1)
        start = time.process_time()
        actions = tables.advice()
        seconds += time.process_time() - start
        tables.step(actions)
    return 1000 * seconds / decisions


def trader_figure(name: str, at_most: float | None, **settings: int) -> Figure:
    """Each is timed twice, since its first time includes loading."""
    new, old = (min(thinking_time(policy, 0, **settings) for _ in range(2)) for policy in ("trained", "trained_v0"))
    return Figure(name, new / old, "x", at_most=at_most, detail=f"{new:.3f} ms against {old:.3f}")


def search_figures() -> Iterator[Figure]:
    yield Figure("games of four bargainers", rate(self_play("bargainer"), 3), "/s", at_least=20)
    thinking_time("searcher", 0)  # loads the kernels
    pairs = [[thinking_time(name, TABLES * seed) for name in ("bargainer", "searcher")] for seed in range(ROUNDS)]
    detail = "{:.4f} ms against {:.4f}".format(*np.median(pairs, axis=0))
    added = statistics.median(bargainer - searcher for bargainer, searcher in pairs)
    yield Figure("bargaining adds to a decision", added, "ms", at_most=0.4, detail=detail)
    yield trader_figure("trained's decisions / trained_v0's", 6.5)
    yield trader_figure("the same with no trades", None, offers=0)
    if not peers.find_catanatron():
        print(f"trading   SKIPPED catanatron's ValueFunction: set {peers.CATANATRON} to a checkout")
        return
    match = Match("searcher", "ValueFunction")
    for seed in range(PEER_GAMES):
        match.play(seed, seat=seed % 4)
    ours = match.ours.milliseconds
    theirs = match.theirs.milliseconds
    detail = f"{ours:.3f} ms against {theirs:.1f}, in the same games"
    yield Figure("searcher's decisions / ValueFunction's", theirs / ours, "x", at_least=20, detail=detail)
