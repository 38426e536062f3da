"""Learners that only one game has. They are modules beside its baselines, and load when first asked for."""

import importlib
from typing import Any, Literal

from hagglegym.envs.errors import UsageError


def own_design(game: str, part: Literal["network", "learned_leaf"]) -> Any:
    """The name may come from a stranger's run folder, so it can lead nowhere but into this package."""
    name = f"{__package__}.{game}.{part}"
    try:
        if game.isidentifier():
            return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not name.startswith(str(error.name)):
            raise
    raise UsageError(f"No game called {game!r} has a {part.replace('_', ' ')} of its own.")
