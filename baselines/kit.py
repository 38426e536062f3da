"""Public: all that a game's roster needs. `docs/extending.md` describes each name."""

from hagglegym.baselines.roster import Baseline, Roster, Scenario
from hagglegym.envs.viewing.story import Decision, Thought

__all__ = ["Baseline", "Decision", "Roster", "Scenario", "Thought"]
