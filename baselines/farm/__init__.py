"""The farm's baselines and scenarios."""

from pathlib import Path

from hagglegym.baselines.farm.greedy import NEAREST, URGENT
from hagglegym.baselines.farm.planner import PLANNER
from hagglegym.baselines.kit import Roster, Scenario

PLANNERS = ("planner",)

ROSTER = Roster(
    [NEAREST, URGENT, PLANNER],
    [
        Scenario("homestead", "storage lies among the patches, and every teammate is a planner", PLANNERS, "planner"),
        Scenario("remote", "the only storage is in a far corner", PLANNERS, "planner", {"layout": "remote"}),
        Scenario("scattered", "pens and bushes lie among the patches", PLANNERS, "planner", {"layout": "scattered"}),
        Scenario("mixed_crew", "teammates of all three baselines", ("nearest", "urgent", "planner"), "planner"),
        Scenario("novices", "every teammate takes the nearest job", ("nearest",), "planner", held_out=True),
    ],
    trained=Path(__file__).with_name("trained"),
)
