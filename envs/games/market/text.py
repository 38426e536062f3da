"""The market as text."""

import string

from hagglegym.envs.games.market.floor import is_aisle
from hagglegym.envs.games.market.pricing import cost_per_cell
from hagglegym.envs.games.market.state import NOBODY, Activity
from hagglegym.envs.games.market.traits import is_mixed
from hagglegym.envs.kit import Record

LEGEND = "# shelf   + charger   a-z pickup   digits: a robot's number, last digit"
BRIEFING = (
    "You are a warehouse robot that bids for hauling jobs. The lowest bid at the close wins, and is paid on delivery. "
    "jobN_open bids the reward, and jobN_undercutK bids K under the standing bid. "
    "charge fills the battery at the spot price."
)


def robot_name(seat: int) -> str:
    return f"R-{seat + 1:02}"


def text(state: Record, config: Record) -> str:
    robots = state["robots"][: config["players"]]
    jobs = state["jobs"][: state["open_jobs"]]
    lines = [f"tick {state['tick']}/{config['ticks']}   power {state['spot_price']:.2f} a kWh"]
    lines += [*_floor(config, robots, jobs), LEGEND, ""]
    for seat, robot in enumerate(robots):
        activity = Activity(robot["activity"]).name.lower()
        battery = robot["battery"] / config["battery"]
        profit = robot["books"]["credited"]
        traits = f"  drain {robot['drain']:.3f}  margin {robot['margin']:.1f}" if is_mixed(config) else ""
        lines.append(f"{robot_name(seat)}  {activity:<9}  battery {battery:4.0%}  profit {profit:7.1f}{traits}")
    for job in jobs:
        standing = "no bid" if job["leader"] == NOBODY else f"{robot_name(job['leader'])} leads at {job['price']}"
        ticks_left = job["closes"] - state["tick"]
        lines.append(
            f"job {_letter(job)}  haul {job['haul']:2}  reward {job['reward']}  {ticks_left:2} ticks left  {standing}"
        )
    return "\n".join(lines)


def describe(state: Record, config: Record, seat: int) -> str:
    robot = state["robots"][seat]
    lines = [
        BRIEFING,
        f"Tick {state['tick']} of {config['ticks']}. Power costs {state['spot_price']:.2f} a kWh.",
        f"You are {Activity(robot['activity']).name.lower()}, with {robot['battery'] / config['battery']:.0%} battery.",
    ]
    if is_mixed(config):
        lines.append(
            f"Robots differ. You burn {robot['drain']:.3g} kWh a cell, and your margin is {robot['margin']:.1f}. "
            f"The fleet's usual figures are {config['drain']:.3g} and {config['margin']:.1f}."
        )
    for rank in range(robot["listed"] if robot["activity"] == Activity.FREE else 0):
        listing = robot["listings"][rank]
        job = state["jobs"][listing["slot"]]
        standing = "no bid yet" if job["leader"] == NOBODY else f"the standing bid is {job['price']}"
        lines.append(
            f"job{rank}: reward {job['reward']}, {standing}, {job['closes'] - state['tick']} ticks left. "
            f"It is {listing['trip']} cells, and costs you about {listing['trip'] * cost_per_cell(config, robot):.1f}."
        )
    return "\n".join(lines)


def _letter(job: Record) -> str:
    return string.ascii_lowercase[job["number"] % len(string.ascii_lowercase)]


def _floor(config: Record, robots: Record, jobs: Record) -> list[str]:
    marks = {cell.item(): "+" for cell in config["chargers"]}
    marks |= {job["pickup"].item(): _letter(job) for job in jobs}
    marks |= {robot["at"].item(): robot_name(seat)[-1] for seat, robot in enumerate(robots)}
    return [
        " ".join(marks.get((x, y), "." if is_aisle(x, y) else "#") for x in range(config["width"]))
        for y in range(config["height"])
    ]
