import itertools
import time
import timeit
from collections.abc import Iterator

import hagglegym
from benchmarks import trading_peers as peers
from benchmarks.measure import Figure, Work, rate, ratio, start_times
from benchmarks.trading_fastcatan import sparse_legal
from benchmarks.trading_search import search_figures
from benchmarks.workloads import mixed_decisions, one_seat_steps
from hagglegym import catalogue
from hagglegym.envs.games.trading.state import STATE
from hagglegym.evaluate.play.deals import play_deals

ID = "hagglegym/Trading-v0"
FIRST_STEP = f"""
import gymnasium, hagglegym
env = gymnasium.make_vec("{ID}", 8, against=["random"])
env.reset(seed=0)
env.step(env.action_space.sample())
"""


def random_games(deals: int = 128, workers: int = 1, **settings: int) -> Work:
    """Whole games between four `random` seats, played as `hagglegym evaluate` plays them."""
    matchup, _ = catalogue.make_matchup("trading", ["random"], None, settings)
    seeds = itertools.count()

    def work() -> int:
        play_deals(matchup.game, *matchup.against, matchup.against, deals=deals, seed=next(seeds), workers=workers)
        return deals * matchup.game.players

    return work


def figures() -> Iterator[Figure]:
    games = random_games(offers=0)
    if peers.find_catanatron():
        yield ratio("random games / catanatron", games, peers.catanatron_games(), 200, seconds=1)
        steps = one_seat_steps(ID, choose=sparse_legal, against=["random"], offers=0)
        yield ratio("batched steps / catanatron's gym", steps, peers.catanatron_gym_steps(), 100, seconds=0.6)
    else:
        print(f"trading   SKIPPED catanatron 3.3: install it, or set {peers.CATANATRON} to a checkout")
    if python := peers.find_fastcatan():
        with peers.Fastcatan(python) as peer:
            yield ratio(
                "random games / fastcatan, batched", games, peer.games, 3, clocks=(time.process_time, peer.clock)
            )
    else:
        print(f"trading   SKIPPED fastcatan: install it, or set {peers.FASTCATAN} to a Python that has it")
    mixed = mixed_decisions("trading", sparse_legal, learners=2, against=["builder"])
    yield ratio(
        "two learners' decisions / one seat's", mixed, one_seat_steps(ID, 256, sparse_legal, against=["builder"]), 0.7
    )
    two, one = (random_games(1024, workers, offers=0) for workers in (2, 1))
    yield ratio("two threads / one", two, one, 1.7, clocks=(time.perf_counter, time.perf_counter))
    yield Figure("random games with bargaining", rate(random_games(), 2), "/s")
    yield Figure("state", STATE.itemsize, "B", at_most=2048)
    yield Figure("copy of a position", timeit.timeit(hagglegym.position("trading").copy, number=10_000) * 100, "us")
    yield from search_figures()
    first, later = start_times(FIRST_STEP)
    yield Figure("first start, compiling", first, "s", at_most=90)
    yield Figure("later start", later, "s")
