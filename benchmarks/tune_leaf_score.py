"""Tune the leaf score's weights by self-play, on deals that no result uses.

Run it as `python -m benchmarks.tune_leaf_score`.

An evolution strategy: each trial scales every weight up or down a little, and plays its mirror image at one table,
two seats each. The weights then move towards the trials that won.
"""

import argparse
import dataclasses
import json
from pathlib import Path

import numpy as np

from hagglegym.baselines.trading.search.leaf import WEIGHTS, WEIGHTS_FILE
from hagglegym.baselines.trading.search.seats import SEARCHER
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.trading.game import Trading
from hagglegym.evaluate.play.deals import DealRange

TRIALS = 50  # in a round
DEALS = 4  # for a trial, each played from both sides
SPREAD = 0.3  # of a trial, in the logarithm of each weight
STEP = 0.25
POINT_CREDIT = 0.12  # of a win: points say more about a seat than wins alone
TRADING_EVERY = 8  # rounds. The others have no player trades, and are quicker


def named(logarithms: np.ndarray) -> dict[str, np.ndarray]:
    parts = np.split(np.exp(logarithms), np.cumsum([np.size(weight) for weight in WEIGHTS.values()]))
    return {name: part.reshape(np.shape(WEIGHTS[name])) for name, part in zip(WEIGHTS, parts, strict=False)}


def advantages(game: Trading, centre: np.ndarray, trials: np.ndarray, seed: int, first_deal: int) -> np.ndarray:
    """By how much each trial beat its mirror image."""
    sides = [centre + sign * SPREAD * trial for trial in trials for sign in (1, -1)]
    lineup = [dataclasses.replace(SEARCHER, weights=named(side)).policy(game, "trial", {}) for side in sides]
    mirrored = np.tile([[0, 1, 0, 1], [1, 0, 1, 0]], (TRIALS * DEALS, 1))
    trial_at = np.repeat(np.arange(TRIALS), 2 * DEALS)
    tables = Tables(game, len(mirrored), lineup[0], lineup[1:])
    tables.start_seated(seed, first_deal + np.arange(len(mirrored)) // 2, 2 * trial_at[:, None] + mirrored)
    points = game.statistics(tables.states)["points"]
    merit = game.scores(tables.states, tables.seats["total"]) + POINT_CREDIT * points
    return np.where(mirrored, -merit, merit).reshape(TRIALS, -1).sum(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--out", type=Path, default=WEIGHTS_FILE, help="rewritten after each round; by default the shipped file"
    )
    arguments = parser.parse_args()

    rng = np.random.default_rng(arguments.seed)
    centre = average = np.log(np.hstack(list(WEIGHTS.values())))
    for number in range(1, arguments.rounds + 1):
        game = Trading(offers=0) if number % TRADING_EVERY else Trading()
        trials = rng.choice([-1.0, 1.0], (TRIALS, len(centre)))
        won = advantages(game, centre, trials, arguments.seed, DealRange.SELECTION + number * TRIALS * DEALS)
        centre = centre + STEP * trials.T @ won / (TRIALS * won.std())
        average = average + (centre - average) * min(1, 4 / number)  # of the latest rounds, to even out their noise
        rounded = {name: np.round(weight, 3).tolist() for name, weight in named(average).items()}
        lines = ",\n".join(f'  "{name}": {json.dumps(weight)}' for name, weight in rounded.items())
        arguments.out.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
        print(f"round {number} of {arguments.rounds}", flush=True)


if __name__ == "__main__":
    main()
