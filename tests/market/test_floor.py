import itertools

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from hagglegym.envs.games.market import floor
from hagglegym.envs.games.market.settings import FURTHEST_FROM_CHARGER


def aisles(plan):
    cells = itertools.product(range(plan["width"]), range(plan["height"]))
    return np.array([cell for cell in cells if floor.is_aisle(*cell)], floor.CELL)


def straight(a, b):
    return abs(a["x"][:, None] - b["x"]) + abs(a["y"][:, None] - b["y"])


def test_distances_and_routes_match_a_graph_search():
    cells = aisles(floor.plan(4, 8))
    truth = shortest_path(straight(cells, cells) == 1)
    assert np.array_equal([[floor.distance(a, b) for b in cells] for a in cells], truth)
    index = {cell.item(): place for place, cell in enumerate(cells)}
    for (start, goal), most in zip(np.argwhere(truth > 0), itertools.cycle([1, 3, 20]), strict=False):
        cell = cells[start].copy()
        moved = floor.drive_towards(cell, cells[goal], most)
        assert 1 <= moved == truth[start, index[cell.item()]] <= most
        assert moved + truth[index[cell.item()], goal] == truth[start, goal]


def test_the_standard_floor():
    plan = floor.plan(8, 8)
    assert (plan["width"], plan["height"], plan["charger_count"]) == (25, 16, 4)


def test_every_fleet_has_room_and_a_charger_in_reach():
    for players in range(2, 257):
        plan = floor.plan(players, 256)
        cells, chargers = aisles(plan), plan["chargers"][: plan["charger_count"]]
        assert len(set(chargers.tolist())) == len(chargers) <= max(8, players)
        assert plan["width"] * plan["height"] / players == pytest.approx(50, rel=0.35)
        # Chargers stand on crossings, from which the straight distance is the true one.
        assert not (chargers["x"] % floor.BLOCK_WIDTH).any() and not (chargers["y"] % floor.BLOCK_HEIGHT).any()
        assert straight(cells, chargers).min(axis=1).max() <= FURTHEST_FROM_CHARGER
