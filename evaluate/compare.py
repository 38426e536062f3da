"""Put each policy at the same tables, on the same deals, and compare them deal by deal."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from hagglegym.baselines.exact import NoExactAnswer
from hagglegym.baselines.language.ledger import Stopped
from hagglegym.baselines.policies.loaders import is_learned, runs_only_our_code
from hagglegym.baselines.roster import Matchup
from hagglegym.envs.core.errors import UsageError, whole_number
from hagglegym.envs.core.policy import BatchPolicy, Policy
from hagglegym.evaluate.contest import Contest, Entry
from hagglegym.evaluate.deals import MAX_DEALS, Tally
from hagglegym.evaluate.evaluation import Difference, Evaluation, Result
from hagglegym.evaluate.intervals import ratio_interval_over_seeds
from hagglegym.evaluate.model_use import spoiled
from hagglegym.evaluate.output.progress import progress_bar
from hagglegym.evaluate.precision import FIRST_LOOK, checked_precision, play_until
from hagglegym.evaluate.ranking import Samples
from hagglegym.evaluate.replays import played_in, rows_of
from hagglegym.evaluate.results import provenance, shipped_among
from hagglegym.evaluate.verdict import judged, placed, too_easy
from hagglegym.evaluate.waves import Waves
from hagglegym.evaluate.workers import Workers


def compare(
    matchup: Matchup,
    policies: Sequence[Policy | Entry],
    *,
    deals: int,
    seed: int = 0,
    workers: Workers = None,
    precision: float | None = None,
    rank_rivals: bool = False,
) -> Evaluation:
    """Differences are from the last policy. `rank_rivals` sorts all but the first, so that the best is last."""
    contest = Contest(matchup, [Entry.of(policy) for policy in policies], seed)
    samples, lead = play([contest], contest.samples, deals, precision, workers), None
    if rank_rivals:
        first, *rivals = contest.entries
        rivals.sort(key=lambda rival: samples.mean(rival.name))
        contest.entries = [first, *rivals]
        if scripted := [rival for rival in rivals if not is_learned(rival.runs[0])]:
            lead = _difference(samples, first, scripted[-1])
    return evaluation_of(contest, samples, optimum_of(matchup), precision, lead=lead)


def play(
    contests: Sequence[Contest],
    measure: Callable[[], Samples],
    deals: int,
    precision: float | None,
    workers: Workers,
    waves: Waves | None = None,
) -> Samples:
    """The same deals in every contest. `measure` sums up those that are done."""
    deals, precision = whole_number("deals", deals, 2, MAX_DEALS), checked_precision(precision)
    may_end_early = waves is not None  # only a caller that brought them can tell its user why
    waves, total = waves or Waves(), deals * sum(len(contest.tallies) for contest in contests)
    for contest in contests:
        contest.open_accounts(waves.ledger)
    with waves.recording(contests), progress_bar("Evaluating", total) as advance:

        def play_to(count: int) -> Samples:
            if any(contest.accounts for contest in contests):
                waves.play_to(contests, count, advance)
            else:
                for contest in contests:
                    contest.play_to(count, workers, advance)
            return measure()

        try:
            return play_until(play_to, deals, precision)
        except Stopped:
            if not may_end_early:
                raise
            return replace(measure(), sequential=precision is not None and contests[0].deals >= FIRST_LOOK)


def optimum_of(matchup: Matchup, asked: bool = False) -> float | None:
    """Unasked, only where that is quick and puts no questions to anybody's code, which may be slow or cost money."""
    if asked:
        if not matchup.best_reply:
            raise UsageError(f"There is no regret to measure: {matchup.game.name} has no exact solver for this table.")
        return matchup.best_reply(matchup.game, matchup.against).value
    if not matchup.quick_reply or not all(map(runs_only_our_code, matchup.against)):
        return None
    try:
        return matchup.quick_reply(matchup.game, matchup.against).value
    except NoExactAnswer:
        return None


def evaluation_of(
    contest: Contest,
    samples: Samples,
    optimum: float | None,
    precision: float | None = None,
    *,
    lead: Difference | None = None,
) -> Evaluation:
    matchup, entries = contest.matchup, contest.entries
    verdict = judged(samples, matchup.game.metric, precision)
    models = contest.model_use()
    verdict["cautions"] += [*spoiled(models), *too_easy(samples, matchup.harder)]
    focal = [run for entry in entries for run in entry.runs]
    return Evaluation(
        **provenance(matchup.game, contest.seed),
        **verdict,
        results=[_result(contest, samples, entry, optimum) for entry in entries],
        differences=[_difference(samples, entry, entries[-1]) for entry in entries[:-1]],
        against=[opponent.name for opponent in matchup.against],
        scenario=matchup.scenario.label if matchup.scenario else None,
        yardstick=matchup.yardsticks[-1].name if matchup.yardsticks else None,
        idle=matchup.yardsticks[1].name if len(matchup.yardsticks) > 2 else None,
        optimum=optimum,
        shipped=shipped_among(focal=focal, opponent=matchup.against, yardstick=matchup.yardsticks),
        models=models,
        lead=lead,
        rows=partial(rows_of, contest.records, played_in(contest), contest.logged_deals > 0),
    )


def _result(contest: Contest, samples: Samples, entry: Entry, optimum: float | None) -> Result:
    matchup, tallies, mean = contest.matchup, [contest.tallies[run] for run in entry.runs], samples.mean(entry.name)
    total, deals = Tally.empty(matchup.game.players), contest.deals * len(tallies)
    for tally in tallies:
        total.add(tally)
    score, statistics = None, total.means("statistic")
    if anchors := contest.anchors():
        floor, yardstick = map(np.mean, anchors)
        score = float((mean - floor) / (yardstick - floor))
    exact = entry.name in samples.exact
    cis = {name: ratio_interval_over_seeds([t.sums["statistic", name] for t in tallies], exact) for name in statistics}
    sampling = entry.runs[0].sampling if isinstance(entry.runs[0], BatchPolicy) else None
    return Result(
        **placed(samples, entry),
        by_seat=(total.seat_sums / deals).tolist(),
        games=deals * (matchup.game.players if matchup.against else 1),
        score=score,
        regret=None if optimum is None else optimum - mean,
        actions=None if sampling is None else "sampled" if sampling else "likeliest",
        cut_off=total.cut_off,
        illegal_moves=total.illegal_moves,
        opponents=total.means("opponent"),
        statistics=statistics,
        statistics_ci={name: ci for name, ci in cis.items() if ci},
    )


def _difference(samples: Samples, entry: Entry, reference: Entry) -> Difference:
    names = entry.name, reference.name
    return Difference(*names, float(samples.by_deal(*names).mean()), samples.interval(*names))
