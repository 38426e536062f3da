"""What an evaluation at one table reports, as data and as tables."""

from collections.abc import Sequence
from dataclasses import InitVar, dataclass, field

from hagglegym.evaluate.model_use import ModelUse, use_tables
from hagglegym.evaluate.output.tables import Cell, Estimate, Span, Table
from hagglegym.evaluate.output.text import MAX_SEAT_COLUMNS, figure
from hagglegym.evaluate.ranked import Placed, Ranked, Rows, best_first, comparison_tables, interval_note, ranking_table
from hagglegym.evaluate.results import shipped_notes


@dataclass(frozen=True)
class Result(Placed):
    by_seat: list[float]
    games: int
    score: float | None  # 0 for the better of `random` and doing nothing, 1 for the scenario's yardstick
    regret: float | None  # the optimum less the mean, where the optimum is known
    actions: str | None  # for learned policies: "likeliest" or "sampled"
    cut_off: int
    illegal_moves: int
    opponents: dict[str, float]
    statistics: dict[str, float]
    statistics_ci: dict[str, tuple[float, float]] = field(default_factory=dict)  # where two deals have the figure


@dataclass(frozen=True)
class Difference:
    """`policy` less `reference`, paired by deal."""

    policy: str
    reference: str
    mean: float
    ci: tuple[float, float]


@dataclass(frozen=True, kw_only=True)
class Evaluation(Ranked):
    results: list[Result]
    differences: list[Difference]
    against: list[str]
    scenario: str | None
    yardstick: str | None
    idle: str | None = None  # the scenario's policy that does nothing
    optimum: float | None  # what the exact best reply expects at these tables
    models: list[ModelUse] = field(default_factory=list)
    lead: InitVar[Difference | None] = None  # no field, so no part of the document

    def __post_init__(self, rows: Rows | None, lead: Difference | None) -> None:
        super().__post_init__(rows)
        object.__setattr__(self, "_lead", lead)

    def heading(self) -> str:
        opponents = f"scenario {self.scenario}" if self.scenario else f"against {', '.join(self.against)}"
        opponents = opponents if self.against else "each policy as a whole team"
        return f"{self.game}-v{self.game_version}, {opponents}: {self.deals} deals from every seat, seed {self.seed}"

    def tables(self) -> list[Table]:
        ranking = ranking_table(self, summary(self, best_first(self)))
        details = [*comparison_tables(self, self.metric), _by_seat(self), _opponents(self), _statistics(self)]
        return [ranking, *use_tables(self.models), *(table for table in details if table.rows)]


def lead_over_scripted(e: Evaluation) -> Difference | None:
    """In a run's closing comparison: the first policy less the best of its scripted rivals, if it has any."""
    return getattr(e, "_lead", None)


def summary(e: Evaluation, results: Sequence[Result]) -> Table:
    columns: list[tuple[str, Sequence[Cell]]] = [
        ("policy", [r.policy for r in results]),
        (e.metric, [r.mean for r in results]),
        ("95% interval", [Span(*r.ci) for r in results]),
    ]
    notes = [interval_note(e)]
    if e.yardstick:
        columns.append(("score", [r.score for r in results]))
        floor = f"the better of random and {e.idle}" if e.idle else "random"
        unknown = " On these deals it was not ahead, so there is no score." if results[0].score is None else ""
        notes.append(f"score: {floor} is 0, and the yardstick {e.yardstick} is 1.{unknown}")
    if e.optimum is not None:
        columns.append(("regret", [r.regret for r in results]))
        notes.append(
            f"regret: the shortfall from {figure(e.optimum)}, which the exact best reply expects, luck included."
        )
    columns += [("cut off", [r.cut_off for r in results]), ("illegal", [r.illegal_moves for r in results])]
    notes.append("cut off: games that a limit ended. illegal: masked actions, which the default move replaced.")
    if any(r.actions for r in results):
        columns.append(("actions", [r.actions or "" for r in results]))
        notes.append("actions: whether a learned policy took its likeliest action, or sampled one.")
    headers, cells = zip(*columns, strict=True)
    return Table("ranking", "Ranking", headers, list(zip(*cells, strict=True)), [*notes, *shipped_notes(e)])


def _by_seat(e: Evaluation) -> Table:
    results, seats = best_first(e), len(e.results[0].by_seat)
    headers, rows = [f"seat {seat}" for seat in range(seats)], [[r.policy, *r.by_seat] for r in results]
    if seats > MAX_SEAT_COLUMNS:
        headers, rows = ["worst seat", "best seat"], [[r.policy, min(r.by_seat), max(r.by_seat)] for r in results]
    note = f"The mean {e.metric} in each seat. Every deal is played from all of them, so no seat favours a policy."
    return Table("seats", "By seat", ["policy", *headers], rows, [note])


def _opponents(e: Evaluation) -> Table:
    results = best_first(e)
    names = dict.fromkeys(name for result in results for name in result.opponents)
    rows = [[name, *(result.opponents.get(name) for result in results)] for name in names]
    note = f"Each opponent's mean {e.metric} at the tables of each policy."
    return Table("opponents", "Opponents", ["opponent", *e.ranking], rows, [note])


def _statistics(e: Evaluation) -> Table:
    def cell(result: Result, name: str) -> Cell:
        if name not in result.statistics:
            return None
        return Estimate(result.statistics[name], *result.statistics_ci.get(name, (None, None)))

    results = best_first(e)
    names = dict.fromkeys(name for result in results for name in result.statistics)
    rows = [[name, *(cell(result, name) for result in results)] for name in names]
    notes = ["The game's own figures: the mean over each policy's games, with its 95% interval."]
    if "total_welfare" in names:
        notes.append(f"total_welfare: the {e.metric} of all the seats together.")
    return Table("statistics", "Statistics", ["statistic", *e.ranking], rows, notes)
