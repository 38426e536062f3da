"""Spaces, rendering and `info`, shared by the adapters."""

from typing import Any

import numpy as np
from gymnasium import spaces

from hagglegym.envs.adapters import RENDER_MODES
from hagglegym.envs.core.errors import UsageError, unknown
from hagglegym.envs.core.game import Game
from hagglegym.envs.engine.tables import Tables
from hagglegym.envs.viewing.camera import Camera
from hagglegym.envs.viewing.draw.picture import Picture


def render_metadata(game: Game[Any]) -> dict[str, Any]:
    """Frames go at the pace of the game's own films."""
    return {"render_modes": list(RENDER_MODES), "render_fps": (game.picture or Picture).pace}


def observation_box(game: Game[Any]) -> spaces.Box:
    return spaces.Box(game.features.low, game.features.high, dtype=np.float32)


def action_space(game: Game[Any]) -> spaces.Discrete:
    return spaces.Discrete(len(game.actions))


class Renderer:
    """`render()` for some tables. Only the modes that draw load anything to draw with."""

    def __init__(self, tables: Tables, mode: str | None) -> None:
        if mode is not None and mode not in RENDER_MODES:
            raise unknown("render_mode", mode, RENDER_MODES)
        self._tables = tables
        self._camera = Camera(tables) if mode in ("human", "rgb_array") else None

    def __call__(self, row: int, mode: str | None) -> Any:
        if mode is None:
            return None
        self._tables.require_started()
        if mode == "ansi":
            return self._text(row)
        if mode not in RENDER_MODES:
            raise unknown("render_mode", mode, RENDER_MODES)
        if mode == "rgb_array":
            if not self._camera:
                raise UsageError("For pictures, make the environment with render_mode='rgb_array'.")
            return self._camera.pixels(row)
        if not (self._camera and self._camera.show(row, 1 / render_metadata(self._tables.game)["render_fps"])):
            print(self._text(row))
        return None

    def close(self) -> None:
        if self._camera:
            self._camera.close()

    def _text(self, row: int) -> str:
        return self._tables.game_at(row).text(self._tables.states[row])


def episode_over() -> UsageError:
    return UsageError("The episode is over: call reset() before stepping again.")
