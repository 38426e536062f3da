"""Public: all that a game's picture needs. `docs/extending.md` describes each name."""

from hagglegym.envs.viewing.charts import Series, chart
from hagglegym.envs.viewing.menu import Button, Menu
from hagglegym.envs.viewing.picture import Picture
from hagglegym.envs.viewing.scene import (
    INK,
    MARGIN,
    MUTED,
    SIDE,
    STAGE,
    WHITE,
    Group,
    Panel,
    Scene,
    Shape,
    box,
    clipped,
    disc,
    line,
    meter,
    polygon,
    text,
    titled,
)
from hagglegym.envs.viewing.story import Line, Remark, Section, Step

__all__ = [
    "INK", "MARGIN", "MUTED", "SIDE", "STAGE", "WHITE", "Button", "Group", "Line", "Menu", "Panel", "Picture", "Remark",
    "Scene", "Section", "Series", "Shape", "Step", "box", "chart", "clipped", "disc", "line", "meter", "polygon",
    "text", "titled",
]  # fmt: skip
