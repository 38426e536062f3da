"""A leaf score learnt from the search's own games. These names are what `train/leaf.py` and a run folder need."""

from typing import Any

from hagglegym.baselines.trading.learned_leaf.games import play_games
from hagglegym.baselines.trading.learned_leaf.seat import Options, seat_leaf

__all__ = ["Options", "make_model", "play_games", "seat_leaf"]


def make_model() -> Any:
    from hagglegym.baselines.trading.learned_leaf.model import LeafModel  # playing needs no torch

    return LeafModel()
