"""The market's baselines and scenarios."""

from pathlib import Path

from hagglegym.baselines.kit import Roster, Scenario
from hagglegym.baselines.market.last_tick import LAST_TICK
from hagglegym.baselines.market.personalities import PERSONALITIES
from hagglegym.baselines.market.thoughts import think

FLEET = tuple(personality.name for personality in PERSONALITIES)

ROSTER = Roster(
    [*PERSONALITIES, LAST_TICK],
    [
        Scenario("mixed", "each deal draws the rivals from the eight personalities", FLEET, "last_tick"),
        Scenario("rush", "more jobs than the fleet can serve", FLEET, "last_tick", {"job_rate": 0.66}),
        Scenario(
            "scarce_power",
            "scarce spells are frequent, long and dear",
            FLEET,
            "last_tick",
            {"scarce_chance": 0.02, "scarce_ticks": 40, "scarce_factor": 3},
        ),
        Scenario("price_war", "every rival is an aggressor", ("aggressor",), "last_tick"),
        Scenario("snipers", "every rival is a sniper", ("sniper",), "last_tick"),
        Scenario(
            "mixed_fleet",
            "as `mixed`, but each robot's drain and margin are up to half above or below the usual",
            FLEET,
            "last_tick",
            {"drain_spread": 0.5, "margin_spread": 0.5},
        ),
        Scenario(
            "learners",
            "each deal draws the rivals from the shipped learned policies",
            ("trained_v0", "trained_v1", "robust_v0"),
            "last_tick",
            held_out=True,
        ),
    ],
    trained=Path(__file__).with_name("trained"),
    named=("robust",),
    think=think,
)
