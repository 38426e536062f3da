import numpy as np
import pytest

from hagglegym.baselines.market import FLEET
from hagglegym.baselines.market.personalities import OBJECTIONS
from hagglegym.envs.games.market.text import robot_name
from tests.market.stage import Stage

# Robot 0's five terms for the standard job: 12 cells, nobody near, one open job.
FIVE_TERMS = 12 * (0.22 + 0.052 * 3.4) + 0.15 + 5
FLOOR = 10


def decide(name, battery=10.0, crowding=0.0, tick=0, auction_ticks=12, key=0, **job):
    stage = Stage(auction_ticks=auction_ticks)
    stage.robots[0]["battery"] = battery
    stage.post(**job)
    stage.robots[0]["crowding"], stage.state["tick"] = crowding, tick
    return stage.ask(name, key), stage.memory


@pytest.mark.parametrize(
    "name, enters, stays_out, objection",
    [
        ("courier", {"dropoff": (24, 2)}, {"dropoff": (24, 3)}, "trip_too_long"),
        ("steady", {"battery": 3.51}, {"battery": 3.5}, "battery_low"),
        ("steady", {"crowding": 0.49}, {"crowding": 0.5}, "crowded"),
        ("hauler", {"reward": 22}, {"reward": 21}, "job_too_small"),
        ("hauler", {"reward": 21, "dropoff": (14, 0)}, {"reward": 21, "dropoff": (13, 0)}, "job_too_small"),
        ("sniper", {"tick": 7}, {"tick": 6}, "too_early"),
        ("sniper", {"tick": 55, "auction_ticks": 100}, {"tick": 54, "auction_ticks": 100}, "too_early"),
        ("miser", {"battery": 4.51}, {"battery": 4.5}, "battery_low"),
        ("miser", {"battery": 4, "reward": 30}, {"battery": 4, "reward": 29}, "battery_low"),
    ],
)
def test_entry_boundaries(name, enters, stays_out, objection):
    assert decide(name, **enters)[0] == "job0_open"
    action, memory = decide(name, **stays_out)
    assert action == ("charge" if objection == "battery_low" else "wait")
    assert memory["objections"][0] == 1 << OBJECTIONS.index(objection)


@pytest.mark.parametrize("name", ["aggressor", "learner"])
def test_some_always_enter_even_where_the_cap_means_a_loss(name):
    action, memory = decide(name, crowding=1.0, battery=4.0, reward=8, dropoff=(24, 3))
    assert action == "job0_open" and memory["last_bid"]["floor"] == 8


@pytest.mark.parametrize(
    "name, step, floor",
    [
        ("courier", 2, FLOOR),
        ("steady", 1, FLOOR),
        ("hauler", 2, FLOOR),
        ("sniper", 2, FLOOR),
        ("miser", 1, FLOOR),
        ("learner", 2, FLOOR),
        ("aggressor", 3, FLOOR - 1),
    ],
)
def test_each_undercuts_by_its_step_and_stops_at_its_floor(name, step, floor):
    assert round(FIVE_TERMS) == FLOOR
    bids = [decide(name, tick=8, leader=1, price=price)[0] for price in (25, floor + 1, floor)]
    assert bids == [f"job0_undercut{step}", "job0_undercut1", "wait"]


def test_the_gambler_draws_once_a_job():
    decisions = [decide("gambler", key=key, leader=1, price=25) for key in range(600)]
    actions = np.array([action for action, _ in decisions])
    assert np.mean(actions == "wait") == pytest.approx(0.15, abs=0.04)
    assert set(actions) == {"wait", "job0_undercut1", "job0_undercut3"}
    assert np.mean(actions == "job0_undercut3") == pytest.approx(0.425, abs=0.05)
    floors = {int(memory["last_bid"]["floor"]) for action, memory in decisions if action != "wait"}
    assert floors == set(range(round(0.7 * FIVE_TERMS), round(1.3 * FIVE_TERMS) + 1))
    assert [decide("gambler", key=key, tick=5, leader=1, price=25)[0] for key in range(40)] == actions[:40].tolist()


def test_the_gambler_sometimes_really_loses_money():
    cells = 24 + 15 + 24 + 15
    bids = [decide("gambler", key=key, pickup=(24, 15), dropoff=(0, 0), reward=50) for key in range(40)]
    floors = [memory["last_bid"]["floor"] for action, memory in bids if action != "wait"]
    assert min(floors) < cells * (0.22 + 0.052 * 3.4) < max(floors)


@pytest.mark.parametrize(
    "results, margin",
    [("", 5), ("W", 5.4), ("L", 4.4), ("W" * 13, 10), ("L" * 7, 1), ("L" * 9 + "W", 1.4), ("W" + "L" * 9, 1)],
)
def test_the_learners_margin(results, margin):
    stage = Stage()
    stage.post()
    stage.robots[0]["auctions"] = len(results)
    stage.robots[0]["results"] = int("0" + results.replace("W", "1").replace("L", "0"), 2)
    stage.ask("learner")
    stage.ask("learner", memory=stage.memory)  # each result counts once
    assert stage.memory["last_bid"]["margin"] == pytest.approx(margin)
    assert stage.memory["last_bid"]["floor"] == round(FIVE_TERMS - 5 + margin)
    stage.ask("aggressor")
    assert stage.memory["margin"] == 5


def test_the_learner_is_robot_three_of_the_fleet():
    assert robot_name(FLEET.index("learner")) == "R-03" and len(FLEET) == 8


def test_the_best_surplus_wins_over_the_nearest_job():
    stage = Stage()
    stage.post(pickup=(1, 0), reward=15)
    stage.post(pickup=(5, 0), reward=22)
    assert stage.ask("courier") == "job1_open"


def test_scripted_robots_charge_below_30_percent():
    assert [decide("courier", battery=level)[0] for level in (3.0, 2.99)] == ["job0_open", "charge"]


def test_last_tick_bids_only_as_an_auction_closes_and_charges_when_power_is_cheap():
    assert [decide("last_tick", tick=tick)[0] for tick in (10, 11)] == ["wait", "job0_open"]
    assert decide("last_tick", tick=11, reward=4)[0] == "wait"
    stage = Stage()
    stage.robots[0]["battery"] = 3.0
    stage.refresh()
    for spot_price, action in (9.0, "wait"), (1.0, "charge"):
        stage.state["spot_price"] = spot_price
        assert stage.ask("last_tick") == action
