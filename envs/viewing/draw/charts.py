"""Figures over time, as a panel."""

import math
import sys
from collections.abc import Sequence
from typing import NamedTuple

from hagglegym.envs.viewing.draw import seats
from hagglegym.envs.viewing.draw.scene import FAINT, INK, MARGIN, MUTED, Panel, Point, Shape, disc, line, text, titled

MOST_POINTS = 100  # of a line; a longer one is thinned
LEFT, TOP, RIGHT, BOTTOM = 46, 38, 20, 22


class Series(NamedTuple):
    values: Sequence[float]  # one a step; NaN for none
    seat: int | None = None  # whose colour and token it has
    name: str = ""  # in the legend
    colour: str = INK
    dots: bool = False


def chart(title: str, width: int, height: int, span: int, series: Sequence[Series]) -> Panel:
    """`span` is the last step on the axis."""
    points = [_points(one, span) for one in series]
    values = [0, *(value for some in points for _, value in some)]
    levels = _levels(min(values), max(values), min(height // 40, 5))
    low, high = min(values), levels[-1]

    def place(step: float, value: float) -> Point:
        across, up = step / span, (value - low) / (high - low)
        return LEFT + across * (width - LEFT - RIGHT), height - BOTTOM - up * (height - TOP - BOTTOM)

    shapes: list[Shape] = []
    for level in levels:
        start = place(0, level)
        shapes += [line([start, place(span, level)], FAINT), text(LEFT - 7, start[1], f"{level:g}", 10, MUTED, "end")]
    shapes += [text(place(step, 0)[0], height - 11, step, 10, MUTED, "middle") for step in (0, span // 2, span)]
    for one, some in zip(series, points, strict=True):
        shapes += _marks(one, [place(*point) for point in some])
    return titled(title, width, height, [*shapes, *_legend(series, width)])


def growing_span(steps: int, limit: int = sys.maxsize) -> int:
    """For games that may end long before their limit."""
    span = 10
    while span < steps:
        span *= 2
    return min(span, limit)


def _points(series: Series, span: int) -> list[Point]:
    values, stride = series.values, math.ceil(span / (MOST_POINTS * (4 if series.dots else 1)))
    steps = [*range(0, len(values) - 1, stride), len(values) - 1]
    return [(step, values[step]) for step in steps if values and not math.isnan(values[step])]


def _levels(low: float, high: float, gaps: int) -> list[float]:
    """Round figures from `low` up, of which the last is at least `high`."""
    reach = max(high - low, 1)
    unit = 10 ** math.floor(math.log10(reach / gaps))
    gap = next(unit * times for times in (1, 2, 2.5, 5, 10) if unit * times * gaps >= reach)
    return [gap * level for level in range(math.ceil(low / gap), math.ceil((low + reach) / gap) + 1)]


def _colour(series: Series) -> str:
    return series.colour if series.seat is None else seats.seat_colour(series.seat)


def _end(series: Series, x: float, y: float) -> Shape:
    return disc(x, y, 3, series.colour) if series.seat is None else seats.token(series.seat, x, y, 4.5)


def _marks(series: Series, points: list[Point]) -> list[Shape]:
    if series.dots:
        return [disc(*point, 1.8, series.colour) if series.seat is None else _end(series, *point) for point in points]
    return [line(points, _colour(series), 1.7), _end(series, *points[-1])] if points else []


def _legend(series: Sequence[Series], width: int) -> list[Shape]:
    shapes, right = [], float(width - MARGIN)
    for one in reversed([one for one in series if one.name]):
        left = right - 6 * len(one.name)
        shapes += [_end(one, left - 9, 18), text(left, 18, one.name, 10.5, MUTED)]
        right = left - 22
    return shapes
