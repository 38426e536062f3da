"""The auction's baselines and scenarios."""

from pathlib import Path

from hagglegym.baselines.auction.best_reply import best_reply
from hagglegym.baselines.auction.bidders import BIDDERS
from hagglegym.baselines.kit import Roster, Scenario

JAR = {"format": "common_value"}

ROSTER = Roster(
    BIDDERS,
    [
        Scenario("first_price", "first price, among shaders", ("shader",), "shader"),
        Scenario(
            "second_price",
            "second price, among truthful bidders",
            ("truthful",),
            "truthful",
            {"format": "second_price"},
        ),
        Scenario("jar", "common value, among wary bidders", ("wary",), "wary", JAR),
        Scenario(
            "cursed",
            "common value, with `barnaby` and two wary bidders",
            ("barnaby", "wary", "wary"),
            "wary",
            JAR,
            held_out=True,
        ),
    ],
    trained=Path(__file__).with_name("trained"),
    best_reply=best_reply,
)
