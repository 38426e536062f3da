"""The trader's two networks in torch, and how they are fitted. `layers.py` computes the same thing."""

import numpy as np
import torch
from torch import Tensor, nn

from hagglegym.baselines.kit import Round
from hagglegym.baselines.trading.search.leaf import tuned_weights
from hagglegym.baselines.trading.trader import acceptance, standing
from hagglegym.baselines.trading.trader.games import Games
from hagglegym.baselines.trading.trader.layers import NARROW
from hagglegym.envs.kit import Array

ASKS_IN_A_STEP = 512


class Layers(nn.Module):
    def __init__(self, inputs: int, wide: int) -> None:
        super().__init__()
        self.first = nn.Parameter(torch.randn(inputs, wide) / inputs**0.5 * (torch.arange(wide) > 0))
        self.first_bias = nn.Parameter(torch.zeros(wide))
        self.second = nn.Parameter(torch.randn(wide, NARROW) / wide**0.5)
        self.second_bias = nn.Parameter(torch.zeros(NARROW))
        self.out = nn.Parameter(torch.randn(NARROW) / NARROW)

    def forward(self, inputs: Tensor) -> Tensor:
        wide = self.first_bias.addmm(inputs.flatten(end_dim=-2), self.first)
        narrow = self.second_bias.addmm(wide.relu(), self.second)
        return (wide[:, 0] + narrow.relu() @ self.out).view(inputs.shape[:-1])


class TraderModel(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.strength = Layers(standing.SIZE, standing.WIDE)  # the softmax of the seats' is their chances of winning
        self.acceptance = Layers(acceptance.SIZE, acceptance.WIDE)  # the log odds that a partner agrees
        for name, weight in tuned_weights().items():  # some inputs depend on these, so a run keeps its own copy
            self.register_buffer(name, torch.from_numpy(weight))

    def fit_strength(self, optimizer: torch.optim.Optimizer, games: Games, this: Round) -> float:
        """One pass over these games' positions, by TD(λ). Gives the mean loss.

        Head starts are added from outside, or the network would credit its wins over weak rivals to the wrong things.
        """
        inputs = torch.from_numpy(games.inputs)
        head_starts = torch.from_numpy(games.head_starts)
        with torch.no_grad():
            chances = (torch.cat([self.strength(block) for block in inputs.split(512)]) + head_starts).softmax(dim=1)
        targets = torch.from_numpy(lambda_returns(chances.numpy(), games.lengths, games.wins, this.gae_lambda))
        losses = []
        for rows in torch.from_numpy(this.rng.permutation(len(inputs))).chunk(this.minibatches):
            strengths = self.strength(inputs.index_select(0, rows)) + head_starts[rows]
            losses.append(_descend(optimizer, nn.functional.cross_entropy(strengths, targets[rows])))
        return sum(losses) / len(losses)

    def fit_acceptance(self, optimizer: torch.optim.Optimizer, asks: Array, this: Round) -> None:
        for _ in range(this.epochs * this.minibatches if len(asks) else 0):
            batch = torch.from_numpy(this.rng.choice(asks, ASKS_IN_A_STEP))
            loss = nn.functional.binary_cross_entropy_with_logits(self.acceptance(batch[:, :-1]), batch[:, -1])
            _descend(optimizer, loss)


def lambda_returns(chances: Array, lengths: Array, wins: Array, decay: float) -> Array:
    """TD(λ) targets, as `[position, seat]`."""
    targets = np.empty_like(chances)
    ends = lengths.cumsum()
    targets[ends - 1] = wins
    for back in range(1, lengths.max()):
        later = ends[lengths > back] - back
        targets[later - 1] = (1 - decay) * chances[later] + decay * targets[later]
    return targets


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()
