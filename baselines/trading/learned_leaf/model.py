"""The learned score in torch, for training. `score.py` computes the same thing."""

import torch

from hagglegym.baselines.trading.learned_leaf.inputs import OWN_SIZE, RIVAL_SIZE
from hagglegym.baselines.trading.learned_leaf.score import WIDTH
from hagglegym.baselines.trading.search.leaf import WEIGHTS

ABSENT = -1e4


class LeafModel(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Parameter(torch.randn(OWN_SIZE, WIDTH) / OWN_SIZE**0.5)
        self.bias = torch.nn.Parameter(torch.zeros(WIDTH))
        self.out = torch.nn.Parameter(torch.randn(WIDTH) / WIDTH)
        self.rival = torch.nn.Parameter(torch.zeros(RIVAL_SIZE))
        for name, weight in WEIGHTS.items():  # some inputs depend on these, so a run keeps its own copy
            self.register_buffer(name, torch.tensor(weight, dtype=torch.float64))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """The log odds of winning, from flat `INPUTS`."""
        hidden = inputs[..., :OWN_SIZE] @ self.layer + self.bias
        own = torch.cat([hidden[..., :1], hidden[..., 1:].relu()], dim=-1) @ self.out
        rivals = inputs[..., OWN_SIZE:].unflatten(-1, (-1, RIVAL_SIZE))
        return own - torch.where(rivals[..., 0] > 0, rivals @ self.rival, ABSENT).logsumexp(dim=-1)
