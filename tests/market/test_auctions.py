import numpy as np
import pytest
from scipy import stats

from hagglegym.envs.core.game import Status
from hagglegym.envs.games.market.state import Activity
from tests.market.stage import Stage

UNDERCUTS = {"job0_undercut1", "job0_undercut2", "job0_undercut3"}


def test_the_first_bid_is_the_reward_and_each_later_one_is_lower():
    stage = Stage()
    job = stage.post(reward=25)
    assert stage.legal() == {"wait", "job0_open"}
    stage.tick("job0_open")
    assert (job["leader"], job["price"]) == (0, 25)
    assert stage.legal(0) == {"wait"} and stage.legal(1) == {"wait", *UNDERCUTS}
    stage.tick("wait", "job0_undercut1", "job0_undercut3")
    assert (job["leader"], job["price"]) == (2, 22)
    assert stage.legal(0) == stage.legal(1) == {"wait", *UNDERCUTS}


def test_no_bid_goes_below_one_credit():
    stage = Stage()
    stage.post(leader=1, price=2)
    assert stage.legal() == {"wait", "job0_undercut1"}


def test_ties_go_by_lot():
    winners = []
    for key in range(240):
        stage = Stage(key)
        job = stage.post()
        stage.tick("job0_open", "job0_open", "job0_open")
        winners.append(job["leader"])
    assert stats.chisquare(np.bincount(winners, minlength=3)).pvalue > 0.01


@pytest.mark.parametrize("extension", [0, 3])
def test_an_auction_lasts_twelve_ticks_unless_a_late_bid_extends_it(extension):
    stage = Stage(extension=extension)
    stage.post()
    stage.tick("job0_open", times=11)
    stage.tick("wait", "job0_undercut1")
    for _ in range(extension):
        assert stage.robots[1]["activity"] == Activity.LEADING
        stage.tick()
    assert stage.robots[1]["activity"] == Activity.FETCHING and stage.state["open_jobs"] == 0
    assert stage.robots["auctions"][:3].tolist() == [1, 1, 0] and stage.robots["results"][:3].tolist() == [0, 1, 0]


def test_a_job_without_bids_lapses_after_three_windows():
    stage = Stage()
    stage.post()
    stage.tick(times=35)
    assert stage.state["open_jobs"] == 1
    stage.tick()
    assert (stage.state["open_jobs"], stage.state["totals"]["lapsed"]) == (0, 1)


def test_the_six_nearest_jobs_are_listed_in_order():
    stage = Stage()
    for x in (9, 3, 11, 1, 7, 5, 10, 2):
        stage.post(pickup=(x, 0))
    slots = stage.robots[0]["listings"]["slot"]
    assert stage.state["jobs"]["pickup"]["x"][slots].tolist() == [1, 2, 3, 5, 7, 9]


@pytest.mark.parametrize("crowd_radius, ticks", [(0, 4), (100, 6)])
def test_a_job_pays_its_price_less_wear_and_crowding_slows_it(crowd_radius, ticks):
    stage = Stage(crowd_radius=crowd_radius)
    stage.post(pickup=(2, 0), dropoff=(12, 0), reward=25)
    reward = stage.tick("job0_open", times=12 + ticks - 1)[0]
    assert reward < 0
    assert reward + stage.tick()[0] == pytest.approx(25 - 12 * 0.22)
    assert stage.robots[0]["at"].item() == (12, 0) and stage.robots[0]["battery"] == pytest.approx(10 - 12 * 0.052)


def test_charging_buys_at_the_spot_price():
    stage = Stage(reversion=0)
    stage.state["spot_price"], stage.robots[0]["battery"] = 5.0, 7.0
    stage.refresh()
    reward = stage.tick("charge", times=20)[0]
    cells = stage.robots[0]["books"]["driven"]
    assert reward == pytest.approx(-cells * 0.22 - (3 + cells * 0.052) * 5)
    assert stage.robots[0]["battery"] == 10 and "charge" not in stage.legal()


@pytest.mark.parametrize("ticks, share", [(12, 0), (14, 0.5), (30, 1)])
def test_the_last_step_settles_the_battery_and_the_job_under_way(ticks, share):
    stage = Stage(ticks=ticks)
    stage.post(pickup=(2, 0), dropoff=(12, 0), reward=25)
    profit = stage.tick("job0_open", times=ticks)[0]
    assert stage.status == Status.FINISHED
    assert profit == pytest.approx(share * (25 - 12 * (0.22 + 0.052 * 3.4)))
