"""Public: all that a game's rules need. `docs/extending.md` describes each name."""

from typing import TYPE_CHECKING

from hagglegym.envs.compiled import (
    WINDOW,
    borrow,
    clear,
    count_bits,
    dense,
    fill_where,
    flags_as_bits,
    inlined_rule,
    lowest_bit,
    rule,
    run_compiled,
)
from hagglegym.envs.core.chance import (
    STREAM,
    below,
    derive,
    keyed_uniform,
    open_stream,
    pick_allowed,
    poisson,
    shuffle,
    uniform,
)
from hagglegym.envs.core.errors import UsageError, unknown
from hagglegym.envs.core.features import Feature, Features
from hagglegym.envs.core.game import Chance, Game, Rules, Status
from hagglegym.envs.core.records import Array, Record, layout, pack
from hagglegym.envs.core.settings import Settings, fixed, read_toml, setting

__all__ = [
    "STREAM", "WINDOW", "Array", "Chance", "Feature", "Features", "Game", "Record", "Rules", "Settings", "Status",
    "UsageError", "below", "borrow", "clear", "count_bits", "dense", "derive", "fill_where", "fixed",
    "flags_as_bits", "inlined_rule", "keyed_uniform", "layout", "lowest_bit", "open_stream", "pack", "pick_allowed",
    "poisson", "read_toml", "rule", "run_compiled", "setting", "shuffle", "uniform", "unknown",
]  # fmt: skip

if not TYPE_CHECKING:  # where it would make every misspelt name valid

    def __getattr__(name: str) -> None:
        if name == "uniform_for":
            raise ImportError("uniform_for was removed. Use keyed_uniform, which is independent of uniform's draws.")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
