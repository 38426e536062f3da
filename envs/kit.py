"""Public: all that a game's rules need. `docs/extending.md` describes each name."""

from hagglegym.envs.chance import STREAM, below, open_stream, pick_allowed, poisson, shuffle, uniform, uniform_for
from hagglegym.envs.compiled import clear, inlined_rule, rule
from hagglegym.envs.features import Feature, Features
from hagglegym.envs.game import Game, Rules, Status
from hagglegym.envs.records import Array, Record, layout, pack
from hagglegym.envs.settings import Settings, fixed, setting

__all__ = [
    "STREAM", "Array", "Feature", "Features", "Game", "Record", "Rules", "Settings", "Status", "below", "clear",
    "fixed", "inlined_rule", "layout", "open_stream", "pack", "pick_allowed", "poisson", "rule", "setting", "shuffle",
    "uniform", "uniform_for",
]  # fmt: skip
