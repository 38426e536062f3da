"""Random games in fastcatan's batched API. It needs its own interpreter, so this file imports nothing of ours.

For each line of input it plays on a little, and prints the games finished and the processor time spent.
"""

import sys
import time

import numpy as np

TABLES = 1024
STEPS_A_SLICE = 50
WARM_UP_SLICES = 60  # until games end at a steady rate


def sparse_legal(rng: np.random.Generator, masks: np.ndarray) -> np.ndarray:
    """The quickest way that we know in NumPy for wide, sparse masks. Both sides of a ratio use it."""
    allowed = np.flatnonzero(masks.view(bool))
    row_starts = np.arange(len(masks) + 1) * masks.shape[1]
    bounds = np.searchsorted(allowed, row_starts)
    return allowed[bounds[:-1] + (rng.random(len(masks)) * np.diff(bounds)).astype(int)] - row_starts[:-1]


def serve() -> None:
    import fastcatan

    games = fastcatan.BatchedEnv(TABLES, seed=0)
    rng = np.random.default_rng(0)
    games.reset()
    words = np.zeros((TABLES, fastcatan.MASK_WORDS), np.uint64)
    dones = np.zeros(TABLES, np.uint8)
    before_player_trades = fastcatan.action.TRADE_ADD_GIVE_BASE

    def play() -> int:
        finished = 0
        for _ in range(STEPS_A_SLICE):
            games.write_masks(words)
            masks = np.unpackbits(words.view(np.uint8), axis=1, count=before_player_trades, bitorder="little")
            games.step_autoreset(sparse_legal(rng, masks).astype(np.uint32), dones)
            finished += np.count_nonzero(dones)
        return finished

    for _ in range(WARM_UP_SLICES):
        play()
    for _ in sys.stdin:
        start = time.process_time()
        print(play(), time.process_time() - start, flush=True)


if __name__ == "__main__":
    serve()
