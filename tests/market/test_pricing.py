import pytest

import hagglegym
from hagglegym.envs.games.market.pricing import cost, cost_terms, floor_price
from tests.market.stage import Stage


def test_the_worked_example():
    stage = Stage()
    robot = stage.robots[0]
    robot["crowding"], stage.state["open_jobs"] = 0.3, 4
    terms = cost_terms(stage.state, stage.config, robot, 19.2)
    assert [round(term, 1) for term in terms] == [4.2, 3.4, 1.2, 0.6]
    assert floor_price(cost(stage.state, stage.config, robot, 19.2) + stage.config["margin"], 30, 0) == 14


@pytest.mark.parametrize("open_jobs, term", [(0, 0), (1, 0.15), (13, 1.95), (14, 2), (60, 2)])
def test_opportunity_is_capped(open_jobs, term):
    stage = Stage()
    stage.state["open_jobs"] = open_jobs
    assert cost_terms(stage.state, stage.config, stage.robots[0], 1)[3] == pytest.approx(term)


def test_energy_follows_the_spot_price_now():
    stage = Stage()
    stage.state["spot_price"] = 7
    assert cost_terms(stage.state, stage.config, stage.robots[0], 10)[1] == pytest.approx(10 * 0.052 * 7)


@pytest.mark.parametrize(
    "total, reward, discount, floor",
    [(14.49, 30, 0, 14), (14.5, 30, 0, 15), (12.5, 30, 0, 13), (14.5, 30, 1, 14), (20, 20, 0, 20), (25, 20, 1, 20)],
)
def test_a_floor_is_rounded_half_up_then_discounted_then_capped(total, reward, discount, floor):
    assert floor_price(total, reward, discount) == floor


@pytest.mark.parametrize("spare, allowed", [(0, True), (-0.001, False)])
def test_the_battery_must_cover_the_job_a_charger_and_14_cells(spare, allowed):
    stage = Stage()
    job = stage.post(pickup=(2, 0), dropoff=(12, 0))
    stage.robots[0]["battery"] = (2 + 10 + job["onward"] + 14) * 0.052 + spare
    stage.refresh()
    assert job["onward"] > 0 and ("job0_open" in stage.legal()) == allowed
    job["leader"] = 1
    stage.refresh()
    assert ("job0_undercut1" in stage.legal()) == allowed


@pytest.mark.parametrize("rivals, crowding", [([(5, 0), (6, 0)], 0.3), ([(5, 0), (0, 3)], 0.6), ([(6, 0), (0, 6)], 0)])
def test_crowding_counts_robots_within_five_cells(rivals, crowding):
    stage = Stage()
    stage.robots["at"][1:3] = rivals
    stage.refresh()
    assert stage.robots[0]["crowding"] == pytest.approx(crowding)


def test_info_keeps_the_five_terms_of_the_last_bid():
    env = hagglegym.parallel_env("market", job_rate=1.5)
    observations, infos = env.reset(seed=0)
    seen = env.game.features.named(observations["player_2"]["observation"])["jobs"][0]
    *_, later = env.step(dict.fromkeys(env.agents, 0) | {"player_2": env.game.actions.index("job0_open")})
    bid, terms = later["player_2"]["last_bid"], ("distance", "energy", "congestion", "opportunity", "margin")
    assert [bid[term] for term in terms] == pytest.approx([20 * seen[term] for term in terms])
    assert bid["margin"] == 5 and bid["price"] == round(20 * seen["reward"])
    assert bid["floor"] == min(bid["price"], round(sum(bid[term] for term in terms)))
    assert infos["player_2"]["last_bid"]["job"] == later["player_1"]["last_bid"]["job"] == -1
