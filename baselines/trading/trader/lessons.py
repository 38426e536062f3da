"""Games, as what the trader's two networks learn from."""

from typing import Any, NamedTuple

import numpy as np

from hagglegym.baselines.kit import Script, SelfPlay
from hagglegym.baselines.trading.search.mind import Mind
from hagglegym.baselines.trading.trader import consent, standing
from hagglegym.baselines.trading.trader.consent import ASK, describe_ask
from hagglegym.baselines.trading.trader.seat import ROOM, imagine
from hagglegym.baselines.trading.trader.standing import STANDING, describe_board, describe_hand
from hagglegym.baselines.trading.trader.strength import Judge, gain_at_a_glance, own_gain, weigh_seats, winning_odds
from hagglegym.baselines.trading.trader.talk import SPOKEN_TERMS
from hagglegym.envs.games.trading.actions import MOVE_OF, Move, action_for
from hagglegym.envs.games.trading.bargaining import terms_with
from hagglegym.envs.games.trading.state import Answer, Phase
from hagglegym.envs.games.trading.terms import MIRROR
from hagglegym.envs.kit import Array, Game, derive, run_compiled

STRAY_TERMS = 0.5  # of the offers and counters that it watches are random, since it must also know what gets refused


class Asks(NamedTuple):
    inputs: Array  # [ask, input]
    agreed: Array


def standings_in(game: Game[Any], trader: Script, states: Array, seen: Array) -> Array:
    """As `[state, seat, input]`. `seen` says whose development cards are read."""
    standings = np.empty(seen.shape, STANDING)
    run_compiled(_describe_standings, states, game.config, trader.options, seen, standings)
    inputs, _ = standing.SHAPES[trader.options["version"].item()]
    return standings.view(np.float32).reshape(*seen.shape, standing.SIZE)[..., :inputs]


def _describe_standings(states: Array, config: Array, options: Array, seen: Array, standings: Array) -> None:
    for row in range(len(states)):
        for seat in range(seen.shape[1]):
            roads = describe_board(states[row], config[0], seat, seen[row, seat], options[0], standings[row, seat])
            describe_hand(states[row], seat, roads, options[0], standings[row, seat]["hand"])


def watch_bargaining(game: Game[Any], trader: Script, players: Script, count: int, rng: np.random.Generator) -> Asks:
    """Each offer and counter among these players, as the trader would have seen it in the asker's seat."""
    games, spoken = SelfPlay(game, players, count, int(rng.integers(2**62))), action_for(Move.TERMS, 0) + SPOKEN_TERMS
    closing, closed_with = [], []
    for actions, choosing, playing in games:
        straying = choosing & (MOVE_OF[actions] == Move.TERMS) & (rng.random(actions.shape) < STRAY_TERMS)
        legal = games.masks[straying][:, spoken]
        drawn = spoken[(legal * rng.random(legal.shape)).argmax(axis=1)]
        actions[straying] = np.where(legal.any(axis=1), drawn, actions[straying])
        rows = np.flatnonzero((games.states["phase"] == Phase.CLOSE) & playing)
        closing.append(games.states[rows])
        turns = closing[-1]["turn"]
        moves = actions[rows, turns]
        place = np.where(MOVE_OF[moves] == Move.CLOSE, moves - action_for(Move.CLOSE, 0), 0)
        closed_with.append((turns + place) % game.players)
    states, partners = np.concatenate(closing, dtype=game.state), np.concatenate(closed_with)
    answers = states["seats"]["answer"]
    asked, countered = np.nonzero(answers != Answer.NONE), np.nonzero(answers == Answer.COUNTER)
    rows, seats = (np.concatenate(pair) for pair in zip(asked, countered, strict=True))
    is_counter = np.arange(len(rows)) >= len(asked[0])
    asks = np.empty(len(rows), ASK)
    run_compiled(_describe_asks, np.empty(1, ROOM), states, game.config, trader.options, rows, seats, is_counter, asks)
    agreed = np.where(is_counter, partners[rows] == seats, answers[rows, seats] == Answer.ACCEPT)
    return Asks(asks.view(np.float32).reshape(len(rows), consent.SIZE), agreed.astype(np.float32))


def _describe_asks(
    room: Array, states: Array, config: Array, options: Array, rows: Array, seats: Array, is_counter: Array, asks: Array
) -> None:
    for index in range(len(rows)):
        state = states[rows[index]]
        asker, partner, terms = state["turn"], seats[index], state["offer"]["terms"]
        if is_counter[index]:
            asker, partner, terms = partner, asker, MIRROR[terms_with(state, partner)]
        imagine(room[0], state, config[0], asker, derive(np.uint64(0), index))
        mind = Mind(asker, config[0], Judge(asker, options[0], room[0]["scratch"]), room[0]["desk"], winning_odds)
        weigh_seats(mind)
        gain, their_gain = own_gain(mind, terms), gain_at_a_glance(mind, partner, MIRROR[terms])
        describe_ask(mind, partner, terms, gain, their_gain, asks[index])
