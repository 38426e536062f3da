"""The stored network's logits for the places on the board. All vertices share weights, as do all edges and hexes."""

import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.network.body import field, part
from hagglegym.envs.games.trading import geometry
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS, RESOURCES

VERTEX_INPUTS = 22
HEX_INPUTS = 9
VERTEX_WIDTH = 32
EDGE_WIDTH = HEX_WIDTH = 16
CHANNELS = 4  # kinds of worth that a site passes back along free edges, and kinds of harm to a rival

# `[thing, vertex]`: 1 where they touch.
INCIDENCE = [
    torch.eye(geometry.VERTICES)[torch.tensor(vertices)].sum(dim=1)
    for vertices in (geometry.EDGE_VERTICES, geometry.HEX_VERTICES, geometry.PORT_VERTICES)
]
WAY_TO = torch.tensor(geometry.WAY_TO.T)
WAY_EDGE = torch.tensor(geometry.WAY_EDGE.T)  # -1 where there is none


def _total(numbers: Tensor) -> Tensor:
    return numbers.sum(dim=2, keepdim=True)


class Board(nn.Module):
    def __init__(self, width: int, rival_width: int) -> None:
        super().__init__()
        self.context = nn.Linear(width, VERTEX_WIDTH + EDGE_WIDTH + 2 * CHANNELS)
        self.vertex = nn.Linear(VERTEX_INPUTS, VERTEX_WIDTH)
        self.vertex_out = nn.Linear(VERTEX_WIDTH, 2 + CHANNELS + EDGE_WIDTH)  # a settlement, a city, worth, its edges
        self.outlook = nn.Linear(3 * CHANNELS, EDGE_WIDTH, bias=False)
        self.edge_out = nn.Linear(EDGE_WIDTH, 1)
        self.harm = nn.Linear(rival_width, 2 * CHANNELS)
        self.hex = nn.Sequential(nn.Linear(HEX_INPUTS + 2 * CHANNELS, HEX_WIDTH), nn.ReLU(), nn.Linear(HEX_WIDTH, 1))

    def forward(self, observations: Tensor, mind: Tensor, rivals: Tensor) -> Tensor:
        """The logits of settlements, cities, roads and the robber, end to end."""
        of_edges, of_hexes, of_ports = (matrix.to(mind.device) for matrix in INCIDENCE)
        for_vertex, for_edge, for_hex = self.context(mind)[:, None].split([VERTEX_WIDTH, EDGE_WIDTH, 2 * CHANNELS], 2)
        yields, robber = field(observations, "hexes").split(RESOURCES, dim=2)
        built, open_pips = field(observations, "vertices").split(MAX_PLAYERS, dim=2)
        roads = field(observations, "roads")
        free = 1 - _total(roads)
        own_ends = of_edges.T @ roads[..., :1]
        own_built = built[..., :1]
        rivals_built = _total(built[..., 1:])
        reached = (own_ends + own_built).sign()
        next_roads = of_edges @ (reached * (rivals_built == 0)) * free
        pips = of_hexes.T @ yields
        ports, any_port = (of_ports.T @ field(observations, "ports")).split(RESOURCES, dim=2)
        production = part(field(observations, "seats")[:, :1], "production")
        scarcity = 1 / (1 + 3 * production)
        summed = pips, pips * scarcity, pips.sign() * (production == 0), ports, ports * production, ports * pips
        inputs = (
            pips,
            *map(_total, summed),
            any_port,
            of_hexes.T @ (robber * _total(yields)),
            own_ends,
            of_edges.T @ _total(roads[..., 1:]),
            own_ends == 1,
            reached,
            (reached + of_edges.T @ next_roads).sign(),
            own_built,
            rivals_built.sign(),
            open_pips.sign(),
            open_pips * 2,
        )
        hidden = (self.vertex(torch.cat(inputs, dim=2)) + for_vertex).relu()
        settlement, city, worth, ends = self.vertex_out(hidden).split([1, 1, CHANNELS, EDGE_WIDTH], dim=2)

        # For a vertex that the seat has not reached: the best open site there, one road on, and two.
        best = [nn.functional.softplus(worth + settlement) * open_pips.sign() * (1 - reached)]
        free_ways = free[:, WAY_EDGE] * (WAY_EDGE[..., None].to(mind.device) >= 0)
        for _ in range(2):
            best.append((best[-1][:, WAY_TO] * free_ways).amax(dim=1) * (1 - reached) * (_total(built) == 0))
        ends = ends + self.outlook(torch.cat(best, dim=2) / 4)
        road = self.edge_out((of_edges @ ends + for_edge).relu())
        robbery = self._robbery(yields, of_hexes @ built, self.harm(rivals) + for_hex)
        return torch.cat([settlement, city, road, robbery], dim=1)[..., 0]

    def _robbery(self, yields: Tensor, built: Tensor, harm: Tensor) -> Tensor:
        pips = _total(yields)
        own, theirs = built.tensor_split([1], dim=2)
        blocked = (theirs * pips) @ harm[..., :CHANNELS]
        robbed = theirs.sign() @ harm[..., CHANNELS:]
        return self.hex(torch.cat([yields, pips, own.sign(), own * pips, _total(theirs * pips), blocked, robbed], 2))
