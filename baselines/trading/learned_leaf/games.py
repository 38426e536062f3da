"""Games of the search, as positions to learn from."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hagglegym.baselines.kit import Script, SelfPlay
from hagglegym.baselines.trading.learned_leaf.inputs import INPUTS, SIZE, describe
from hagglegym.baselines.trading.search.leaf import appraise
from hagglegym.baselines.trading.search.moves import MOST_MOVES
from hagglegym.envs.games.trading.actions import Move, action_for
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.kit import Array, Game, run_compiled

EXPLORATION = 0.02  # of moves on the board are random: the search also scores positions that it would not choose


class Games(NamedTuple):
    inputs: Array  # [position, seat, input], in order of game and then of time
    head_starts: Array  # [position, seat]: the log odds of winning that a seat owes to skill, and not to its position
    lengths: Array  # positions in each game
    wins: Array  # [game, seat]
    decisions: int


def play_games(
    game: Game[Any],
    seat: Script,
    count: int,
    rng: np.random.Generator,
    read: Callable[[Array, Array], Array],
    rival: Script | None = None,
) -> Games:
    """A position is kept where the `seat` stops, at the end of each of its turns, and after each road of the setup.

    `read` gives the inputs of these positions, from their states and from which seats are not the `rival`'s.
    """
    games = SelfPlay(game, seat, count, int(rng.integers(2**62)), rival)
    rows, states, decisions = [], [], 0
    paved = np.zeros(count, bool)
    for actions, choosing, playing in games:
        straying = choosing & (actions < MOST_MOVES) & (rng.random(actions.shape) < EXPLORATION)
        legal = games.masks[straying][:, :MOST_MOVES]
        actions[straying] = (legal * rng.random(legal.shape)).argmax(axis=1)
        ending = (games.own & (actions == action_for(Move.END_TURN, 0))).any(axis=1)
        rows.append(np.flatnonzero((paved | ending) & playing))
        states.append(games.states[rows[-1]])
        paved, decisions = games.states["phase"] == Phase.SETUP_ROAD, decisions + int((choosing & games.own).sum())
    table_of = np.concatenate(rows)
    kept, lengths = np.concatenate(states, dtype=game.state)[np.argsort(table_of, kind="stable")], np.bincount(table_of)
    wins = game.scores(games.states, games.returns)
    own, head_start = games.own.repeat(lengths, axis=0), _head_start(wins[games.own], game.players) if rival else 0.0
    return Games(read(kept, own), own * np.float32(head_start), lengths, wins, decisions)


def _head_start(wins: Array, players: int) -> float:
    """It is 0 for a seat that wins its fair share. One game's worth of par keeps it finite."""
    share = (wins.sum() + 1 / players) / (len(wins) + 1)
    return math.log(share / (1 - share) * (players - 1))


def joined_games(parts: Sequence[Games]) -> Games:
    *columns, decisions = zip(*parts, strict=True)
    inputs, head_starts, lengths, wins = map(np.concatenate, columns)
    return Games(inputs, head_starts, lengths, wins, sum(decisions))


def inputs_of(game: Game[Any], seat: Script, states: Array) -> Array:
    """What each seat's score reads in these states, as `[state, seat, input]`."""
    inputs = np.zeros((len(states), game.players), INPUTS)
    run_compiled(_describe_all, states, game.config, seat.options, inputs)
    return inputs.view(np.float32).reshape(*inputs.shape, SIZE)


def _describe_all(states: Array, config: Array, weights: Array, inputs: Array) -> None:
    for row in range(len(states)):
        for seat in range(inputs.shape[1]):
            appraisal = appraise(states[row], config[0], seat, weights[0])
            describe(states[row], config[0], seat, appraisal, inputs[row, seat])
