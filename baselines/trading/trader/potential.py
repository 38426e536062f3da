"""The trader's chances of winning, for shaping another learner's rewards. Unlike a seat, this reads every hand."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Policy, Script
from hagglegym.baselines.trading.trader.layers import activations_layout, evaluate
from hagglegym.baselines.trading.trader.seat import act
from hagglegym.baselines.trading.trader.standing import STANDING, WIDE, describe_board, describe_hand
from hagglegym.envs.kit import Array, Game, run_compiled

ACTIVATIONS = activations_layout(STANDING, WIDE)


def potential_of(game: Game[Any], policy: Policy) -> Callable[[Array, Array], Array] | None:
    if isinstance(policy, Script) and policy.act is act:
        return partial(chances_of_winning, game.config, policy.options)
    return None


def chances_of_winning(config: Array, options: Array, states: Array, seats: Array) -> Array:
    chances = np.empty(len(states))
    run_compiled(_fill_in_chances, config, options, states, seats, np.zeros(1, ACTIVATIONS), chances)
    return chances


def _fill_in_chances(config: Array, options: Array, states: Array, seats: Array, room: Array, chances: Array) -> None:
    standing = room[0]["inputs"]["named"]
    for row in range(len(states)):
        own = everyones = 0.0
        for seat in range(config[0]["players"]):
            roads = describe_board(states[row], config[0], seat, True, options[0], standing)
            describe_hand(states[row], seat, roads, options[0], standing["hand"])
            odds = math.exp(evaluate(room[0], options[0]["strength"]))
            own, everyones = odds if seat == seats[row] else own, everyones + odds
        chances[row] = own / everyones
