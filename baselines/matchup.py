"""A game with its opponents chosen: what training and evaluation start from."""

from dataclasses import dataclass
from typing import Any

from hagglegym.baselines.exact import Solver
from hagglegym.baselines.roster import Scenario
from hagglegym.envs.game import Game
from hagglegym.envs.policy import Policy


@dataclass(frozen=True)
class Matchup:
    game: Game[Any]
    against: tuple[Policy, ...]
    scenario: Scenario | None = None  # only if the table is exactly that scenario's
    yardsticks: tuple[Policy, ...] = ()  # the policies whose normalised scores are 0 and 1
    best_reply: Solver | None = None
