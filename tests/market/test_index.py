"""Whatever the spatial index answers is what a search through every robot and job would give."""

import numpy as np
import pytest

from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.games.market import auctions, floor, index
from hagglegym.envs.games.market.game import Market
from hagglegym.envs.games.market.state import LISTED, Activity
from tests.helpers import random_legal

pytestmark = [pytest.mark.rules, pytest.mark.filterwarnings("ignore:With these settings")]

MIXED = {"drain_spread": 0.9, "margin_spread": 0.5}
FLEETS = [
    {"players": 2, "job_rate": 1.5, "windows": 30, "crowd_radius": 0},
    {"players": 7, "job_rate": 1.5, "crowd_radius": 1000, "crowd_weight": 0.1, **MIXED},
    {"players": 8, "drain": 0, "distance_rate": 0, "base_reward": 1, "haul_reward": 0},  # bids reach 1 credit
    {"players": 33, "job_rate": 0.25, **MIXED},  # the number of jobs wanders across that at which they are indexed
    {"players": 65, "job_rate": 1.5, "crowd_radius": 17, "crowd_weight": 0.01},
    {"players": 129, "job_rate": 0.1, **MIXED},
    {"players": 255, "job_rate": 1.5},
]


def straight(cells, others):
    return sum(abs(cells[axis].astype(int)[:, None] - others[axis]) for axis in "xy")


def along_aisles(cells, others):
    """The way between two cells beside the same band of shelves goes round one of its ends."""
    ways = straight(cells, others)
    for axis, other_axis, block in ("x", "y", floor.BLOCK_WIDTH), ("y", "x", floor.BLOCK_HEIGHT):
        a, b = cells[axis].astype(int)[:, None], others[axis].astype(int)
        beside = (a // block == b // block) & (cells[other_axis][:, None] != others[other_axis])
        ways += beside * (np.minimum(a % block + b % block, 2 * block - a % block - b % block) - abs(a - b))
    return ways


def assert_matches_brute_force(game, state, seen):
    config, robots, jobs = game.config[0], state["robots"][: game.players], state["jobs"][: state["open_jobs"]]
    at, free, others = robots["at"], robots["activity"] == Activity.FREE, ~np.eye(game.players, dtype=bool)
    neighbours = (others & (straight(at, at) <= config["crowd_radius"])).sum(axis=1)
    assert np.array_equal(robots["crowding"], np.minimum(1, neighbours * config["crowd_weight"]))
    assert np.array_equal(seen["free_rivals"], (others & free).sum(axis=1))
    assert np.array_equal(seen["free_nearby"], (others & free & (straight(at, at) <= 10)).sum(axis=1))
    assert np.array_equal(seen["charger"], along_aisles(at, config["chargers"]).min(axis=1))

    approaches, count = along_aisles(at, jobs["pickup"]), min(LISTED, len(jobs))
    slots = np.argsort(approaches, axis=1, kind="stable")[:, :count]
    trips = np.take_along_axis(approaches, slots, axis=1) + jobs["haul"][slots]
    assert (robots["listed"][free] == count).all() and (seen["jobs"]["listed"].sum(axis=1) == count).all()
    assert np.array_equal(robots["listings"]["slot"][free, :count], slots[free])
    assert np.array_equal(robots["listings"]["trip"][free, :count], trips[free])
    assert np.array_equal(seen["jobs"]["reward"][:, :count], jobs["reward"][slots])
    assert np.allclose(seen["jobs"]["distance"][:, :count], trips * config["distance_rate"])
    flights = straight(at, jobs["pickup"])
    closer = (flights[free][:, slots] < np.take_along_axis(flights, slots, axis=1)).sum(axis=0)
    assert np.array_equal(seen["jobs"]["rivals_closer"][:, :count], np.minimum(closer, 40))


def assert_masks_follow_the_rules(game, state, masks):
    config = game.config[0]
    for robot, mask in zip(state["robots"], masks, strict=False):
        free = robot["activity"] == Activity.FREE
        expected = {"wait", "charge"} if free and robot["battery"] < config["battery"] else {"wait"}
        for rank, listing in enumerate(robot["listings"][: robot["listed"] if free else 0]):
            job = state["jobs"][listing["slot"]]
            if robot["battery"] + 1e-9 >= (listing["trip"] + job["onward"] + 14) * robot["drain"]:
                undercuts = [f"undercut{step}" for step in (1, 2, 3) if step < job["price"]]
                expected |= {f"job{rank}_{bid}" for bid in (["open"] if job["leader"] < 0 else undercuts)}
        assert {game.actions[action] for action in np.flatnonzero(mask)} == expected


def play_and_check(settings, ticks, compiled):
    game, rng = Market(**settings), np.random.default_rng(0)
    game.compiled = compiled
    tables = Tables(game, 1)
    tables.reset(0)
    for _ in range(ticks):
        observations, masks = tables.observe()
        assert_matches_brute_force(game, tables.states[0], game.features.real(observations))
        assert_masks_follow_the_rules(game, tables.states[0], masks)
        assert np.array_equal(tables.seats["choices"][0], masks.sum(axis=1))
        tables.step(random_legal(rng, masks))
    assert tables.states["totals"]["awarded"][0]
    return tables.states[0]["totals"].tolist()


@pytest.fixture
def verdicts(monkeypatch):
    """On each job that rules in plain Python award: whether they, and brute force, find the winner the cheapest."""
    found, is_cheapest = [], auctions._is_cheapest

    def checked(state, config, job, winner):
        robots = state["robots"][: config["players"]]
        cells = along_aisles(robots["at"], np.array([job["pickup"]]))[:, 0] + job["haul"]
        costs = cells * (config["distance_rate"] + robots["drain"] * state["spot_price"]) + 4 * robots["crowding"]
        truth = not (costs[robots["activity"] == Activity.FREE] < costs[job["leader"]] - 1e-9).any()
        found.append((is_cheapest(state, config, job, winner), truth))
        return found[-1][0]

    monkeypatch.setattr(auctions, "_is_cheapest", checked)
    return found


@pytest.mark.parametrize("settings", FLEETS, ids=lambda settings: settings["players"])
def test_shifts_in_plain_python(settings, verdicts):
    play_and_check({"auction_ticks": 4, **settings}, 6 + 500 // settings["players"], compiled=False)
    assert verdicts and all(answer == truth for answer, truth in verdicts)


@pytest.mark.slow
@pytest.mark.parametrize("settings", FLEETS, ids=lambda settings: settings["players"])
def test_compiled_shifts(settings):
    play_and_check(settings, 200, compiled=True)
    assert play_and_check(settings, 16, compiled=True) == play_and_check(settings, 16, compiled=False)


@pytest.mark.parametrize("room, items", [(8, 0), (8, 8), (32, 31), (128, 64), (128, 65), (256, 256)])
def test_every_radius_from_the_corners_and_the_middle(room, items):
    rng, size = np.random.default_rng(items), {"width": 13, "height": 7}
    corners = [(0, 0), (12, 0), (0, 6), (12, 6)]
    cells = np.array([*corners, *zip(*rng.integers(0, [[13], [7]], (2, items)), strict=True)], floor.CELL)
    built = np.zeros(1, index.index_layout(room, 13, 7))[0]
    built["before"] = np.iinfo(built["before"].dtype).max  # what an earlier tick left
    index.begin_index(built, size, items)
    for item in range(items):
        index.add_to_index(built, item, cells[item])
    index.finish_index(built)
    for centre, flights in zip(cells[:6], straight(cells[:6], cells[:items]), strict=True):
        for radius in (*range(-1, 20), 1000):
            words = [int(index.within(built, word, centre, radius)) for word in range(index.words_in(built))]
            found = sum(bits << index.WORD_BITS * word for word, bits in enumerate(words))
            assert found == sum(1 << item for item in np.flatnonzero(flights <= radius).tolist())


@pytest.mark.parametrize("players", [2, 3, 8, 9, 33, 80, 256])
def test_the_nearest_charger_is_the_first_of_the_nearest(players):
    config = Market(players=players).config[0]
    everywhere = np.ndindex(config["width"], config["height"])
    cells = np.array([cell for cell in everywhere if floor.is_aisle(*cell)], floor.CELL)
    nearest = config["chargers"][along_aisles(cells, config["chargers"]).argmin(axis=1)]
    assert [floor.nearest_charger(config, cell).item() for cell in cells] == nearest.tolist()
