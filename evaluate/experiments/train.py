"""The evaluation that ends training, of one run or of several seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hagglegym.baselines.roster import Matchup
from hagglegym.envs.core.policy import Policy
from hagglegym.evaluate.experiments.evaluate import Options, evaluate, evaluate_at
from hagglegym.evaluate.play.deals import play_deals
from hagglegym.evaluate.play.entries import Entry, entry_of
from hagglegym.evaluate.play.evaluator import Evaluator
from hagglegym.evaluate.play.workers import Workers
from hagglegym.evaluate.report.documents import Document, provenance
from hagglegym.evaluate.report.evaluation import Evaluation
from hagglegym.evaluate.report.tables import Cell, Table
from hagglegym.evaluate.stats.intervals import Interval

FULL_CROSS_PLAY = 5  # seeds; beyond that, each run meets only itself and the next, so that the cost is linear


@dataclass(kw_only=True)
class Seeds(Document):
    deals: int
    runs: list[str]
    by_run: list[float]  # each against the opponents that it was trained with
    mean: float
    ci: Interval  # over both runs and deals
    cross_play: list[list[float | None]]  # [run, run in every other seat], if they met
    evaluation: Evaluation  # of the seeds as one policy, beside the yardstick

    def __str__(self) -> str:
        rows: list[list[Cell]] = []
        for place, played in enumerate(self.cross_play):
            others = [mean for rival, mean in enumerate(played) if rival != place and mean is not None]
            rows.append([self.runs[place], self.by_run[place], played[place], sum(others) / len(others)])
        rivals = "each other run" if len(self.runs) <= FULL_CROSS_PLAY else "the next run"
        terms = {"among others": f"its {self.metric} at a table that is filled with {rivals}."}
        table = Table("runs", ["run", self.metric, "among itself", "among others"], rows, terms=terms)
        return f"{self.evaluation}\n\n{table}"


def evaluate_run(
    matchup: Matchup, run: Policy, rivals: Sequence[Policy], *, deals: int, seed: int, workers: Workers
) -> Evaluation:
    """The results have the run first, and then its rivals from worst to best. So differences are from the best."""
    if any(rival.name == run.name for rival in rivals):  # its folder has a baseline's name
        run = replace(run, name=f"./{run.name}")
    evaluation = evaluate_at(matchup, [run, *rivals], seed, Options(deals, workers))
    own, *others = evaluation.results
    others.sort(key=lambda rival: rival.mean)
    return replace(evaluation, results=[own, *others], played=evaluation.run_games)


def evaluate_seeds(
    matchup: Matchup, runs: list[Policy], rivals: Sequence[Policy], *, deals: int, seed: int, workers: Workers
) -> Seeds:
    """Beside the scenario's yardstick, or beside the `rivals` at a table that has none."""
    entries = [Entry(f"the mean of {len(runs)} seeds", runs), *map(entry_of, matchup.yardsticks[-1:] or rivals)]
    evaluation = evaluate(Evaluator(matchup, entries, seed), Options(deals, workers))

    def among(own: int, other: int) -> float | None:
        if len(runs) > FULL_CROSS_PLAY and (other - own) % len(runs) > 1:
            return None
        return float(play_deals(matchup.game, runs[own], [runs[other]], deals=deals, seed=seed, workers=workers).mean())

    result = evaluation.results[0]
    return Seeds(
        **provenance(matchup.game, seed),
        shipped=evaluation.shipped,
        deals=deals,
        runs=result.runs,
        by_run=result.by_run,
        mean=result.mean,
        ci=result.ci,
        cross_play=[[among(own, other) for other in range(len(runs))] for own in range(len(runs))],
        evaluation=evaluation,
    )
