"""What an evaluation reports, as data and as text."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import InitVar, dataclass
from pathlib import Path
from typing import Any

from hagglegym.envs.core.errors import UsageError
from hagglegym.envs.core.files import make_folder, write_csv
from hagglegym.evaluate.output.text import MAX_SEAT_COLUMNS, figure, span, table
from hagglegym.evaluate.results import Document, shipped_notes


@dataclass(frozen=True)
class Result:
    policy: str
    mean: float
    ci: tuple[float, float]
    by_seat: list[float]
    games: int
    score: float | None  # 0 for `random`, 1 for the scenario's yardstick
    regret: float | None  # the optimum less the mean, where the optimum is known
    actions: str | None  # for learned policies: "likeliest" or "sampled"
    cut_off: int
    illegal_moves: int
    opponents: dict[str, float]
    statistics: dict[str, float]


@dataclass(frozen=True)
class Difference:
    """`policy` less `reference`, paired by deal."""

    policy: str
    reference: str
    mean: float
    ci: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Evaluation(Document):
    deals: int
    results: list[Result]
    differences: list[Difference]
    against: list[str]
    scenario: str | None
    yardstick: str | None
    optimum: float | None  # what the exact best reply expects at these tables
    rows: InitVar[Callable[[], Iterator[dict[str, Any]]] | None] = None  # no field, so no part of the document
    lead: InitVar[Difference | None] = None  # likewise

    def __post_init__(self, rows: Callable[[], Iterator[dict[str, Any]]] | None, lead: Difference | None) -> None:
        object.__setattr__(self, "_rows", rows)
        object.__setattr__(self, "_lead", lead)

    def __str__(self) -> str:
        return as_text(self)

    def games(self) -> list[dict[str, Any]]:
        """A row for each game that a focal policy played, ready for `pandas.DataFrame`."""
        return list(_each_game(self))


def lead_over_scripted(e: Evaluation) -> Difference | None:
    """In a run's closing comparison: the first policy less the best of its scripted rivals, if it has any."""
    return getattr(e, "_lead", None)


def _each_game(e: Evaluation) -> Iterator[dict[str, Any]]:
    if not (rows := getattr(e, "_rows", None)):
        raise UsageError("This evaluation holds no games. Only the result of playing them does.")
    return rows()


def write_games(e: Evaluation, path: Path) -> None:
    """As CSV, row by row, so that memory stays flat."""
    rows = ({**row, "opponents": " | ".join(row["opponents"])} for row in _each_game(e))
    first = next(rows)
    make_folder(path.parent)
    draft = path.with_name(f".{path.name}.draft")
    try:
        write_csv(draft, list(first), (list(row.values()) for row in itertools.chain([first], rows)))
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)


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
    return list(columns), list(zip(*columns.values(), strict=True)), [*notes, *shipped_notes(e)]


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
