"""What results that rank policies have in common: a verdict, and then tables."""

import string
from collections.abc import Iterable, Sequence
from dataclasses import InitVar, dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from hagglegym.evaluate.play.records import RunGames
from hagglegym.evaluate.report.documents import Document
from hagglegym.evaluate.report.tables import Cell, Table, estimate, wrapped
from hagglegym.evaluate.stats.intervals import Interval
from hagglegym.evaluate.stats.ranking import Comparison, Difference


@dataclass
class Placed:
    """A policy's row in a ranking."""

    policy: str
    mean: float
    ci: Interval
    curves: list[list[tuple[int, float]]] = field(default_factory=list)
    runs: list[str] = field(default_factory=list)  # for a method: one for each training seed,
    by_run: list[float] = field(default_factory=list)  # and their means
    iqm: float | None = None  # over runs and scenarios
    iqm_ci: Interval | None = None


P = TypeVar("P", bound=Placed)


@dataclass(kw_only=True)
class Ranked(Document, Generic[P]):
    deals: int
    results: list[P]  # in the order in which the policies were named
    verdict: str = ""
    cautions: list[str] = field(default_factory=list)
    ranking: list[str] = field(default_factory=list)
    groups: list[list[str]] = field(default_factory=list)  # of policies that can't be told apart
    comparisons: list[Comparison] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)  # from the last policy that was named
    precision: float | None = None  # if one was asked for
    stopped_early: bool = False  # by a cap on calls or a failing model; the first caution says which
    played: InitVar[Any] = ()  # no field, so no part of the document

    def __post_init__(self, played: Iterable[RunGames]) -> None:
        self.run_games = list(played)
        *others, last = self.results
        self.differences = self.differences or [self.difference(other.policy, last.policy) for other in others]
        self.ranking = self.ranking or [each.policy for each in sorted(self.results, key=lambda each: -each.mean)]

    def difference(self, policy: str, reference: str) -> Difference:
        """Read off the comparisons, so that a pair has one interval. Only a policy and itself are not among them."""
        for pair in self.comparisons:
            if (pair.policy, pair.reference) == (policy, reference):
                return Difference(policy, reference, pair.mean, pair.ci)
            if (pair.reference, pair.policy) == (policy, reference):
                return Difference(policy, reference, 0 - pair.mean, Interval(0, 0).minus(pair.ci))
        return Difference(policy, reference, 0.0, Interval(0.0, 0.0))

    def heading(self) -> str:
        raise NotImplementedError

    def parts(self) -> Sequence["Ranked[Any]"]:
        """The results that this one sums up."""
        return ()

    def best_first(self) -> list[P]:
        by_name = {result.policy: result for result in self.results}
        return [by_name[name] for name in self.ranking]

    def curves(self) -> dict[str, list[list[tuple[int, float]]]]:
        return {result.policy: result.curves for result in self.best_first() if result.curves}

    def games(self) -> list[dict[str, Any]]:
        """A row for each game that a focal policy played, ready for `pandas.DataFrame`."""
        return [row for run in self.run_games for row in run.rows()]

    def __str__(self) -> str:
        brief = {"ranking", "scenarios", "models", *(["comparisons"] if self._has_seeds() else [])}
        return self._text(table for table in self.tables() if table.name in brief)

    def details(self) -> str:
        """The text with every table."""
        return "\n\n\n".join(result._text(result.tables()) for result in (self, *self.parts()))

    def _text(self, tables: Iterable[Table]) -> str:
        ranking, *others = map(str, tables)
        return "\n\n".join([*map(wrapped, [self.verdict, *self.cautions]), f"{self.heading()}\n{ranking}", *others])

    def _has_seeds(self) -> bool:
        return any(result.runs for result in self.results)

    def _ranking_table(
        self, measure: str, more: dict[str, list[Cell]], terms: dict[str, str], notes: Sequence[str] = ()
    ) -> Table:
        """`more` has further columns, with the best policy's cell first."""
        results = self.best_first()
        rows = []
        for result, *cells in zip(results, *more.values(), strict=True):
            rank = 1 + sum(other.mean > result.mean for other in results)
            standing = [rank, letters_of(result.policy, self.groups)] if self.comparisons else [None, None]
            seeds = [len(result.runs) or None, estimate(result.iqm, result.iqm_ci)]
            rows.append([*standing, result.policy, result.mean, result.ci, *seeds, *cells])
        luck = "the deals and of the training seeds" if self._has_seeds() else "the deals"
        exact = not all(result.ci.width for result in results)
        no_width = " One of no width is exact, since that table has no chance in it." if exact else ""
        terms = {
            "group": "policies that share a letter can't be told apart, allowing for the number of comparisons.",
            "95% interval": f"where the true mean is likely to be, given the luck of {luck}.{no_width}",
            "IQM": "the interquartile mean, which leaves out the best and the worst quarter of the runs' results, "
            "with its 95% interval.",
            **terms,
        }
        headers = ["rank", "group", "policy", measure, "95% interval", "seeds", "IQM", *more]
        return Table("ranking", headers, rows, [*notes, *self.shipped_notes()], terms)

    def _comparisons_table(self, measure: str) -> Table:
        rows = (
            [p.policy, p.reference, p.mean, p.ci, "yes" if p.clear else "no", estimate(p.probability, p.probability_ci)]
            for p in self.comparisons
        )
        terms = {
            "lead": f"the difference in {measure}, deal by deal. It is clear if luck is unlikely to explain it.",
            "P(better)": "the chance that a run of the policy, picked at random, beats one of the other, "
            "with a 95% interval for this pair alone.",
        }
        if len(self.comparisons) > 1:
            terms["95% interval"] = f"widened so that all {len(self.comparisons)} hold together with that confidence."
        headers = ["policy", "against", "lead", "95% interval", "clear", "P(better)"]
        return Table("comparisons", headers, rows, terms=terms, signed=True)

    def _runs_table(self, measure: str) -> Table:
        rows = (row for result in self.best_first() for row in zip(result.runs, result.by_run, strict=True))
        return Table("runs", ["run", measure], rows, ["Each training seed's mean over the deals."])

    def _write_files(self, folder: Path) -> None:
        from hagglegym.evaluate.report import figures

        table = self.tables()[0]
        column, bars = table.intervals()
        figures.save_for_papers(figures.draw_ranking(table.headers[column], self.ranking, bars), folder, "ranking")
        if self.curves():
            figures.save_for_papers(figures.draw_curves(self.metric, self.curves()), folder, "curves")


def letters_of(name: str, groups: Sequence[Sequence[str]]) -> str:
    """Past z they go on with a2."""
    places = (divmod(place, 26) for place, group in enumerate(groups) if name in group)
    return "".join(f"{string.ascii_lowercase[letter]}{lap + 1 if lap else ''}" for lap, letter in places)
