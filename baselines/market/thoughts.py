"""A personality's notes, put into words for the inspector."""

from typing import Any

from hagglegym.baselines.kit import Decision, Script, Thought
from hagglegym.baselines.market.personalities import MEMORY, OBJECTIONS
from hagglegym.envs.drawing import Line, Section
from hagglegym.envs.games.market.guide import bid_section
from hagglegym.envs.games.market.state import FIRST_BID, read_bid

FLOOR_NOTE = "The floor is the least that it will work for."


def think(decision: Decision) -> Thought | None:
    policy = decision.policy
    if not isinstance(policy, Script) or policy.memory != MEMORY:
        return None
    notes = decision.notes()
    temper = policy.options[0]
    learns = temper["win_step"] or temper["loss_step"]
    bid = bid_section(notes["last_bid"], FLOOR_NOTE, notes["last_noise"], int(temper["discount"]))
    sections = bid, _entries(decision, notes, temper["charge_below"])
    return Thought(sections, {"margin": notes["margin"]} if learns else {})


def _entries(decision: Decision, notes: dict[str, Any], charge_below: float) -> Section:
    state = decision.state
    robot = decision.state["robots"][decision.seat]
    title = "Why it entered or kept out"
    when = f"At tick {state['tick']}"
    if robot["battery"] < charge_below * decision.game.settings.battery:
        return Section(title, (), f"{when} its battery was under {charge_below:.0%}, so it weighed no job.")
    chosen = read_bid(decision.action)[0] if decision.action >= FIRST_BID else None
    lines = []
    for rank, listing in enumerate(robot["listings"][: robot["listed"]]):
        found = [name.replace("_", " ") for bit, name in enumerate(OBJECTIONS) if notes["objections"][rank] >> bit & 1]
        verdict = "entered" if rank == chosen else ", ".join(found) or "another was better"
        lines.append(Line(f"job {state['jobs'][listing['slot']]['number']}", verdict))
    return Section(title, tuple(lines), f"{when}." if lines else f"{when} no job was open.")
