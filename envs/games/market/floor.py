"""The warehouse floor: a grid of aisles around blocks of shelves.

The grid is regular, so a shortest way can be worked out one axis at a time, from two small tables.
"""

import math

import numpy as np

from hagglegym.envs.games.market.settings import LARGEST_FLEET, STANDARD_FLEET
from hagglegym.envs.kit import Array, Record, below, layout, rule

CELL = layout(x=np.int16, y=np.int16)

BLOCK_WIDTH, BLOCK_HEIGHT = 6, 3  # from one aisle to the next
STANDARD_COLUMNS, STANDARD_ROWS = 4, 5
HAUL_WIDTH = STANDARD_COLUMNS * BLOCK_WIDTH  # on a larger floor, hauls stay within a battery's reach
HAUL_HEIGHT = STANDARD_ROWS * BLOCK_HEIGHT


def size_for(players: int) -> tuple[int, int]:
    """The floor's width and height. Its area grows in proportion to the fleet."""
    scale = math.sqrt(players / STANDARD_FLEET)
    return round(STANDARD_COLUMNS * scale) * BLOCK_WIDTH + 1, round(STANDARD_ROWS * scale) * BLOCK_HEIGHT + 1


def plan(players: int, room_for: int) -> dict[str, int | Array]:
    """The floor for a fleet. Its chargers stand at crossings, in rows and columns, and grow with it in number."""
    width, height = size_for(players)
    each_way = max(1, round(2 * math.sqrt(players / STANDARD_FLEET)))
    columns = [_spread(i, each_way, width // BLOCK_WIDTH) * BLOCK_WIDTH for i in range(each_way)]
    rows = [_spread(i, each_way, height // BLOCK_HEIGHT) * BLOCK_HEIGHT for i in range(each_way)]
    chargers = [(x, y) for x in columns for y in rows]
    most_width, most_height = size_for(room_for)
    return {
        "width": width,
        "height": height,
        "charger_count": len(chargers),
        "chargers": np.resize(np.array(chargers, CELL), room_for),
        "charger_column": _nearest_of(columns, most_width) * np.uint8(each_way),  # as the number of its first charger
        "charger_row": _nearest_of(rows, most_height),
    }


def _nearest_of(lines: list[int], length: int) -> Array:
    """For each position, the first of the lines that are nearest to it."""
    return np.abs(np.arange(length)[:, None] - lines).argmin(axis=1).astype(np.uint8)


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


def _ways_along(block: int) -> Array:
    """The cells driven along one axis, as `[whether the aisle changes, the start's place in its block, move]`.

    Between parallel aisles there is a detour, where both ends lie beside the same band of shelves.
    """
    start = np.arange(block)[:, None]
    move = np.arange(-LONGEST_MOVE, LONGEST_MOVE + 1)
    first, last = np.minimum(start, start + move), np.maximum(start, start + move)
    detour = 2 * np.maximum(0, np.minimum(first, block - last))
    return np.array([last - first, last - first + detour], np.uint8)


LONGEST_MOVE = max(size_for(LARGEST_FLEET))
WAYS_ACROSS = _ways_along(BLOCK_WIDTH)
WAYS_DOWN = _ways_along(BLOCK_HEIGHT)


@rule
def distance(a: Record, b: Record) -> int:
    """Cells on the shortest way along the aisles."""
    across, down = int(b["x"]) - int(a["x"]), int(b["y"]) - int(a["y"])
    # Unsigned numbers are much the cheaper to divide and to index by.
    column, row = np.uint16(a["x"]) % np.uint16(BLOCK_WIDTH), np.uint16(a["y"]) % np.uint16(BLOCK_HEIGHT)
    way_across = WAYS_ACROSS[int(down != 0), column, np.uint64(across + LONGEST_MOVE)]
    way_down = WAYS_DOWN[int(across != 0), row, np.uint64(down + LONGEST_MOVE)]
    return int(np.int64(way_across) + np.int64(way_down))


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
    """The way to a crossing has no detour, so it is the one in the nearest column and the nearest row."""
    return config["chargers"][config["charger_column"][cell["x"]] + config["charger_row"][cell["y"]]]
