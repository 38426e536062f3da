"""The island as a graph, the same in every game.

A hex is an axial pair. A vertex is the three hexes that meet there and an edge is the two that it separates,
sea included. Each kind is numbered in sorted order. A set of vertices or hexes is the bits of one integer.
"""

import itertools

import numpy as np

from hagglegym.envs.kit import count_bits, lowest_bit, rule

Hex = tuple[int, int]

RADIUS = 2
MAX_DEGREE = 3
_AROUND = ((1, 0), (1, -1), (0, -1), (-1, 0), (-1, 1), (0, 1))


def _ring(q: int, r: int) -> list[Hex]:
    return [(q + dq, r + dr) for dq, dr in _AROUND]


def _corners(at: Hex) -> list[tuple[Hex, ...]]:
    ring = _ring(*at)
    return [tuple(sorted((at, *pair))) for pair in itertools.pairwise([*ring, ring[0]])]


HEX_AT = [(q, r) for q, r in itertools.product(range(-RADIUS, RADIUS + 1), repeat=2) if abs(q + r) <= RADIUS]
VERTEX_AT = sorted({corner for at in HEX_AT for corner in _corners(at)})
EDGE_AT = sorted({tuple(sorted((at, other))) for at in HEX_AT for other in _ring(*at)})
HEXES = len(HEX_AT)
VERTICES = len(VERTEX_AT)
EDGES = len(EDGE_AT)

HEX_VERTICES = np.array([[VERTEX_AT.index(corner) for corner in _corners(at)] for at in HEX_AT])
EDGE_VERTICES = np.array([[v for v, at in enumerate(VERTEX_AT) if set(edge) < set(at)] for edge in EDGE_AT])
PORT_VERTICES = np.array([(2, 3), (4, 6), (7, 8), (15, 24), (17, 27), (37, 45), (38, 40), (48, 51), (52, 53)])
PORTS = len(PORT_VERTICES)

# A vertex has `DEGREE` ways out. Each follows an edge to a neighbour, which has a way back.
_WAYS = [[(e, sum(ends) - v) for e, ends in enumerate(EDGE_VERTICES.tolist()) if v in ends] for v in range(VERTICES)]
DEGREE = np.array([len(ways) for ways in _WAYS])
WAY_EDGE, WAY_TO, WAY_BACK = (np.full((VERTICES, MAX_DEGREE), -1) for _ in range(3))
for _vertex, _ways in enumerate(_WAYS):
    for _way, (_edge, _to) in enumerate(_ways):
        WAY_EDGE[_vertex, _way] = _edge
        WAY_TO[_vertex, _way] = _to
        WAY_BACK[_vertex, _way] = _WAYS[_to].index((_edge, _vertex))

# As sets.
ALL_VERTICES = (1 << VERTICES) - 1
ALL_HEXES = (1 << HEXES) - 1
NEIGHBOURS = np.array([sum(1 << to for _, to in ways) for ways in _WAYS])
HEX_CORNERS = (1 << HEX_VERTICES).sum(axis=1)
EDGE_ENDS = (1 << EDGE_VERTICES).sum(axis=1)
VERTEX_HEXES = np.array([sum(1 << h for h, at in enumerate(HEX_AT) if at in corner) for corner in VERTEX_AT])
HEX_NEIGHBOURS = np.array([sum(1 << h for h, other in enumerate(HEX_AT) if other in _ring(*at)) for at in HEX_AT])


@rule
def only(member: int) -> int:
    """The set of this one member."""
    return 1 << int(member)


@rule
def has(members: int, member: int) -> bool:
    return members & only(member) != 0


@rule
def take_lowest(members: int) -> tuple[int, int]:
    """The lowest member and the rest, for `while rest: member, rest = take_lowest(rest)`."""
    return lowest_bit(members), members & (members - 1)


@rule
def overlap(some: int, others: int) -> int:
    """How many members two sets share."""
    return count_bits(some & others)
