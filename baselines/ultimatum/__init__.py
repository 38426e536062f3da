"""The ultimatum game's baselines and scenarios."""

from dataclasses import replace
from pathlib import Path

from hagglegym.baselines.kit import Roster, Scenario
from hagglegym.baselines.ultimatum.adaptive import ADAPTIVE
from hagglegym.baselines.ultimatum.best_reply import best_reply, quick_reply
from hagglegym.baselines.ultimatum.players import PLAYERS

KNOWN = ("rational", "proud", "fair")

VERSION_0 = [
    Scenario("mixed", "each deal draws `rational`, `proud` or `fair`", KNOWN, "proud"),
    Scenario("proud", "the other player is `proud`", ("proud",), "proud"),
    Scenario("repeated", "the mixed table, for ten rounds", KNOWN, "proud", {"rounds": 10}),
    Scenario("secretive", "the other player's threshold is hidden", ("secretive",), "proud", held_out=True),
]
# A fixed offer beats `proud` at each of these tables. In a single round the best fixed offer is the optimum.
YARDSTICKS = {"mixed": "shrewd", "proud": "shrewd:offer=30", "repeated": "mirror", "secretive": "shrewd:offer=50"}
VERSION_1 = [replace(old, version=1, yardstick=YARDSTICKS[old.name], idle="idle") for old in VERSION_0]
LONG_GAMES = [
    Scenario(
        "hidden_threshold",
        "twenty rounds in which to find the threshold of `guarded`",
        ("guarded",),
        "prober",
        {"rounds": 20},
        idle="idle",
    ),
    Scenario(
        "concessions",
        "twenty rounds with `yielding`, whose early offers it pays to reject",
        ("yielding",),
        "proud:threshold=70",
        {"rounds": 20},
        idle="idle",
    ),
]

ROSTER = Roster(
    [*PLAYERS, *ADAPTIVE],
    [*VERSION_0, *VERSION_1, *LONG_GAMES],
    trained=Path(__file__).with_name("trained"),
    best_reply=best_reply,
    quick_reply=quick_reply,
)
