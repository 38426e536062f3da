"""The farm's baselines and scenarios."""

from dataclasses import replace
from pathlib import Path

from hagglegym.baselines.farm.greedy import IDLE, NEAREST, URGENT
from hagglegym.baselines.farm.planner import PLANNER
from hagglegym.baselines.kit import Roster, Scenario

PLANNERS = ("planner",)

VERSION_0 = [
    Scenario("homestead", "storage lies among the patches, and every teammate is a planner", PLANNERS, "planner"),
    Scenario("remote", "the only storage is in a far corner", PLANNERS, "planner", {"layout": "remote"}),
    Scenario("scattered", "pens and bushes lie among the patches", PLANNERS, "planner", {"layout": "scattered"}),
    Scenario("mixed_crew", "teammates of all three baselines", ("nearest", "urgent", "planner"), "planner"),
    Scenario("novices", "every teammate takes the nearest job", ("nearest",), "planner", held_out=True),
]
# Among planners, a bot that only waits does about as well as one that acts at random, and sometimes better.
VERSION_1 = [replace(old, version=1, idle="idle") for old in VERSION_0 if old.against == PLANNERS]

ROSTER = Roster(
    [NEAREST, URGENT, PLANNER, IDLE],
    [*VERSION_0, *VERSION_1],
    trained=Path(__file__).with_name("trained"),
)
