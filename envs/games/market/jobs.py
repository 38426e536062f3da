"""The job board: arrivals, and the nearest jobs that each robot is shown."""

from hagglegym.envs.games.market.floor import (
    HAUL_HEIGHT,
    HAUL_WIDTH,
    distance,
    draw_cell,
    nearest_charger,
    straight_distance,
)
from hagglegym.envs.games.market.pricing import battery_covers, round_half_up
from hagglegym.envs.games.market.state import LISTED, NOBODY, Activity
from hagglegym.envs.kit import Record, poisson, rule, uniform

SLOTS = 4096  # more than any board has


@rule
def admit_arrivals(state: Record, config: Record) -> None:
    jobs, totals = state["jobs"], state["totals"]
    for _ in range(poisson(state["arrivals"], config["arrival_rate"])):
        # The last slot is scratch: a job that is turned away still uses up its luck, so later ones don't change.
        job = jobs[state["open_jobs"]]
        _draw_job(state["arrivals"], config, job)
        job["number"] = totals["arrived"]
        job["window"] = 0
        open_auction(state, config, job)
        totals["arrived"] += 1
        state["edition"] += 1
        if state["open_jobs"] < config["board_size"]:
            state["open_jobs"] += 1
        else:
            totals["lapsed"] += 1


@rule
def _draw_job(arrivals: Record, config: Record, job: Record) -> None:
    pickup, dropoff = job["pickup"], job["dropoff"]
    draw_cell(arrivals, pickup, 0, 0, config["width"], config["height"])
    left, width = _window(pickup["x"], HAUL_WIDTH, config["width"])
    top, height = _window(pickup["y"], HAUL_HEIGHT, config["height"])
    job["haul"] = 0
    while job["haul"] == 0:
        draw_cell(arrivals, dropoff, left, top, width, height)
        job["haul"] = distance(pickup, dropoff)
    job["onward"] = distance(dropoff, nearest_charger(config, dropoff))
    bonus = uniform(arrivals) * config["reward_spread"]
    job["reward"] = round_half_up(config["base_reward"] + config["haul_reward"] * job["haul"] + bonus)


@rule
def _window(centre: int, span: int, length: int) -> tuple[int, int]:
    """The start and size of a stretch around `centre` that stays on the floor."""
    size = min(span + 1, length)
    return min(max(0, centre - span // 2), length - size), size


@rule
def open_auction(state: Record, config: Record, job: Record) -> None:
    job["opened"] = state["tick"]
    job["closes"] = state["tick"] + config["auction_ticks"]
    job["window"] += 1
    job["price"] = job["reward"]
    job["leader"] = job["challenger"] = NOBODY
    job["bidder_count"] = 0
    for word in range(len(job["bidders"])):
        job["bidders"][word] = 0


@rule
def remove_job(state: Record, slot: int) -> None:
    state["open_jobs"] -= 1
    state["edition"] += 1
    state["jobs"][slot] = state["jobs"][state["open_jobs"]]


@rule
def nearest_jobs(state: Record, robot: Record) -> tuple[int, ...]:
    """The `LISTED` nearest pickups in order, each as `approach * SLOTS + slot`."""
    # An insertion sort made of minima and maxima: branches here cost a third of the game's speed.
    first = second = third = fourth = fifth = sixth = SLOTS * SLOTS
    for slot in range(state["open_jobs"]):
        pickup = state["jobs"][slot]["pickup"]
        if straight_distance(robot["at"], pickup) * SLOTS > sixth:  # most jobs on a large floor
            continue
        rest = distance(robot["at"], pickup) * SLOTS + slot
        first, rest = min(first, rest), max(first, rest)
        second, rest = min(second, rest), max(second, rest)
        third, rest = min(third, rest), max(third, rest)
        fourth, rest = min(fourth, rest), max(fourth, rest)
        fifth, rest = min(fifth, rest), max(fifth, rest)
        sixth = min(sixth, rest)
    return first, second, third, fourth, fifth, sixth


@rule
def slot_and_trip(state: Record, ranked_job: int) -> tuple[int, int]:
    slot = ranked_job % SLOTS
    return slot, ranked_job // SLOTS + int(state["jobs"][slot]["haul"])


@rule
def list_jobs(state: Record, config: Record) -> None:
    """Find the free robots, and bring their listings up to date."""
    free_count = 0
    for seat in range(config["players"]):
        robot = state["robots"][seat]
        state["free"][free_count] = seat
        free_count += robot["activity"] == Activity.FREE
        robot["listed_for"] *= robot["activity"] <= Activity.LEADING
    state["free_count"] = free_count
    for seat in state["free"][:free_count]:
        if state["robots"][seat]["listed_for"] != state["edition"]:
            _list_jobs_for(state, config, state["robots"][seat])


@rule
def _list_jobs_for(state: Record, config: Record, robot: Record) -> None:
    robot["listed"], robot["listed_for"] = min(LISTED, state["open_jobs"]), state["edition"]
    nearest = nearest_jobs(state, robot)
    for rank in range(robot["listed"]):
        slot, trip = slot_and_trip(state, nearest[rank])
        listing = robot["listings"][rank]
        listing["slot"], listing["trip"] = slot, trip
        listing["in_range"] = battery_covers(config, robot, trip + state["jobs"][slot]["onward"])
