"""The key under the picture of the land."""

from collections.abc import Iterator, Sequence

from hagglegym.envs.drawing import MARGIN, MUTED, STAGE, Group, Shape, box, text
from hagglegym.envs.games.farm import art
from hagglegym.envs.games.farm.state import CROPS, Kind

TILE = 9.0
ROW = 24
COLUMNS = 7


def legend(top: float, prices: Sequence[int], station: Shape) -> Iterator[Group]:
    """A row of bots, one of places, and one of crops with their prices."""
    soil = box(-TILE, -TILE, 2 * TILE, 2 * TILE, art.WET_SOIL, 3)
    entries: list[tuple[str, Sequence[Shape]]] = [
        *((kind.name.lower(), art.emblem(kind, 0, 0, TILE)) for kind in Kind),
        ("station", [station]),
        ("storage", art.storage(TILE)),
        ("press", art.press(TILE)),
        ("pen", art.pen(TILE, fed=True, dirty=False)),
        ("bush", art.bush(TILE, 3)),
        ("dry", art.patch(TILE, 2, 0, 4, 0, 0, False)),
        ("growing", art.patch(TILE, 2, 0, 0, 4, art.STAGES - 1, False)),
        ("fertilized", [soil, art.sparkle(6)]),
        *((f"{name} {prices[crop]}", [soil, *art.ripe_crop(crop, 0, 1, 6)]) for crop, name in enumerate(CROPS)),
    ]
    for place, (name, shapes) in enumerate(entries):
        row, column = divmod(place, COLUMNS)
        at = round(MARGIN + 12 + column * (STAGE - 2 * MARGIN) / COLUMNS), top + row * ROW
        yield Group(f"key{place}", (*shapes, text(14, 0, name, 10.5, MUTED)), at)
