"""Learning in rounds: the trader plays itself and watches others bargain, and is fitted to what followed."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Round, Script, Trainer
from hagglegym.baselines.trading.search.seats import BARGAINER, SEARCHER
from hagglegym.baselines.trading.trader.games import Games, joined_games, play_games
from hagglegym.baselines.trading.trader.seat import Options, seat_trader
from hagglegym.baselines.trading.trader.sparring import spar
from hagglegym.baselines.trading.trader.watching import watch_bargaining
from hagglegym.envs.kit import Array, Game, setting

REPLAYED_ROUNDS = 32
REPLAYED_WATCHES = 4
PRACTICE_NODES = 30
WARM_UP = 0.06  # of a run, in which it learns from bargainers' games, four times as quick as its own
WITH_TRADES = 0.03  # of the games. The others are several times quicker
WATCHING = 0.1  # of the rounds
WATCHED = 0.05  # games of each kind of player in such a round, for each game that it plays


class TrainingOptions(Options):
    sparring: bool = setting(False, "it is trained among scripted rivals of many styles, and not against itself")


@dataclass
class RecentRound:
    """The buffer's games take gigabytes. So a checkpoint holds only their sources, and they are played again."""

    source: dict[str, Array]  # the round's weights, its `seed`, and whether it was `warming_up`
    games: Games | None = None


class TraderTrainer(Trainer):
    options = Options()
    training_options = TrainingOptions()
    recipe_entries = (*Trainer.recipe_entries, "threads")

    def __init__(self) -> None:
        self._rounds: deque[RecentRound] = deque(maxlen=REPLAYED_ROUNDS)
        self._asks: deque[Array] = deque(maxlen=REPLAYED_WATCHES)

    def make_model(self, options: TrainingOptions) -> Any:
        from hagglegym.baselines.trading.trader.model import TraderModel  # playing needs no torch

        return TraderModel()

    def seat(self, game: Game[Any], label: str, weights: Mapping[str, Array], options: Options) -> Script:
        return seat_trader(label, weights, options)

    def learn(self, model: Any, optimizer: Any, options: TrainingOptions, this: Round) -> tuple[int, float]:
        game = this.game
        rng = this.rng
        weights = {name: tensor.numpy().copy() for name, tensor in model.state_dict().items()}
        warming_up = this.done < WARM_UP and not self.continuing
        if not warming_up and game.settings.offers and (not self._asks or rng.random() < WATCHING):
            trader = _quick_trader(weights, options)
            players = trader, *(seat.policy(game, seat.name, {}) for seat in (BARGAINER, SEARCHER))
            count = math.ceil(WATCHED * this.envs)
            self._asks.append(np.concatenate([watch_bargaining(game, trader, each, count, rng) for each in players]))
            model.fit_acceptance(optimizer, np.concatenate(self._asks), this)

        source = {**weights, "seed": np.array(rng.integers(2**62)), "warming_up": np.array(warming_up)}
        self._rounds.append(RecentRound(source))
        places = -1, *rng.integers(len(self._rounds), size=this.epochs - 1)
        played = [_games_of(self._rounds[place], options, this) for place in places]
        losses = [model.fit_strength(optimizer, games, this) for games in played]
        return played[0].decisions, losses[0]

    def state_arrays(self) -> dict[str, Array]:
        arrays = {f"asks/{place}": asks for place, asks in enumerate(self._asks)}
        for place, recent in enumerate(self._rounds):
            arrays |= {f"{name}/{place}": array for name, array in recent.source.items()}
        return arrays

    def load_state_arrays(self, arrays: Mapping[str, Array]) -> None:
        for place in range(REPLAYED_ROUNDS):
            ending = f"/{place}"
            source = {name.removesuffix(ending): array for name, array in arrays.items() if name.endswith(ending)}
            if "asks" in source:
                self._asks.append(source.pop("asks"))
            if source:
                self._rounds.append(RecentRound(source))


def _quick_trader(weights: Mapping[str, Array], options: Options) -> Script:
    """Without the training options, which would give its record another type, and so another compilation."""
    playing = options.model_dump(include=set(Options.model_fields))
    playing.update(nodes=min(options.nodes, PRACTICE_NODES), rollouts=0)
    return seat_trader("learner", weights, Options(**playing))


def _games_of(recent: RecentRound, options: TrainingOptions, this: Round) -> Games:
    if recent.games is None:
        game = this.game
        weights = dict(recent.source)
        rng = np.random.default_rng(weights.pop("seed").item())
        warming_up = weights.pop("warming_up")
        trader = _quick_trader(weights, options)
        player = BARGAINER.policy(game, BARGAINER.name, {}) if warming_up else trader
        if options.sparring:
            parts = spar(game, trader, player, this.envs, rng, this.recipe["threads"])
        else:
            trading = math.ceil(WITH_TRADES * this.envs)
            without_trades = type(game)(**{**dict(game.settings), "offers": 0})
            parts = [
                play_games(game, trader, player, trading, rng),
                play_games(without_trades, trader, player, max(this.envs - trading, 1), rng),
            ]
        recent.games = joined_games(parts)
    return recent.games
