"""Results as plain text tables."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hagglegym.evaluate.results import Evaluation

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


def heading(e: Evaluation) -> str:
    opponents = f"scenario {e.scenario}" if e.scenario else f"against {', '.join(e.against)}"
    opponents = opponents if e.against else "each policy as a whole team"
    return f"{e.game}-v{e.game_version}, {opponents}: {e.deals} deals from every seat, seed {e.seed}"


def as_text(e: Evaluation) -> str:
    headers, results, notes = summary(e)
    parts = [heading(e), "\n".join([table(headers, results), *notes]), _by_seat(e)]
    parts += [
        table(*breakdown(f"opponents' {e.metric}", e, "opponents")),
        table(*breakdown("statistics", e, "statistics")),
    ]
    if e.differences:
        rows = ([d.policy, figure(d.mean, "+"), span(d.ci, "+")] for d in e.differences)
        parts.append(table([f"less {e.differences[0].reference}", e.metric, "95% interval, paired"], rows))
    return "\n\n".join(parts)


def summary(e: Evaluation) -> tuple[list[str], list[tuple[str, ...]], list[str]]:
    """Headers, rows and notes."""
    columns = {
        "policy": [r.policy + (f" ({r.actions})" if r.actions else "") for r in e.results],
        e.metric: [figure(r.mean) for r in e.results],
        "95% interval": [span(r.ci) for r in e.results],
    }
    notes = []
    if e.yardstick:
        columns["score"] = [figure(r.score) for r in e.results]
        notes.append(f"score: random is 0 and {e.yardstick} is 1")
    if e.optimum is not None:
        columns["regret"] = [figure(r.regret) for r in e.results]
        notes.append(f"regret: the exact best reply expects {figure(e.optimum)}; the luck of these deals is in it too")
    columns["cut off"] = [str(r.cut_off) for r in e.results]
    columns["illegal"] = [str(r.illegal_moves) for r in e.results]
    return list(columns), list(zip(*columns.values(), strict=True)), notes


def _by_seat(e: Evaluation) -> str:
    seats = len(e.results[0].by_seat)
    if seats > MAX_SEAT_COLUMNS:
        rows = ([r.policy, figure(min(r.by_seat)), figure(max(r.by_seat))] for r in e.results)
        return table(["by seat", "lowest", "highest"], rows)
    return table(["by seat", *map(str, range(seats))], ([r.policy, *map(figure, r.by_seat)] for r in e.results))


def breakdown(title: str, e: Evaluation, field: str) -> tuple[list[str], Iterable[list[str]]]:
    columns = [getattr(result, field) for result in e.results]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(figure(column.get(name)) for column in columns)] for name in names)
    return [title, *(result.policy for result in e.results)], rows
