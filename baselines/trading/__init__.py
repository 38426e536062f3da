"""The trading game's baselines and scenarios."""

from hagglegym.baselines.roster import Roster, Scenario
from hagglegym.baselines.trading.builder import BUILDER
from hagglegym.baselines.trading.chancers import RANDOM, WEIGHTED

ROSTER = Roster(
    [RANDOM, WEIGHTED, BUILDER],
    [
        Scenario("randoms", "every rival moves at random", ("random",), "builder"),
        Scenario("builders", "every rival is a builder", ("builder",), "builder"),
    ],
)
