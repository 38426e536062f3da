"""The files that an evaluation writes beside its result. Each appears whole or not at all."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hagglegym.envs.core.files import drafted_folder, write_csv
from hagglegym.evaluate.play.evaluator import Evaluator
from hagglegym.evaluate.play.replays import write_replays
from hagglegym.evaluate.report.page import page_of
from hagglegym.evaluate.report.ranked import Ranked


def save_replays(evaluators: Sequence[Evaluator], folder: Path) -> None:
    with drafted_folder(folder) as draft:
        for evaluator in evaluators:
            write_replays(evaluator, draft)


def save_page(result: Ranked[Any], path: Path) -> None:
    with drafted_folder(path.parent) as draft:
        (draft / path.name).write_text(page_of(result), encoding="utf-8")


def save_games(result: Ranked[Any], path: Path) -> None:
    """As CSV, row by row, so that memory stays flat."""
    columns = list(dict.fromkeys(column for run in result.run_games for column in next(run.rows())))
    rows = (row | {"opponents": " | ".join(row["opponents"])} for run in result.run_games for row in run.rows())
    with drafted_folder(path.parent) as draft:
        write_csv(draft / path.name, columns, (list(map(row.get, columns)) for row in rows))
