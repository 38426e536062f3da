"""An observation, rearranged for the network. Nothing here is learnt, and nothing is read but the observation."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from hagglegym.envs.games.trading.geometry import EDGE_VERTICES, HEX_VERTICES, PORT_VERTICES, VERTICES
from hagglegym.envs.games.trading.observation import CARD_UNIT, FEATURES
from hagglegym.envs.games.trading.pieces import CARD, COST, MAX_PLAYERS, SAFE_HAND
from hagglegym.envs.games.trading.state import Phase
from hagglegym.envs.games.trading.terms import MOST_CARDS
from hagglegym.envs.kit import Array

_FIELDS = FEATURES.dtype
_SEAT = _FIELDS["seats"].base
_PLACING = [Phase.SETUP_SETTLEMENT, Phase.SETUP_ROAD, Phase.ROBBER, Phase.FREE_ROAD]
MOST_COUNTED = 4  # cards of a resource


def span(kind: np.dtype, name: str) -> slice:
    first = kind.fields[name][1] // np.float32().itemsize  # type: ignore[index]
    return slice(first, first + kind[name].itemsize // np.float32().itemsize)


def field(observations: Tensor, name: str) -> Tensor:
    """As `[row, number]`, or as `[row, item, number]` if it lists things."""
    numbers, kind = observations[:, span(_FIELDS, name)], _FIELDS[name]
    is_list = kind.base.names or len(kind.shape) > 1
    return numbers.unflatten(1, (kind.shape[0], math.prod(numbers.shape[1:]) // kind.shape[0])) if is_list else numbers


def part(seats: Tensor, name: str) -> Tensor:
    return seats[..., span(_SEAT, name)]


def incidence(vertices_of: Array) -> Tensor:
    """`[thing, vertex]`: 1 where they touch."""
    return torch.zeros(len(vertices_of), VERTICES).scatter_(1, torch.from_numpy(vertices_of), 1.0)


class Scene(NamedTuple):
    own: Tensor  # [row, number]
    rivals: Tensor  # [row, rival, number]
    placing: Tensor  # [row]: whether the seat could now put something on the board
    reach: Tensor  # [row, vertex, roads]: 1 where so many new roads would do, from none to two
    free: Tensor  # [row, edge]: 1 where there is no road


class Sight(torch.nn.Module):
    edges: Tensor
    hexes: Tensor
    ports: Tensor
    costs: Tensor
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        constants = {
            "edges": incidence(EDGE_VERTICES),
            "hexes": incidence(HEX_VERTICES),
            "ports": incidence(PORT_VERTICES),
            "costs": torch.tensor(COST, dtype=torch.float32),
            "counts": torch.arange(MOST_COUNTED, dtype=torch.float32),
        }
        for name, constant in constants.items():
            self.register_buffer(name, constant, persistent=False)

    def forward(self, observations: Tensor) -> Scene:
        seats, phase, vertices = (field(observations, name) for name in ("seats", "phase", "vertices"))
        hand = field(observations, "hand") * CARD_UNIT
        reach, free = self._reach(observations)
        best_sites = (reach * vertices[:, None, :, -1]).amax(dim=2)
        hexes = field(observations, "hexes")
        robbed_corners = (hexes[..., -1] * hexes[..., :-1].sum(dim=2)) @ self.hexes
        robbed = (robbed_corners[:, None] @ vertices[..., :MAX_PLAYERS])[:, 0, :, None]

        offered = (field(observations, "offer_gives") - field(observations, "offer_gets")) * MOST_CARDS
        offered = (offered * phase[:, Phase.ANSWER, None]).round()
        deals = (-part(seats[:, 1:], "deal") * MOST_CARDS * phase[:, Phase.CLOSE, None, None]).round()
        lacking = self._lacking(hand)
        own = [
            observations[:, : span(_FIELDS, "seats").start],
            seats[:, 0],
            robbed[:, 0],
            best_sites,
            best_sites.sign(),
            (hand[..., None] - self.counts).clamp(0, 1).flatten(1),
            (self.costs - hand[:, None]).clamp(0, 1).flatten(1),
            hand.sum(dim=1, keepdim=True) > SAFE_HAND,
            part(seats[:, 0], "production").sign(),
            lacking / 2,
            lacking == 0,
            lacking == 1,
            self._effect(hand, offered),
        ]
        lead = part(seats[:, 1:], "points") - part(seats[:, :1], "points")
        known = part(seats[:, 1:], "known").sign()
        rivals = [seats[:, 1:], robbed[:, 1:], 3 * lead, known, self._effect(hand[:, None], deals)]
        can_build = (lacking[:, :CARD] == 0).any(dim=1) & (phase[:, Phase.MAIN] > 0)
        placing = can_build | (phase[:, _PLACING].sum(dim=1) > 0)
        return Scene(torch.cat(own, dim=1), torch.cat(rivals, dim=2), placing, reach.transpose(1, 2), free)

    def _lacking(self, hand: Tensor) -> Tensor:
        """For each build."""
        return (self.costs - hand[..., None, :]).relu().sum(dim=-1)

    def _effect(self, hand: Tensor, change: Tensor) -> Tensor:
        """What a swap would do for the observer."""
        before, after = self._lacking(hand), self._lacking(hand + change)
        completed = (after == 0).float() - (before == 0).float()
        return torch.cat([change, change.sum(dim=-1, keepdim=True), before - after, completed], dim=-1)

    def _reach(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        roads, built = field(observations, "roads"), field(observations, "vertices")
        free = 1 - roads[..., 0] - roads[..., 1] - roads[..., 2] - roads[..., 3]
        passable = 1 - (built[..., 1] + built[..., 2] + built[..., 3]).sign()
        reach = [(roads[..., 0] @ self.edges + built[..., 0]).sign()]
        for _ in range(2):
            reach.append((reach[-1] + (((reach[-1] * passable) @ self.edges.T) * free) @ self.edges).sign())
        return torch.stack(reach, dim=1), free
