"""Who sits where. A seating gives each seat an entry of the lineup: 0 is the focal policy, and opponents follow."""

import random
from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from hagglegym.envs.compiled import rule
from hagglegym.envs.core.chance import below, open_stream, shuffle
from hagglegym.envs.core.records import Array, Record
from hagglegym.envs.engine.layouts import DRAWN, Luck

T = TypeVar("T")


def opponent_pool(opponents: int, free_seats: int) -> Array:
    """The entries that a deal draws from. Too few opponents are repeated, and with none the focal policy is."""
    entries = np.arange(1, 1 + opponents) if opponents else np.zeros(1, np.int64)
    return np.resize(entries, max(opponents, free_seats))


@rule
def draw_seating(table: Record, batch: Record, key: np.uint64, pool: Array, order: Array) -> None:
    """For training and evaluation: the opponents follow the focal seat round the table, in a drawn order."""
    players, number = batch["players"], table["focal_seat_wanted"]
    if number == DRAWN:
        open_stream(batch["dealer"], key, Luck.SEAT.value)
        number = below(batch["dealer"], players)
    table["focal_seat"] = number
    table["seats"][number]["entry"] = 0
    for place in range(len(pool)):
        order[place] = pool[place]
    open_stream(batch["dealer"], key, Luck.ORDER.value)
    shuffle(batch["dealer"], order)
    for place in range(players - 1):
        number = number + 1 if number + 1 < players else 0
        table["seats"][number]["entry"] = order[place]


def seat_in_order(players: int, taken: Mapping[int, T], opponents: Sequence[T], seed: int) -> list[T]:
    """For a game to look at: the opponents fill the free seats in their order. If they are too many, the seed draws."""
    free = [seat for seat in range(players) if seat not in taken]
    pool = opponent_pool(len(opponents), len(free))
    drawn = sorted(random.Random(seed).sample(range(len(pool)), len(free)))
    seated = {seat: opponents[pool[place] - 1] for seat, place in zip(free, drawn, strict=True)} | dict(taken)
    return [seated[seat] for seat in range(players)]


def round_robin(players: int, policies: int, seed: int, repetition: int, once_a_pair: bool) -> tuple[Array, Array]:
    """For a tournament: one repetition's seatings as `[game, seat]`, and the deal that each game plays."""
    if players == 2:
        meetings = np.ones((policies, policies))
        pairs = np.argwhere(np.triu(meetings) if once_a_pair else meetings)
        return pairs, np.full(len(pairs), repetition)
    # There are too many tables to play them all. Each policy hosts one, with guests drawn by lot, in every rotation.
    tables = np.random.default_rng([seed, repetition]).integers(policies, size=(policies, players))
    tables[:, 0] = np.arange(policies)
    rotations = np.concatenate([np.roll(tables, shift, axis=1) for shift in range(players)])
    return rotations, np.tile(repetition * policies + np.arange(policies), players)
