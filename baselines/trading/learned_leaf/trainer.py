"""Learning the leaf score, in rounds: the search plays itself, and the score is fitted to what followed."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np

from hagglegym.baselines.kit import Policy, Round, Trainer
from hagglegym.baselines.trading.learned_leaf.games import Games, inputs_of, joined_games, play_games
from hagglegym.baselines.trading.learned_leaf.seat import Options, seat_leaf
from hagglegym.envs.kit import Array, Game

REPLAYED_ROUNDS = 24
WARM_UP = 0.1  # of a run, over which the learned score takes over from the scripted one


class LeafTrainer(Trainer):
    options = Options()

    def __init__(self) -> None:
        self._recent: deque[Games] = deque(maxlen=REPLAYED_ROUNDS)

    def make_model(self, options: Options) -> Any:
        from hagglegym.baselines.trading.learned_leaf.model import LeafModel  # playing needs no torch

        return LeafModel()

    def seat(self, game: Game[Any], label: str, weights: Mapping[str, Array], options: Options) -> Policy:
        return seat_leaf(game, label, weights, options)

    def learn(self, model: Any, optimizer: Any, options: Options, this: Round) -> tuple[int, float]:
        weights = {name: tensor.numpy() for name, tensor in model.state_dict().items()}
        warmth = 1 if self.continuing else min(this.done / WARM_UP, 1)
        warming_up = options.model_copy(update={"blend": warmth * options.blend})
        seat = seat_leaf(this.game, "learner", weights, warming_up)
        games = play_games(this.game, seat, this.envs, this.rng, lambda states, _: inputs_of(this.game, seat, states))
        self._recent.append(games)
        replayed = [self._recent[place] for place in this.rng.integers(len(self._recent), size=this.epochs - 1)]
        return games.decisions, _fit(model, optimizer, joined_games([games, *replayed]), this)


def _fit(model: Any, optimizer: Any, games: Games, this: Round) -> float:
    """One pass over these games' positions. Gives the mean loss."""
    import torch

    inputs = torch.from_numpy(games.inputs)
    with torch.no_grad():
        chances = torch.cat([model(block).sigmoid() for block in inputs.split(1024)]).numpy()
    targets = torch.from_numpy(lambda_returns(chances, games.lengths, games.wins, this.gae_lambda))
    losses = []
    for rows in torch.from_numpy(this.rng.permutation(len(inputs))).chunk(this.epochs * this.minibatches):
        loss = torch.nn.functional.binary_cross_entropy_with_logits(model(inputs.index_select(0, rows)), targets[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return float(np.mean(losses))


def lambda_returns(chances: Array, lengths: Array, wins: Array, decay: float) -> Array:
    """TD(λ) targets, as `[position, seat]`. One seat wins, so the seats' chances are first made to add up to 1."""
    chances = chances / chances.sum(axis=1, keepdims=True)
    targets, ends = np.empty_like(chances), lengths.cumsum()
    targets[ends - 1] = wins
    for back in range(1, lengths.max()):
        later = ends[lengths > back] - back
        targets[later - 1] = (1 - decay) * chances[later] + decay * targets[later]
    return targets
