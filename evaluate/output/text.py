"""Results as plain text tables."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

MAX_SEAT_COLUMNS = 16


def table(headers: Sequence[str], rows: Iterable[Sequence[str]], *, numbers: bool = True) -> str:
    """Cells are never read as markup. With `numbers`, all columns but the first align right."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, header in enumerate(headers):
        grid.add_column(Text(header), justify="right" if index and numbers else "left")
    for row in rows:
        grid.add_row(*map(Text, row))
    out = io.StringIO()
    Console(file=out, width=400, color_system=None).print(grid)
    return "\n".join(line.rstrip() for line in out.getvalue().replace("─", "-").splitlines())


def figure(value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    return f"{value:{sign}.{1 if abs(value) >= 100 else 2 if abs(value) >= 1 else 3}f}"


def span(ci: tuple[float, float], sign: str = "") -> str:
    return f"{figure(ci[0], sign)} to {figure(ci[1], sign)}"
