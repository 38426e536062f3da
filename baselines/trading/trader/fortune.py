"""What a roll did for each seat's chance of winning, beyond the average roll.

It averages zero, so taking it out of a learner's targets leaves their mean as it was, and removes much of their noise.
"""

import math
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Script
from hagglegym.baselines.trading.trader.layers import evaluate
from hagglegym.baselines.trading.trader.standing import describe_board, describe_hand
from hagglegym.baselines.trading.trader.strength import SCRATCH
from hagglegym.envs.games.trading.dice import discard, roll
from hagglegym.envs.games.trading.pieces import DIE_FACES, THROWS
from hagglegym.envs.games.trading.state import STATE, Phase
from hagglegym.envs.kit import Array, Game, Record, layout, rule, run_compiled

ROOM = layout(scratch=SCRATCH, state=STATE)


def luck_of_rolls(game: Game[Any], trader: Script, states: Array, rolls: Array) -> Array:
    """As `[state, seat]`. Each state is the end of a turn, and its roll is that of the next turn, or 0 if none came."""
    luck = np.zeros((len(states), game.players), np.float32)
    run_compiled(_fill_in_luck, np.zeros(1, ROOM), states, game.config, trader.options, rolls, luck)
    return luck


def _fill_in_luck(room: Array, states: Array, config: Array, options: Array, rolls: Array, luck: Array) -> None:
    scratch, state, players = room[0]["scratch"], room[0]["state"], config[0]["players"]
    for row in np.flatnonzero(rolls):
        for seat in range(players):
            standing = scratch["seats"][seat]["inputs"]["named"]
            scratch["roads_to_site"][seat] = describe_board(states[row], config[0], seat, True, options[0], standing)
        for total in range(2, 2 * DIE_FACES + 1):
            room[0]["state"] = states[row]
            _roll_and_discard(state, total)
            _weigh_hands(state, players, options[0], scratch)
            surprise = (total == rolls[row]) - (DIE_FACES - abs(total - DIE_FACES - 1)) / THROWS
            for seat in range(players):
                luck[row, seat] += surprise * scratch["odds"][seat] / scratch["odds"].sum()


@rule
def _roll_and_discard(state: Record, total: int) -> None:
    """Any guess at the discards keeps the average at zero."""
    state["phase"] = Phase.ROLL
    roll(state, total)
    while state["phase"] == Phase.DISCARD:
        discard(state, state["seats"][state["discarder"]]["hand"].argmax())


@rule
def _weigh_hands(state: Record, players: int, options: Record, scratch: Record) -> None:
    for seat in range(players):
        activations = scratch["seats"][seat]
        describe_hand(state, seat, scratch["roads_to_site"][seat], options, activations["inputs"]["named"]["hand"])
        scratch["odds"][seat] = math.exp(evaluate(activations, options["strength"]))
