"""How seats are told apart: by a colour, an outline and a number, all three."""

from hagglegym.envs.viewing.draw.scene import WHITE, Shape, disc, polygon, regular, text

COLOURS = ("#1f66b3", "#d6531c", "#8146b8", "#11806a", "#c5327a", "#96700a", "#475263", "#1b93b5")

# Corners, turn, and the radius that gives each about the same weight. No corners make a disc.
_OUTLINES = (
    (0, 0, 1),
    (4, 0.5, 1.28),
    (4, 0, 1.28),
    (3, 0, 1.45),
    (6, 0, 1.12),
    (3, 0.5, 1.45),
    (5, 0, 1.16),
    (6, 0.5, 1.12),
)


def seat_colour(seat: int) -> str:
    return COLOURS[seat % len(COLOURS)]


def token(seat: int, x: float, y: float, radius: float, fill: str = "", stroke: str = WHITE) -> Shape:
    # The outlines shift with each round of the colours, so that 64 seats differ.
    corners, turn, reach = _OUTLINES[(seat + seat // len(COLOURS)) % len(_OUTLINES)]
    style = fill or seat_colour(seat), stroke, round(radius / 8, 1)
    return polygon(regular(x, y, radius * reach, corners, turn), *style) if corners else disc(x, y, radius, *style)


def badge(seat: int, tag: str, x: float, y: float, radius: float) -> tuple[Shape, Shape]:
    size = radius * (1.15 if len(tag) == 1 else 1.9 / len(tag))
    return token(seat, x, y, radius), text(x, y, tag, size, WHITE, "middle", bold=True)
