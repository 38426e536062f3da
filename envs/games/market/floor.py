"""The warehouse floor: a grid of aisles around blocks of shelves.

The grid is regular, so shortest ways have a closed form and need no table at any size.
"""

import math

import numpy as np

from hagglegym.envs.games.market.settings import STANDARD_FLEET
from hagglegym.envs.kit import Array, Record, below, layout, rule

CELL = layout(x=np.int16, y=np.int16)

BLOCK_WIDTH, BLOCK_HEIGHT = 6, 3  # from one aisle to the next
STANDARD_COLUMNS, STANDARD_ROWS = 4, 5
HAUL_WIDTH = STANDARD_COLUMNS * BLOCK_WIDTH  # on a larger floor, hauls stay within a battery's reach
HAUL_HEIGHT = STANDARD_ROWS * BLOCK_HEIGHT


def plan(players: int, room_for: int) -> dict[str, int | Array]:
    """The floor for a fleet: its area and its chargers grow in proportion."""
    scale = math.sqrt(players / STANDARD_FLEET)
    columns, rows = round(STANDARD_COLUMNS * scale), round(STANDARD_ROWS * scale)
    each_way = max(1, round(2 * scale))
    chargers = [
        (_spread(i, each_way, columns) * BLOCK_WIDTH, _spread(j, each_way, rows) * BLOCK_HEIGHT)
        for i in range(each_way)
        for j in range(each_way)
    ]
    return {
        "width": columns * BLOCK_WIDTH + 1,
        "height": rows * BLOCK_HEIGHT + 1,
        "charger_count": len(chargers),
        "chargers": np.resize(np.array(chargers, CELL), room_for),
    }


def _spread(index: int, count: int, length: int) -> int:
    return round((index + 0.5) * length / count + (0.01 if 2 * index >= count else -0.01))


@rule
def is_aisle(x: int, y: int) -> bool:
    return x % BLOCK_WIDTH == 0 or y % BLOCK_HEIGHT == 0


@rule
def place(cell: Record, other: Record) -> None:
    cell["x"], cell["y"] = other["x"], other["y"]


@rule
def draw_cell(stream: Record, cell: Record, left: int, top: int, width: int, height: int) -> None:
    """Put `cell` on an aisle within a rectangle, uniformly."""
    while True:
        cell["x"], cell["y"] = left + below(stream, width), top + below(stream, height)
        if is_aisle(cell["x"], cell["y"]):
            return


@rule
def straight_distance(a: Record, b: Record) -> int:
    """Cells apart, through shelves too."""
    return abs(int(a["x"]) - int(b["x"])) + abs(int(a["y"]) - int(b["y"]))


@rule
def distance(a: Record, b: Record) -> int:
    """Cells on the shortest way along the aisles."""
    across = _detour(a["x"], b["x"], BLOCK_WIDTH) * (a["y"] != b["y"])
    down = _detour(a["y"], b["y"], BLOCK_HEIGHT) * (a["x"] != b["x"])
    return straight_distance(a, b) + across + down


@rule
def _detour(a: int, b: int, block: int) -> int:
    """The extra cells between parallel aisles, where both ends lie beside the same band of shelves."""
    start = _aisle_before(a, block)
    return 2 * max(0, min(min(a, b) - start, start + block - max(a, b)))


@rule
def _aisle_before(position: int, block: int) -> int:
    return int(np.uint16(position) // np.uint16(block)) * block  # unsigned division is much the cheaper


@rule
def drive_towards(cell: Record, goal: Record, most: int) -> int:
    """Move up to `most` cells along a shortest way, as far as its next turn. Returns the cells moved."""
    x, y, goal_x, goal_y = int(cell["x"]), int(cell["y"]), int(goal["x"]), int(goal["y"])
    across = down = 0
    if x != _aisle_before(x, BLOCK_WIDTH):
        across = _leave_block(x, goal_x, BLOCK_WIDTH, y == goal_y)
    elif y != _aisle_before(y, BLOCK_HEIGHT):
        down = _leave_block(y, goal_y, BLOCK_HEIGHT, x == goal_x)
    elif x == goal_x or (y != goal_y and goal_y == _aisle_before(goal_y, BLOCK_HEIGHT)):
        down = goal_y - y
    else:
        across = goal_x - x
    across, down = max(-most, min(most, across)), max(-most, min(most, down))
    cell["x"], cell["y"] = x + across, y + down
    return abs(across + down)


@rule
def _leave_block(here: int, goal: int, block: int, same_aisle: bool) -> int:
    """How far to drive from between two crossings, and which way."""
    if same_aisle:
        return goal - here
    start = _aisle_before(here, block)
    nearer_by_the_start = here + goal <= 2 * start + block if start < goal < start + block else goal < here
    return (start if nearer_by_the_start else start + block) - here


@rule
def nearest_charger(config: Record, cell: Record) -> Record:
    chargers = config["chargers"]
    nearest, fewest = 0, config["width"] + config["height"]
    for index in range(config["charger_count"]):
        cells = distance(cell, chargers[index])
        nearest, fewest = index if cells < fewest else nearest, min(cells, fewest)
    return chargers[nearest]
