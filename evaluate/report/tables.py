"""A table of results, for a terminal, Markdown, LaTeX and a spreadsheet."""

import io
import itertools
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from hagglegym.envs.core.files import write_csv
from hagglegym.evaluate.stats.intervals import Interval

WIDTH = 110
MAX_SEATS_SHOWN = 16
ROUNDING_ERROR = 1e-12
LATEX_ESCAPES = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        **{character: f"{{{character}}}" for character in "[]*"},  # after a row's end these would be its options
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


class Estimate(NamedTuple):
    mean: float
    ci: Interval | None


class Percent(float):
    """A share that is shown in percent."""


Cell: TypeAlias = str | int | float | Interval | Estimate | None


def estimate(mean: float | None, ci: Interval | None) -> Estimate | None:
    return None if mean is None else Estimate(mean, ci)


def figure(value: float | None, sign: str = "") -> str:
    if value is None:
        return "-"
    size = abs(value)
    decimals = 1 if size >= 100 else 2 if size >= 1 else 3
    if ROUNDING_ERROR < size < 0.01:  # two significant digits, and never an exponent
        decimals = 1 - math.floor(math.log10(size))
    return f"{value:{sign}z.{decimals}f}"


def span(ci: tuple[float, float], sign: str = "") -> str:
    low, high = ci
    return "unknown" if math.isinf(high - low) else f"{figure(low, sign)} to {figure(high, sign)}"


def wrapped(sentences: str, head: str = "") -> str:
    """Further lines are indented as far as the `head` of the first."""
    wrapper = textwrap.TextWrapper(WIDTH, head, " " * len(head), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(sentences)


class Table:
    def __init__(
        self,
        name: str,
        headers: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        notes: Sequence[str] = (),
        terms: Mapping[str, str] = {},
        signed: bool = False,
    ) -> None:
        """A column with nothing in it is left out, and so is the meaning that `terms` gives its header.

        The `name` is that of its files. `signed` says that its intervals are of differences.
        """
        rows = list(rows)
        filled = [any(row[column] is not None for row in rows) for column in range(len(headers))]
        self.name = name
        self.headers = list(itertools.compress(headers, filled))
        self.rows = [list(itertools.compress(row, filled)) for row in rows]
        self.is_text = [str in map(type, cells) for cells in zip(*self.rows, strict=True)]
        self.notes = [*(f"{term}: {meaning}" for term, meaning in terms.items() if term in self.headers), *notes]
        self.signed = signed

    def __str__(self) -> str:
        return "\n".join([self.grid(), *map(wrapped, self.notes)])

    def texts(self) -> list[list[str]]:
        return [list(map(self._text, row)) for row in self.rows]

    def _text(self, cell: Cell) -> str:
        match cell:
            case Interval():
                return span(cell, "+" if self.signed else "")
            case Estimate(mean, ci):
                return f"{figure(mean)} ({span(ci)})" if ci else figure(mean)
            case Percent():
                return f"{cell:.1%}"
            case str() | int():
                return str(cell)
        return figure(cell)

    def grid(self) -> str:
        """Plain text, without the notes. Cells are never read as markup."""
        grid = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for header, is_text in zip(self.headers, self.is_text, strict=True):
            grid.add_column(Text(header), justify="left" if is_text else "right")
        for row in self.texts():
            grid.add_row(*map(Text, row))
        out = io.StringIO()
        Console(file=out, width=100_000, color_system=None).print(grid)
        return "\n".join(map(str.rstrip, out.getvalue().replace("─", "-").splitlines()))

    def intervals(self) -> tuple[int, list[tuple[float, float, float]]]:
        """For a picture: the column of means that has intervals beside it, and each row's mean, low and high."""
        column = list(map(type, self.rows[0])).index(Interval) - 1
        pairs: list[Any] = [row[column : column + 2] for row in self.rows]
        return column, [(mean, *ci) if ci.width < math.inf else (mean,) * 3 for mean, ci in pairs]

    def save(self, folder: Path) -> None:
        write_csv(folder / f"{self.name}.csv", *_unrounded(self))
        (folder / f"{self.name}.md").write_text(_markdown(self), encoding="utf-8")
        (folder / f"{self.name}.tex").write_text(_latex(self), encoding="utf-8")


def _markdown(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.splitlines()))

    rule = ["---" if is_text else "---:" for is_text in table.is_text]
    lines = (f"| {' | '.join(map(escaped, row))} |" for row in (table.headers, rule, *table.texts()))
    return "\n\n".join(["\n".join(lines), *map(escaped, table.notes)]) + "\n"


def _latex(table: Table) -> str:
    def escaped(text: str) -> str:
        return re.sub("-(?=-)", "-{}", " ".join(text.splitlines()).translate(LATEX_ESCAPES))  # -- would be a dash

    def cell(text: str, is_text: bool) -> str:
        return escaped(text) if is_text else text.replace("-", "$-$").replace("%", r"\%")

    columns = "".join("l" if is_text else "r" for is_text in table.is_text)
    lines = [
        r"% Needs \usepackage{booktabs}.",
        *(f"% {escaped(note)}" for note in table.notes),
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        " & ".join(map(escaped, table.headers)) + r" \\",
        r"\midrule",
        *(" & ".join(map(cell, row, table.is_text)) + r" \\" for row in table.texts()),
        r"\bottomrule",
        "\\end{tabular}\n",
    ]
    return "\n".join(lines)


def _unrounded(table: Table) -> tuple[list[str], list[list[Any]]]:
    """Headers and rows in which each end of an interval has a column of its own."""
    headers = []
    rows: list[list[Any]] = [[] for _ in table.rows]
    for header, *cells in zip(table.headers, *table.rows, strict=True):
        parts = ["low", "high"] if Interval in map(type, cells) else [header]
        if Estimate in map(type, cells):
            parts += [f"{header} low", f"{header} high"]
        headers += parts
        for row, cell in zip(rows, cells, strict=True):
            if isinstance(cell, Estimate):
                cell = cell.mean, *(cell.ci or (None, None))
            values = cell if isinstance(cell, tuple) else [cell] * len(parts)
            row += [None if value in (-math.inf, math.inf) else value for value in values]
    return headers, rows
