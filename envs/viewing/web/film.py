"""A game's frames, packed for the page. Each distinct part is stored once, and frames name it by number."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from hagglegym.envs.engine.observers import Step
from hagglegym.envs.viewing.draw.picture import Picture
from hagglegym.envs.viewing.draw.scene import Panel, Scene
from hagglegym.envs.viewing.draw.story import Remark, Section

Sheet = tuple[Section, ...]


class Frame(NamedTuple):
    scenes: list[Scene]  # one a view
    inspectors: list[Sheet]  # one a seat
    remarks: list[tuple[Remark, Sheet]]


class Film:
    """For a `viewer`, it holds only what that seat may know. For `None`, it holds everything."""

    def __init__(self, picture: Picture, viewer: int | None = None) -> None:
        self.picture, self._viewer = picture, viewer
        self._views = [None, *picture.seats] if viewer is None and picture.has_views else [viewer]
        self._thoughts: dict[int, Sheet] = {}  # each seat's latest
        self.frames = [self._frame([])]

    def add(self, step: Step) -> None:
        self.picture.see(step)
        thoughts = {seat: thought.sections for seat, thought in step.thoughts.items() if self._may_inspect(seat)}
        self._thoughts |= thoughts
        remarks = self.picture.remarks(step, self._viewer)
        self.frames.append(self._frame([(remark, thoughts.get(remark.seat, ())) for remark in remarks]))

    def packed(self, first: int = 0) -> dict[str, Any]:
        """The frames from `first` on, as JSON's types."""
        picture = self.picture
        return {
            "game": picture.game.name,
            "pace": picture.pace,
            "cast": [{"name": picture.names[seat], "badge": picture.badge(seat, 0, 0, 10)} for seat in picture.seats],
            "views": self._views,
            "first": first,
            **_pack(self.frames[first:]),
        }

    def _may_inspect(self, seat: int) -> bool:
        return self._viewer in (None, seat)

    def _frame(self, remarks: list[tuple[Remark, Sheet]]) -> Frame:
        inspectors = [self._inspector(seat) if self._may_inspect(seat) else () for seat in self.picture.seats]
        return Frame([self.picture.scene(view) for view in self._views], inspectors, remarks)

    def _inspector(self, seat: int) -> Sheet:
        sections = (*self.picture.sections(seat), *self._thoughts.get(seat, ()))
        return tuple({section.title: section for section in sections}.values())


class _Pool(dict[Any, int]):
    def number(self, part: Hashable) -> int:
        return self.setdefault(part, len(self))


def _pack(frames: Sequence[Frame]) -> dict[str, Any]:
    groups, panels, sections = _Pool(), _Pool(), _Pool()

    def panel_number(panel: Panel) -> int:
        return panels.number((panel.name, panel.width, panel.height, tuple(map(groups.number, panel.groups))))

    packed = [
        {
            "scenes": [(scene.headline, list(map(panel_number, scene.panels))) for scene in frame.scenes],
            "inspectors": [list(map(sections.number, sheet)) for sheet in frame.inspectors],
            "remarks": [(*remark, list(map(sections.number, sheet))) for remark, sheet in frame.remarks],
        }
        for frame in frames
    ]
    return {"groups": list(groups), "panels": list(panels), "sections": list(sections), "frames": packed}
