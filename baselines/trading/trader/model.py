"""The trader's two networks in torch, for training. `layers.py` computes the same thing."""

import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.search.leaf import WEIGHTS
from hagglegym.baselines.trading.trader import consent, standing
from hagglegym.baselines.trading.trader.layers import NARROW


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
    def __init__(self, version: int) -> None:
        super().__init__()
        self.strength = Layers(*standing.SHAPES[version])  # the softmax of the seats' is their chances of winning
        self.consent = Layers(consent.SIZE, consent.WIDE)  # the log odds that a partner agrees
        for name, weight in WEIGHTS.items():  # some inputs depend on these, so a run keeps its own copy
            self.register_buffer(name, torch.tensor(weight, dtype=torch.float64))
