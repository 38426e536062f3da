"""The network of runs with the design `trading.stored`, which learnt its own view of every vertex, edge and hex."""

from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.inputs import flat, size_of
from hagglegym.baselines.trading.network.body import COMMON, TRAITS, Design, field, part
from hagglegym.baselines.trading.network.reading import read
from hagglegym.baselines.trading.network.situation import OWN, RIVAL
from hagglegym.baselines.trading.network.traits import AT_RIVALS, ON_BOARD
from hagglegym.baselines.trading.stored.board import Board
from hagglegym.envs.games.trading.pieces import MAX_RIVALS

RIVAL_WIDTH = 48


def _columns(kind: np.dtype, paths: str) -> Tensor:
    """Where these fields lie among a record's numbers."""
    places: Any = np.arange(size_of(kind), dtype=np.float32).view(kind)
    columns = [flat(reduce(getitem, path.split("."), places)).ravel() for path in paths.split()]
    return torch.from_numpy(np.hstack(columns)).long()


# It reads a part of what the present network does, in another order.
OWN_COLUMNS = _columns(
    OWN,
    """seat whole.robbed whole.best_site whole.has_site holds short_of whole.crowded whole.produces whole.lacks
    whole.affords whole.lacks_one offered.change offered.cards offered.nearer offered.completes""",
)
RIVAL_COLUMNS = _columns(RIVAL, "seat whole deal.change deal.cards deal.nearer deal.completes")


class StoredBody(Design):
    def __init__(self, width: int, depth: int, activation: type[nn.Module]) -> None:
        super().__init__()
        self.rival = nn.Sequential(nn.Linear(len(RIVAL_COLUMNS), RIVAL_WIDTH), activation())
        self.first = nn.Sequential(nn.Linear(COMMON + len(OWN_COLUMNS) + 2 * RIVAL_WIDTH, width), activation())
        self.layers = nn.ModuleList(nn.Sequential(nn.Linear(width, width), activation()) for _ in range(depth - 1))
        self.scores = nn.Linear(width, len(TRAITS) - MAX_RIVALS * len(AT_RIVALS))
        self.rival_context = nn.Linear(width, RIVAL_WIDTH)
        self.rival_layer = nn.Linear(RIVAL_WIDTH, RIVAL_WIDTH)
        self.rival_scores = nn.Sequential(activation(), nn.Linear(RIVAL_WIDTH, len(AT_RIVALS)))
        self.board = Board(width, RIVAL_WIDTH)
        self.value = nn.Sequential(nn.Linear(width, RIVAL_WIDTH), activation(), nn.Linear(RIVAL_WIDTH, 1))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        own, rivals = map(observations.new_tensor, read(observations.numpy(force=True))[:2])
        seats = field(observations, "seats")[:, 1:]
        rivals = self.rival(rivals[..., RIVAL_COLUMNS]) * part(seats, "present")
        on_turn = (rivals * part(seats, "on_turn")).sum(dim=1)
        inputs = observations[:, :COMMON], own[:, OWN_COLUMNS], rivals.mean(dim=1), on_turn
        mind = self.first(torch.cat(inputs, dim=1))
        for layer in self.layers:
            mind = mind + layer(mind)
        at_rivals = self.rival_scores(self.rival_layer(rivals) + self.rival_context(mind)[:, None])
        logits = torch.cat([self.scores(mind), at_rivals.flatten(1)], dim=1) @ TRAITS.to(mind.device)
        logits[:, ON_BOARD] += self.board(observations, mind, rivals)
        return logits, self.value(mind)
