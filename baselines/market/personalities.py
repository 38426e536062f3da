"""The eight personalities: one way of bidding, and a temperament each."""

import numpy as np

from hagglegym.baselines.kit import Baseline
from hagglegym.envs.games.market.index import WORD_BITS
from hagglegym.envs.games.market.pricing import TOLERANCE, cost, floor_price, record_bid
from hagglegym.envs.games.market.state import BID, CHARGE, LISTED, MAX_UNDERCUT, NOBODY, WAIT, bid_action
from hagglegym.envs.kit import Record, Settings, derive, inlined_rule, layout, lowest_bit, rule, setting

FAR = 1_000_000
RULED_OUT = 1e30  # credits, more than any settings can make a job cost
SKIP, NOISE, STEP = range(3)  # a gambler's draws for each job
DRAWS_PER_JOB = 3


class Temperament(Settings):
    undercut: int = setting(2, "credits below the standing bid", 1, MAX_UNDERCUT)
    other_undercut: int = setting(0, "if not 0, used instead for half of the jobs", 0, MAX_UNDERCUT)
    max_trip: int = setting(FAR, "enters only trips of at most this many cells", 0, FAR)
    min_battery: float = setting(0.0, "enters only with more than this share of battery, and else charges", 0, 1)
    rich_reward: int = setting(FAR, "a reward from which `min_battery` is waived", 0, FAR)
    crowded: float = setting(2.0, "stays out from this crowding up", 0, 2)
    min_reward: int = setting(0, "enters only from this reward, or from `min_haul`", 0, FAR)
    min_haul: int = setting(0, "enters only from this haul, or from `min_reward`", 0, FAR)
    min_progress: float = setting(0.0, "enters only once this share of the auction has passed", 0, 1)
    skip_chance: float = setting(0.0, "share of jobs that it ignores", 0, 1)
    noise: float = setting(0.0, "its five terms are scaled by up to this share either way", 0, 1)
    discount: int = setting(0, "credits off its floor", 0, 1000)
    win_step: float = setting(0.0, "its margin rises by this for each auction won", 0, 1000)
    loss_step: float = setting(0.0, "its margin falls by this for each auction lost", 0, 1000)
    min_margin: float = setting(1.0, "losses lower its margin no further", 0, 1000)
    max_margin: float = setting(10.0, "wins raise its margin no further", 0, 1000)
    charge_below: float = setting(0.3, "charges when its battery is under this share", 0, 1)


# Why a robot kept out of an auction: the bits of `objections`, lowest first.
OBJECTIONS = (
    "out_of_range",
    "trip_too_long",
    "battery_low",
    "crowded",
    "job_too_small",
    "too_early",
    "skipped",
    "below_floor",
)
BELOW_FLOOR = 1 << OBJECTIONS.index("below_floor")

MEMORY = layout(
    started=np.bool_,
    margin=np.float64,
    auctions=np.int64,  # results taken into the margin so far
    objections=(np.uint8, LISTED),  # to each job listed when it last weighed them
    last_bid=BID,  # with its own margin and floor, which the game does not know
    last_noise=np.float64,  # the share that was added to that bid's five terms
)


@rule
def act(state: Record, config: Record, seat: Record, temper: Record, memory: Record) -> int:
    """Bid for the job with the best surplus among those that it would enter; else charge or wait."""
    robot = state["robots"][seat["number"]]
    update_margin(robot, temper, memory)
    if robot["battery"] < temper["charge_below"] * config["battery"]:
        return CHARGE
    # Which job is best is hard to predict, so this loop gets by without a branch on it.
    best_surplus = -RULED_OUT / 2
    improvements = 0
    for rank in range(robot["listed"]):
        listing = robot["listings"][rank]
        job = state["jobs"][listing["slot"]]
        five_terms, _, step = _quote(state, config, seat, temper, memory, listing)
        outbid = (job["leader"] != NOBODY) & (step <= 0)
        against = objections(state, config, seat, temper, listing) | BELOW_FLOOR * outbid
        memory["objections"][rank] = against
        # The surplus is before the cap, which would make all bad jobs look alike.
        surplus = job["price"] - step - five_terms - RULED_OUT * against
        improvements = improvements << 1 | int(surplus > best_surplus)
        best_surplus = max(best_surplus, surplus)
    if not improvements:
        return CHARGE if _battery_low(config, robot, temper) and seat["mask"][CHARGE] else WAIT
    best_rank = int(robot["listed"]) - 1 - lowest_bit(improvements)  # the last that improved on those before it
    listing = robot["listings"][best_rank]
    job = state["jobs"][listing["slot"]]
    _, floor, step = _quote(state, config, seat, temper, memory, listing)
    record_bid(memory["last_bid"], state, config, robot, listing, memory["margin"])
    memory["last_bid"]["floor"] = floor
    memory["last_bid"]["price"] = job["price"] - step
    if temper["noise"] > 0.0:
        memory["last_noise"] = _noise(seat, temper, job)
    return bid_action(best_rank, int(step))


@inlined_rule
def _quote(
    state: Record, config: Record, seat: Record, temper: Record, memory: Record, listing: Record
) -> tuple[float, float, float]:
    """Its five terms for a job, its floor, and the step of its bid, which is shortened so as to stop at the floor."""
    robot = state["robots"][seat["number"]]
    job = state["jobs"][listing["slot"]]
    five_terms = cost(state, config, robot, listing["trip"]) + memory["margin"]
    if temper["noise"] > 0.0:
        five_terms *= 1.0 + _noise(seat, temper, job)
    floor = floor_price(five_terms, job["reward"], temper["discount"])
    step = min(float(_undercut(seat, temper, job)), job["price"] - max(floor, 1.0)) * (job["leader"] != NOBODY)
    return five_terms, floor, step


@rule
def objections(state: Record, config: Record, seat: Record, temper: Record, listing: Record) -> int:
    """Its entry filter, in the order of `OBJECTIONS`. All are worked out, as that is faster than branching."""
    robot = state["robots"][seat["number"]]
    job = state["jobs"][listing["slot"]]
    found = (
        not listing["in_range"],
        listing["trip"] > temper["max_trip"],
        _battery_low(config, robot, temper) & (job["reward"] < temper["rich_reward"]),
        robot["crowding"] >= temper["crowded"],
        (job["reward"] < temper["min_reward"]) & (job["haul"] < temper["min_haul"]),
        state["tick"] - job["opened"] + TOLERANCE < temper["min_progress"] * config["auction_ticks"],
        temper["skip_chance"] > 0.0 and _draw(seat, job, SKIP) < temper["skip_chance"],
    )
    bits = 0
    for place in range(len(found)):
        bits |= int(found[place]) << place
    return bits


@rule
def _battery_low(config: Record, robot: Record, temper: Record) -> bool:
    return robot["battery"] <= temper["min_battery"] * config["battery"]


@rule
def _draw(seat: Record, job: Record, purpose: int) -> float:
    """One draw in [0, 1) for each job, however many ticks its auction lasts."""
    bits = derive(seat["luck"]["counter"], int(job["number"]) * DRAWS_PER_JOB + purpose)
    return float(bits >> np.uint64(11)) * 2.0**-53


@rule
def _noise(seat: Record, temper: Record, job: Record) -> float:
    return temper["noise"] * (2.0 * _draw(seat, job, NOISE) - 1.0)


@rule
def _undercut(seat: Record, temper: Record, job: Record) -> int:
    if temper["other_undercut"] > 0 and _draw(seat, job, STEP) < 0.5:
        return temper["other_undercut"]
    return temper["undercut"]


@rule
def update_margin(robot: Record, temper: Record, memory: Record) -> None:
    """Go through the auctions that closed since it was last asked, oldest first."""
    if not memory["started"]:
        memory["started"] = True
        memory["margin"] = robot["margin"]
    learns = temper["win_step"] + temper["loss_step"] > 0.0
    for age in range(min(robot["auctions"] - memory["auctions"], WORD_BITS) * learns - 1, -1, -1):
        margin = memory["margin"]
        if robot["results"] >> np.uint64(age) & np.uint64(1):
            memory["margin"] = max(margin, min(margin + temper["win_step"], temper["max_margin"]))
        else:
            memory["margin"] = min(margin, max(margin - temper["loss_step"], temper["min_margin"]))
    memory["auctions"] = robot["auctions"]


def _personality(name: str, summary: str, **traits: float) -> Baseline:
    return Baseline(name, summary, act, Temperament().updated(traits, name), MEMORY)


PERSONALITIES = [
    _personality("courier", "enters trips of at most 26 cells; undercuts by 2", max_trip=26),
    _personality(
        "steady",
        "enters with over 35% battery where it is not crowded; undercuts by 1",
        min_battery=0.35,
        crowded=0.5,
        undercut=1,
    ),
    _personality(
        "learner",
        "enters always; undercuts by 2; its margin gains 0.4 a win, up to 10, and drops 0.6 a loss, down to 1",
        win_step=0.4,
        loss_step=0.6,
    ),
    _personality("hauler", "enters from a reward of 22 or a haul of 12; undercuts by 2", min_reward=22, min_haul=12),
    _personality("sniper", "enters once an auction is 55% through; undercuts by 2", min_progress=0.55),
    _personality(
        "miser",
        "enters with over 45% battery, or from a reward of 30; undercuts by 1",
        min_battery=0.45,
        rich_reward=30,
        undercut=1,
    ),
    _personality(
        "gambler",
        "skips 15% of jobs; undercuts by 3 or 1; its floor is off by up to 30%",
        skip_chance=0.15,
        noise=0.3,
        undercut=3,
        other_undercut=1,
    ),
    _personality("aggressor", "enters always; undercuts by 3; its floor is 1 lower", undercut=3, discount=1),
]
