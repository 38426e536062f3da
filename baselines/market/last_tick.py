"""The obvious exploit of a hard close, done well."""

import numpy as np

from hagglegym.baselines.kit import Baseline
from hagglegym.envs.games.market.pricing import cost_per_cell
from hagglegym.envs.games.market.state import CHARGE, MAX_UNDERCUT, NOBODY, OPEN, WAIT, bid_action
from hagglegym.envs.kit import Record, Settings, rule, setting


class Tactics(Settings):
    """The defaults come from `examples/tune_last_tick.py`."""

    margin: float = setting(8.0, "the least profit for which it takes a job", 0, 1000)
    undercut: int = setting(1, "credits below the standing bid", 1, MAX_UNDERCUT)
    charge_below: float = setting(0.2, "charges at any price when its battery is under this share", 0, 1)
    top_up_below: float = setting(0.6, "charges when power is cheap and its battery is under this share", 0, 1)
    cheap: float = setting(0.9, "power is cheap under this multiple of `power_price`", 0, 100)


@rule
def act(state: Record, config: Record, seat: Record, tactics: Record, memory: Record) -> int:
    robot = state["robots"][seat["number"]]
    action = WAIT
    best_profit = -np.inf
    for rank in range(robot["listed"]):
        listing = robot["listings"][rank]
        job = state["jobs"][listing["slot"]]
        step = OPEN if job["leader"] == NOBODY else tactics["undercut"]
        if job["closes"] - state["tick"] == 1 and seat["mask"][bid_action(rank, step)]:
            profit = job["price"] - step - listing["trip"] * cost_per_cell(config, robot)
            if profit >= tactics["margin"] and profit > best_profit:
                action = bid_action(rank, step)
                best_profit = profit
    if action != WAIT:
        return action
    cheap = state["spot_price"] < tactics["cheap"] * config["power_price"]
    threshold = max(tactics["charge_below"], tactics["top_up_below"] if cheap else 0.0)
    return CHARGE if robot["battery"] < threshold * config["battery"] else WAIT


LAST_TICK = Baseline("last_tick", "bids only as an auction closes, and charges when power is cheap", act, Tactics())
