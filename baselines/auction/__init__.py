"""The auction's baselines and scenarios."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from hagglegym.baselines.auction.best_reply import best_reply, own_values, quick_reply
from hagglegym.baselines.auction.bidders import BIDDERS, IDLE
from hagglegym.baselines.auction.equilibrium import EQUILIBRIUM
from hagglegym.baselines.auction.ring import DEFECTOR, RING
from hagglegym.baselines.kit import Roster, Scenario

JAR = {"format": "common_value"}

# `random` loses so much that never winning would look like skill beside it.
scenario = partial(Scenario, idle="idle")

SCENARIOS = [
    scenario("first_price", "first price, among shaders", ("shader",), "shader", version=1),
    scenario(
        "second_price",
        "second price, among truthful bidders",
        ("truthful",),
        "truthful",
        {"format": "second_price"},
        version=1,
    ),
    scenario("jar", "common value, among wary bidders", ("wary",), "wary", JAR, version=1),
    scenario(
        "cursed",
        "common value, with `barnaby` and two wary bidders",
        ("barnaby", "wary", "wary"),
        "wary",
        JAR,
        held_out=True,
        version=1,
    ),
    scenario(
        "reserve",
        "first price with a reserve of 50, among equilibrium bidders",
        ("equilibrium",),
        "equilibrium",
        {"reserve": 50},
    ),
    scenario(
        "all_pay",
        "all pay, among equilibrium bidders",
        ("equilibrium",),
        "equilibrium",
        {"format": "all_pay"},
        version=1,
    ),
    scenario(
        "ring",
        "twenty rounds at first price with a reserve of 10, among a ring that sees the price",
        ("ring",),
        "defector",
        {"rounds": 20, "reserve": 10, "feedback": "price"},
    ),
]

# Among these rivals the solved equilibrium earns more than `wary` does.
SCENARIOS += [replace(each, yardstick="equilibrium", version=2) for each in SCENARIOS if each.settings == JAR]

ROSTER = Roster(
    [*BIDDERS, IDLE, EQUILIBRIUM, RING, DEFECTOR],
    SCENARIOS,
    trained=Path(__file__).with_name("trained"),
    best_reply=best_reply,
    quick_reply=quick_reply,
    own_values=own_values,
)
