"""The ultimatum game's baselines and scenarios."""

from pathlib import Path

from hagglegym.baselines.kit import Roster, Scenario
from hagglegym.baselines.ultimatum.best_reply import best_reply
from hagglegym.baselines.ultimatum.players import PLAYERS

KNOWN = ("rational", "proud", "fair")

ROSTER = Roster(
    PLAYERS,
    [
        Scenario("mixed", "each deal draws `rational`, `proud` or `fair`", KNOWN, "proud"),
        Scenario("proud", "the other player is `proud`", ("proud",), "proud"),
        Scenario("repeated", "the mixed table, for ten rounds", KNOWN, "proud", {"rounds": 10}),
        Scenario("secretive", "the other player's threshold is hidden", ("secretive",), "proud", held_out=True),
    ],
    trained=Path(__file__).with_name("trained"),
    best_reply=best_reply,
)
