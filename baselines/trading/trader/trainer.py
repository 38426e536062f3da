"""Learning in rounds: the trader plays itself and watches others bargain, and is fitted to what followed."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Round, Script, Trainer
from hagglegym.baselines.trading.learned_leaf.games import Games, joined_games, play_games
from hagglegym.baselines.trading.learned_leaf.trainer import lambda_returns
from hagglegym.baselines.trading.search.seats import BARGAINER, SEARCHER
from hagglegym.baselines.trading.trader.lessons import Asks, standings_in, watch_bargaining
from hagglegym.baselines.trading.trader.seat import Options, seat_trader
from hagglegym.baselines.trading.trader.sparring import spar
from hagglegym.envs.kit import Array, Game

REPLAYED_ROUNDS, REPLAYED_WATCHES = 32, 4
PRACTICE_NODES = 30
# These two go by the network's version.
WARM_UP = {1: 0.3, 2: 0.06}  # of a run, in which it learns from bargainers' games, four times as quick as its own
WITH_TRADES = {1: 0.15, 2: 0.03}  # of the games. The others are several times quicker
WATCHING = 0.1  # of the rounds
WATCHED = 0.05  # games of each kind of player in such a round, for each game that it plays
ASKS_IN_A_STEP = 512


class TraderTrainer(Trainer):
    options = Options()

    def __init__(self) -> None:
        self._games: deque[Games] = deque(maxlen=REPLAYED_ROUNDS)
        self._asks: deque[Asks] = deque(maxlen=REPLAYED_WATCHES)

    def make_model(self, options: Options) -> Any:
        from hagglegym.baselines.trading.trader.model import TraderModel  # playing needs no torch

        return TraderModel(options.version)

    def seat(self, game: Game[Any], label: str, weights: Mapping[str, Array], options: Options) -> Script:
        return seat_trader(label, weights, options)

    def learn(self, model: Any, optimizer: Any, options: Options, this: Round) -> tuple[int, float]:
        weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
        game, rng, nodes = this.game, this.rng, min(options.nodes, PRACTICE_NODES)
        trader = seat_trader("learner", weights, options.model_copy(update={"nodes": nodes, "rollouts": 0}))
        bargainer, searcher = (seat.policy(game, seat.name, {}) for seat in (BARGAINER, SEARCHER))
        players = bargainer if this.done < WARM_UP[options.version] and not self.continuing else trader
        if players is trader and game.settings.offers and (not self._asks or rng.random() < WATCHING):
            count = math.ceil(WATCHED * this.envs)
            watched = [watch_bargaining(game, trader, each, count, rng) for each in (trader, bargainer, searcher)]
            self._asks.append(_joined(watched))
            _fit_consent(model.consent, optimizer, _joined(self._asks), this)

        if options.sparring:
            fresh = spar(game, trader, players, this.envs, rng)
        else:
            trading = math.ceil(WITH_TRADES[options.version] * this.envs)
            tables = (game, trading), (type(game)(**{**dict(game.settings), "offers": 0}), max(this.envs - trading, 1))
            fresh = [_play(rules, trader, players, count, rng) for rules, count in tables]
        self._games.append(joined_games(fresh))
        places = [-1, *rng.integers(len(self._games), size=this.epochs - 1)]
        losses = [_fit_strength(model.strength, optimizer, self._games[place], this) for place in places]
        return self._games[-1].decisions, losses[0]


def _play(game: Game[Any], trader: Script, players: Script, count: int, rng: np.random.Generator) -> Games:
    def read(states: Array, own: Array) -> Array:
        """It judges itself with its development cards seen and its rivals without, so it learns both."""
        return standings_in(game, trader, states, rng.random(own.shape) < 0.5)

    return play_games(game, players, count, rng, read)


def _joined(parts: Sequence[Asks]) -> Asks:
    return Asks(*map(np.concatenate, zip(*parts, strict=True)))


def _fit_strength(layers: Any, optimizer: Any, games: Games, this: Round) -> float:
    """One pass over these games' positions, by TD(λ). Gives the mean loss.

    Head starts are added from outside, or the network would credit its wins over weak rivals to the wrong things.
    """
    import torch

    inputs, head_starts = torch.from_numpy(games.inputs), torch.from_numpy(games.head_starts)
    with torch.no_grad():
        chances = (torch.cat([layers(block) for block in inputs.split(512)]) + head_starts).softmax(dim=1).numpy()
    targets = torch.from_numpy(lambda_returns(chances, games.lengths, games.wins, this.gae_lambda))
    losses = []
    for rows in torch.from_numpy(this.rng.permutation(len(inputs))).chunk(this.minibatches):
        strengths = layers(inputs.index_select(0, rows)) + head_starts[rows]
        losses.append(_descend(optimizer, torch.nn.functional.cross_entropy(strengths, targets[rows])))
    return float(np.mean(losses))


def _fit_consent(layers: Any, optimizer: Any, asks: Asks, this: Round) -> None:
    import torch

    for _ in range(this.epochs * this.minibatches if len(asks.agreed) else 0):
        rows = this.rng.integers(len(asks.agreed), size=ASKS_IN_A_STEP)
        inputs, agreed = (torch.from_numpy(column[rows]) for column in asks)
        _descend(optimizer, torch.nn.functional.binary_cross_entropy_with_logits(layers(inputs), agreed))


def _descend(optimizer: Any, loss: Any) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())
