"""Games, as the positions from which the trader learns each seat's strength."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hagglegym.baselines.kit import Script, SelfPlay
from hagglegym.baselines.trading.inputs import flat
from hagglegym.baselines.trading.search.moves import MOST_MOVES
from hagglegym.baselines.trading.trader.standing import STANDING, describe_standing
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
    game: Game[Any], trader: Script, player: Script, count: int, rng: np.random.Generator, rival: Script | None = None
) -> Games:
    """Games of the `player` against itself or among copies of a `rival`, as the trader would see them.

    A position is kept at the end of each of the player's turns, and after each road of the setup.
    """
    games = SelfPlay(game, player, count, int(rng.integers(2**62)), rival)
    rows = []
    states = []
    decisions = 0
    paved = np.zeros(count, bool)
    for actions, choosing, playing in games:
        straying = choosing & (actions < MOST_MOVES) & (rng.random(actions.shape) < EXPLORATION)
        legal = games.masks[straying][:, :MOST_MOVES]
        actions[straying] = (legal * rng.random(legal.shape)).argmax(axis=1)
        ending = (games.own & (actions == action_for(Move.END_TURN, 0))).any(axis=1)
        rows.append(np.flatnonzero((paved | ending) & playing))
        states.append(games.states[rows[-1]])
        paved = games.states["phase"] == Phase.SETUP_ROAD
        decisions += int((choosing & games.own).sum())
    table_of = np.concatenate(rows)
    kept = np.concatenate(states, dtype=game.state)[np.argsort(table_of, kind="stable")]
    lengths = np.bincount(table_of)
    wins = game.scores(games.states, games.returns)
    own = games.own.repeat(lengths, axis=0)
    head_start = _head_start(wins[games.own], game.players) if rival else 0.0
    # In play it sees its own development cards and not its rivals', so self-play must teach it to judge both.
    seen = own if rival else rng.random(own.shape) < 0.5
    return Games(standings_in(game, trader, kept, seen), own * np.float32(head_start), lengths, wins, decisions)


def _head_start(wins: Array, players: int) -> float:
    """It is 0 for a seat that wins its fair share. One game's worth of par keeps it finite."""
    share = (wins.sum() + 1 / players) / (len(wins) + 1)
    return math.log(share / (1 - share) * (players - 1))


def joined_games(parts: Sequence[Games]) -> Games:
    *columns, decisions = zip(*parts, strict=True)
    return Games._make([*map(np.concatenate, columns), sum(decisions)])


def standings_in(game: Game[Any], trader: Script, states: Array, seen: Array) -> Array:
    """As `[state, seat, input]`. `seen` says whose development cards are read."""
    standings = np.empty(seen.shape, STANDING)
    run_compiled(_describe_standings, states, game.config, trader.options, seen, standings)
    return flat(standings)


def _describe_standings(states: Array, config: Array, options: Array, seen: Array, standings: Array) -> None:
    for row in range(len(states)):
        for seat in range(seen.shape[1]):
            describe_standing(states[row], config[0], seat, seen[row, seat], options[0], standings[row, seat])
