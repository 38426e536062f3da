"""Practice among scripted rivals of many styles.

Against itself, the trader learns what pays where every rival plays as it does. Other rivals leave other things
unguarded, and it needs to meet them to tell which.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Script
from hagglegym.baselines.trading.search.seats import SEARCHER
from hagglegym.baselines.trading.trader.games import Games, play_games
from hagglegym.envs.kit import Game

GAMES_OF_A_STYLE = 100
NODES = (1, 5, 20)
QUIRK = 0.3  # the standard deviation of the log of a factor on each weight of the tuned score
# Weights that make up a taste, and the factors that it may have.
TASTES = {
    "knight road_building year_of_plenty monopoly army_chase": (0.0, 0.3, 1.0),
    "road road_lead road_chase": (1.0, 2.0, 4.0),
    "block_leader": (0.0, 1.0),
}


def draw_rival(game: Game[Any], rng: np.random.Generator) -> Script:
    """A searcher with a short search and weights of its own."""
    weights = {name: tuned * rng.lognormal(0, QUIRK, tuned.shape) for name, tuned in SEARCHER.weights.items()}
    for names, factors in TASTES.items():
        factor = rng.choice(factors)
        weights |= {name: factor * weights[name] for name in names.split()}
    return replace(SEARCHER, weights=weights).policy(game, "rival", {"nodes": int(rng.choice(NODES))})


def spar(
    game: Game[Any], trader: Script, player: Script, count: int, rng: np.random.Generator, threads: int
) -> list[Games]:
    """About `count` games of the `player` among rivals, as the trader would see them in its seat."""

    def play(luck: np.random.Generator) -> Games:
        return play_games(game, trader, player, min(count, GAMES_OF_A_STYLE), luck, draw_rival(game, luck))

    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(play, rng.spawn(math.ceil(count / GAMES_OF_A_STYLE))))
