"""Every scripted trader is a state machine, tabulated once and played by one compiled script."""

import functools
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hagglegym.envs.games.dilemma.rules import SHARE, SNATCH, past_move
from hagglegym.envs.kit import Array, Record, UsageError, layout, rule, uniform

STATE_TIERS = (512, 2**13, 2**18)
NODE = layout(snatch_chance=np.float64, then=(np.int32, (2, 2)))  # `then[own move, other's move]`
MEMORY = layout(node=np.int32)
MOVES = (SHARE, SNATCH)


@dataclass(frozen=True, eq=False)
class Machine:
    """States are any hashable values. `then` is given both moves as they came out, after noise."""

    start: Hashable
    snatch_chance: Callable[[Any], float]
    then: Callable[[Any, int, int], Hashable]


def memory_one(cc: float, cd: float, dc: float, dd: float, first: int = SHARE) -> Machine:
    """Chances of sharing after each outcome, own move first: C is share, and D snatch."""
    sharing = ((cc, cd), (dc, dd))
    return Machine(None, lambda last: first if last is None else 1 - sharing[last[0]][last[1]], lambda _, *last: last)


@functools.lru_cache(maxsize=256)
def tabulate(machine: Machine, rounds: int, last_snatches: int = 0) -> Array:
    """The states that a match of this length can reach, as the script's options."""
    numbers = {machine.start: 0}
    layer = [machine.start]
    links = []
    for _ in range(rounds - 1):
        known = len(numbers)
        successors = [machine.then(state, own, other) for state in layer for own in MOVES for other in MOVES]
        layer = [state for state in dict.fromkeys(successors) if state not in numbers]
        numbers.update(zip(layer, range(known, known + len(layer)), strict=True))
        links += [numbers[state] for state in successors]
        if len(numbers) > STATE_TIERS[-1]:
            raise UsageError(f"This strategy has more than {STATE_TIERS[-1]:,} states in {rounds} rounds.")
        if not layer:
            break
    capacity = next(tier for tier in STATE_TIERS if tier >= len(numbers))
    options = np.zeros(1, layout(snatch_from=np.int64, nodes=(NODE, capacity)))
    options["snatch_from"] = rounds - last_snatches
    nodes = options["nodes"][0]
    nodes["snatch_chance"][: len(numbers)] = [machine.snatch_chance(state) for state in numbers]
    nodes["then"][: len(links) // 4] = np.reshape(links, (-1, 2, 2))
    return options


def never_draws(machine: Record) -> bool:
    chances = machine["nodes"]["snatch_chance"]
    return bool(((chances == 0) | (chances == 1)).all())


@rule
def act(state: Record, config: Record, seat: Record, machine: Record, memory: Record) -> int:
    if state["round"] > 0:
        own, other = past_move(state, seat["number"], 0), past_move(state, 1 - seat["number"], 0)
        memory["node"] = machine["nodes"][memory["node"]]["then"][own, other]
    snatches = uniform(seat["luck"]) < machine["nodes"][memory["node"]]["snatch_chance"]
    return int(snatches | (state["round"] >= machine["snatch_from"]))
