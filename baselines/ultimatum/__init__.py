"""The ultimatum game's baselines and scenarios."""

from functools import partial
from pathlib import Path

from hagglegym.baselines.kit import Roster, Scenario
from hagglegym.baselines.ultimatum.adaptive import ADAPTIVE
from hagglegym.baselines.ultimatum.best_reply import best_reply, own_values, quick_reply
from hagglegym.baselines.ultimatum.players import PLAYERS

KNOWN = ("rational", "proud", "fair")

scenario = partial(Scenario, idle="idle")

# In a single round, the best fixed offer is the optimum.
SCENARIOS = [
    scenario("mixed", "each deal draws `rational`, `proud` or `fair`", KNOWN, "shrewd", version=1),
    scenario("proud", "the other player is `proud`", ("proud",), "shrewd:offer=30", version=1),
    scenario("repeated", "the mixed table, for ten rounds", KNOWN, "mirror", {"rounds": 10}, version=1),
    scenario(
        "secretive",
        "the other player's threshold is hidden",
        ("secretive",),
        "shrewd:offer=50",
        held_out=True,
        version=1,
    ),
    scenario(
        "hidden_threshold",
        "twenty rounds in which to find the threshold of `guarded`",
        ("guarded",),
        "prober",
        {"rounds": 20},
    ),
    scenario(
        "concessions",
        "twenty rounds with `yielding`, whose early offers it pays to reject",
        ("yielding",),
        "proud:threshold=70",
        {"rounds": 20},
    ),
]

ROSTER = Roster(
    [*PLAYERS, *ADAPTIVE],
    SCENARIOS,
    trained=Path(__file__).with_name("trained"),
    best_reply=best_reply,
    quick_reply=quick_reply,
    own_values=own_values,
)
