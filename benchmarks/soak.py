"""Play every game for a long time with random actions, masked ones included, and stop at the first fault.

python -m benchmarks.soak [GAME...] [--steps 100000000]
"""

import argparse
import resource
import time
from dataclasses import dataclass

import gymnasium
import numpy as np

import hagglegym
from benchmarks.trading_fastcatan import sparse_legal

TABLES = 256
BLIND_SHARE = 0.2  # of actions, which are drawn without a look at the mask
MOST_GROWTH_MB = 5


class Fault(Exception):
    pass


@dataclass
class Soaked:
    steps: int = 0
    episodes: int = 0
    masked: int = 0
    growth_mb: float = 0.0


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def soak(env_id: str, steps: int, tables: int = TABLES) -> Soaked:
    """One seat among `random` ones, observed after every joint step. Growth counts from a tenth of the way."""
    env = gymnasium.make_vec(env_id, tables, against=["random"], skip_forced=False)
    space, rng, done = env.single_observation_space, np.random.default_rng(0), Soaked()
    info, settled = env.reset(seed=0)[1], 0.0
    while done.steps < steps:
        blind = rng.integers(env.single_action_space.n, size=tables)
        actions = np.where(rng.random(tables) < BLIND_SHARE, blind, sparse_legal(rng, info["action_mask"]))
        observations, rewards, terminated, truncated, info = env.step(actions)
        if not ((observations.min(axis=0) >= space.low).all() and (observations.max(axis=0) <= space.high).all()):
            raise Fault(f"an observation is out of bounds or NaN after {done.steps:,} steps")
        if not (np.isfinite(rewards).all() and info["action_mask"].any(axis=1).all()):
            raise Fault(f"a reward is not finite, or a mask is empty, after {done.steps:,} steps")
        done.steps += int(info["elapsed"].sum())
        done.episodes += int((terminated | truncated).sum())
        done.masked += int(info["illegal_action"].sum())
        if not settled and done.steps > steps / 10:
            settled = peak_megabytes()
    done.growth_mb = peak_megabytes() - settled
    if done.growth_mb > MOST_GROWTH_MB:
        raise Fault(f"memory grew by {done.growth_mb:.0f} MB")
    return done


def main() -> None:
    ids = {game["name"]: game["id"] for game in hagglegym.list_games()}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("games", nargs="*", metavar="GAME")
    parser.add_argument("--steps", type=int, default=100_000_000)
    parser.add_argument("--tables", type=int, default=TABLES, help="played at once; more suit the small games")
    arguments = parser.parse_args()
    if strange := set(arguments.games) - set(ids):
        parser.error(f"{strange.pop()} is not one of {', '.join(ids)}")
    for game in arguments.games or ids:
        start, done = time.process_time(), soak(ids[game], arguments.steps, arguments.tables)
        print(
            f"{game}: {done.steps:,} steps, {done.episodes:,} episodes, {done.masked:,} masked actions, "
            f"peak memory {done.growth_mb:+.1f} MB, {time.process_time() - start:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
