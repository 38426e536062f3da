"""Spaces, rendering and `info`, shared by the adapters."""

from typing import Any

import numpy as np
from gymnasium import spaces

from hagglegym.envs.errors import UsageError, unknown
from hagglegym.envs.game import Game
from hagglegym.envs.tables import Tables

RENDER_MODES = ["ansi", "human"]
RENDER_FPS = 4


def observation_box(game: Game[Any]) -> spaces.Box:
    return spaces.Box(game.features.low, game.features.high, dtype=np.float32)


def action_space(game: Game[Any]) -> spaces.Discrete:
    return spaces.Discrete(len(game.actions))


def checked_render_mode(mode: str | None) -> str | None:
    if mode is not None and mode not in RENDER_MODES:
        raise unknown("render_mode", mode, RENDER_MODES)
    return mode


def render(tables: Tables, mode: str | None, row: int = 0) -> str | None:
    if mode is None:
        return None
    tables.require_started()
    text = tables.game.text(tables.states[row])
    if mode == "ansi":
        return text
    print(text)
    return None


def episode_over() -> UsageError:
    return UsageError("The episode is over: call reset() before stepping again.")
