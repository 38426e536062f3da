"""Public: all that a game's roster needs. `docs/extending.md` describes each name."""

from hagglegym.baselines.exact import BestReply, NoExactAnswer, action_odds, over_seats
from hagglegym.baselines.hooks import NetworkDesign, Round, SelfPlay, Trainer
from hagglegym.baselines.roster import Baseline, Roster, Scenario
from hagglegym.envs.core.policy import BatchPolicy, Policy, Script, View
from hagglegym.envs.viewing.draw.story import Decision, Thought

__all__ = [
    "Baseline", "BatchPolicy", "BestReply", "Decision", "NetworkDesign", "NoExactAnswer", "Policy", "Roster", "Round",
    "Scenario", "Script", "SelfPlay", "Thought", "Trainer", "View", "action_odds", "over_seats",
]  # fmt: skip
