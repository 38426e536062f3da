"""Logits for the places on the board. Every vertex has the same weights, and so has every edge and every hex."""

import torch
from torch import Tensor, nn

from hagglegym.baselines.trading.network.sight import Scene, Sight, field, part
from hagglegym.envs.games.trading.geometry import WAY_EDGE, WAY_TO
from hagglegym.envs.games.trading.pieces import MAX_PLAYERS, RESOURCES

VERTEX_INPUTS = 22
HEX_INPUTS = 9
VERTEX_WIDTH, EDGE_WIDTH, HEX_WIDTH = 32, 16, 16
CHANNELS = 4  # kinds of worth that a site passes back along free edges, and kinds of harm to a rival


class Board(nn.Module):
    way_to: Tensor
    way_edge: Tensor

    def __init__(self, width: int, rival_width: int) -> None:
        super().__init__()
        self.context = nn.Linear(width, VERTEX_WIDTH + EDGE_WIDTH + 2 * CHANNELS)
        self.vertex = nn.Linear(VERTEX_INPUTS, VERTEX_WIDTH)
        self.vertex_out = nn.Linear(VERTEX_WIDTH, 2 + CHANNELS + EDGE_WIDTH)  # a settlement, a city, worth, its edges
        self.outlook = nn.Linear(3 * CHANNELS, EDGE_WIDTH, bias=False)
        self.edge_out = nn.Linear(EDGE_WIDTH, 1)
        self.harm = nn.Linear(rival_width, 2 * CHANNELS)
        self.hex = nn.Sequential(nn.Linear(HEX_INPUTS + 2 * CHANNELS, HEX_WIDTH), nn.ReLU(), nn.Linear(HEX_WIDTH, 1))
        self.register_buffer("way_to", torch.tensor(WAY_TO.clip(0).T.flatten()), persistent=False)
        self.register_buffer("way_edge", torch.tensor(WAY_EDGE.T.copy()), persistent=False)  # -1 where there is none

    def forward(self, sight: Sight, observations: Tensor, scene: Scene, mind: Tensor, rivals: Tensor) -> Tensor:
        """The logits of settlements, cities, roads and the robber, end to end."""
        for_vertex, for_edge, for_hex = self.context(mind)[:, None].split([VERTEX_WIDTH, EDGE_WIDTH, 2 * CHANNELS], 2)
        hidden = (self.vertex(self._vertex_inputs(sight, observations, scene)) + for_vertex).relu()
        settlement, city, worth, ends = self.vertex_out(hidden).split([1, 1, CHANNELS, EDGE_WIDTH], dim=2)
        ends = ends + self.outlook(self._outlook(observations, scene, worth + settlement))
        road = self.edge_out((sight.edges @ ends + for_edge).relu())
        robber = self._robber(sight, observations, self.harm(rivals) + for_hex)
        return torch.cat([settlement, city, road, robber], dim=1)[..., 0]

    def _vertex_inputs(self, sight: Sight, observations: Tensor, scene: Scene) -> Tensor:
        hexes, vertices, roads = (field(observations, name) for name in ("hexes", "vertices", "roads"))
        production = part(field(observations, "seats")[:, :1], "production")
        pips, ports = sight.hexes.T @ hexes[..., :RESOURCES], sight.ports.T @ field(observations, "ports")
        road_ends = sight.edges.T @ torch.stack([roads[..., 0], 1 - scene.free - roads[..., 0]], dim=2)
        robbed = sight.hexes.T @ (hexes[..., RESOURCES:] * hexes[..., :RESOURCES].sum(dim=2, keepdim=True))
        scarcity, novelty = 1 / (1 + 3 * production), production == 0
        summed = [pips, pips * scarcity, pips.sign() * novelty, ports[..., :RESOURCES], ports[..., :-1] * production]
        return torch.cat(
            [
                pips,
                *(each.sum(dim=2, keepdim=True) for each in summed),
                (ports[..., :RESOURCES] * pips).sum(dim=2, keepdim=True),
                ports[..., RESOURCES:],
                robbed,
                road_ends,
                (road_ends[..., :1] == 1),  # the tip of a road of its own
                scene.reach[..., :2],
                vertices[..., :1],
                vertices[..., 1:MAX_PLAYERS].sum(dim=2, keepdim=True).sign(),
                vertices[..., MAX_PLAYERS:].sign(),
                vertices[..., MAX_PLAYERS:] * 2,
            ],
            dim=2,
        )

    def _outlook(self, observations: Tensor, scene: Scene, worth: Tensor) -> Tensor:
        """For a vertex that the seat has not reached: the best open site there, one road on, and two."""
        vertices = field(observations, "vertices")
        new = 1 - scene.reach[..., :1]
        onward = new * (vertices[..., :MAX_PLAYERS].sum(dim=2, keepdim=True) == 0)
        free_ways = (scene.free[:, self.way_edge] * (self.way_edge >= 0))[..., None]
        best = [nn.functional.softplus(worth) * vertices[..., MAX_PLAYERS:].sign() * new]
        for _ in range(2):
            around = best[-1].index_select(1, self.way_to).unflatten(1, self.way_edge.shape)
            best.append((around * free_ways).amax(dim=1) * onward)
        return torch.cat(best, dim=2) / 4

    def _robber(self, sight: Sight, observations: Tensor, harm: Tensor) -> Tensor:
        pips = field(observations, "hexes")[..., :RESOURCES]
        total, built = pips.sum(dim=2, keepdim=True), sight.hexes @ field(observations, "vertices")[..., :MAX_PLAYERS]
        own, theirs = built[..., :1], built[..., 1:]
        blocked, robbed = (theirs * total) @ harm[..., :CHANNELS], theirs.sign() @ harm[..., CHANNELS:]
        all_blocked = (theirs * total).sum(dim=2, keepdim=True)
        return self.hex(torch.cat([pips, total, own.sign(), own * total, all_blocked, blocked, robbed], dim=2))
