"""`render()` for the environments."""

from typing import Any

from hagglegym.envs.records import Array
from hagglegym.envs.tables import Tables
from hagglegym.envs.viewing.picture import Picture
from hagglegym.envs.viewing.playback import Playback
from hagglegym.envs.viewing.story import Step
from hagglegym.envs.viewing.tap import Tap

INCH = 100  # pixels


class Camera:
    """A picture shows a game's past too, so it follows every step, those between the caller's turns included."""

    def __init__(self, tables: Tables) -> None:
        self._pictures: dict[int, Picture] = {}
        self._window: Any = None
        Tap.on(tables).add(self)

    def begin(self, row: int, playback: Playback) -> None:
        self._pictures[row] = playback.game.picture(playback.game, playback.names, playback.state)

    def see(self, row: int, step: Step) -> None:
        self._pictures[row].see(step)

    def pixels(self, row: int) -> Array:
        from hagglegym.envs.viewing import raster

        return raster.pixels(self._pictures[row].scene(None))

    def show(self, row: int, seconds: float) -> bool:
        """Put a table in a window for a moment. Returns False where there is no screen."""
        from matplotlib import pyplot
        from matplotlib.backends import backend_registry

        if backend_registry.resolve_backend(pyplot.get_backend())[1] is None:
            return False
        frame = self.pixels(row)
        if self._window is None:
            figure = pyplot.figure(figsize=(frame.shape[1] / INCH, frame.shape[0] / INCH), dpi=INCH)
            axes = figure.add_axes((0, 0, 1, 1))
            axes.set_axis_off()
            self._window = axes.imshow(frame)
        self._window.set_data(frame)
        pyplot.pause(seconds)
        return True

    def close(self) -> None:
        if self._window is not None:
            from matplotlib import pyplot

            pyplot.close(self._window.figure)
            self._window = None
