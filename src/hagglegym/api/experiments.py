"""Evaluation by name."""

import itertools
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from hagglegym import catalogue
from hagglegym.api.registration import game_name
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false
from hagglegym.envs.core.files import holding, require_new_folder
from hagglegym.envs.core.source import Kind

if TYPE_CHECKING:
    from hagglegym.baselines.policies.names import Labelled, Policies, PolicyLike
    from hagglegym.baselines.roster import Matchup
    from hagglegym.evaluate.contest import Entry
    from hagglegym.evaluate.contrast import Contrast
    from hagglegym.evaluate.exploitation import Exploit


@holding(folders=["out", "replays"], files=["report", "csv"])
def evaluate_policies(
    game: str,
    policies: "Policies",
    *,
    against: "Policies | None" = None,
    scenario: str | Sequence[str] | None = None,
    team: bool = False,
    settings: Mapping[str, Any] | None = None,
    deals: int = 200,
    precision: float | None = None,
    seed: int = 0,
    regret: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    report: str | Path | None = None,
    out: str | Path | None = None,
    csv: str | Path | None = None,
    replays: str | Path | None = None,
    replay_deals: int = 1,
    transcript: str | Path | None = None,
    resume: bool = False,
    max_calls: int | None = None,
) -> Any:
    """Play each policy from every seat of the same deals, and rank them. A folder of training seeds is one policy.

    The result is an `Evaluation`. Given a list of scenarios, it is a `Study`, which has an overall score.
    With `team`, each policy takes all the seats at once, and a scenario gives only its settings.
    With `precision`, play stops once the differences are known that closely, and `deals` is the cap.
    `regret` solves for the exact best reply even where that is slow, or calls an opponent's code.
    `report` is an HTML file, `out` a new folder for tables and figures, and `csv` a file with a row for each game.
    `replays` is a new folder, for the games of the first `replay_deals` deals.
    For language policies, `transcript` is a JSONL file of their calls, from which `resume` goes on.
    Play stops at `max_calls`, which counts the calls in a resumed transcript too.
    """
    from hagglegym.evaluate.compare import evaluation_of, optimum_of, play
    from hagglegym.evaluate.contest import Contest
    from hagglegym.evaluate.outputs import Outputs
    from hagglegym.evaluate.ranked import stopped_early
    from hagglegym.evaluate.study import overall, study_of
    from hagglegym.evaluate.waves import Waves
    from hagglegym.evaluate.workers import choose_workers

    game = game_name(game)
    outputs, where = Outputs(report, out, csv, replays, replay_deals, transcript), choose_workers(workers, ray)
    waves = Waves(max_calls, transcript, resume)
    team, regret = true_or_false("team", team), true_or_false("regret", regret)
    several, contests = catalogue.several_scenarios(game, scenario), []
    for name in cast(list[str | None], several or [scenario]):
        matchup, resolver = _matchup(game, against, name, team, by_name("settings", settings))
        label = str(name) if several else ""
        contests.append(Contest(matchup, _entries(resolver, policies), seed, outputs.logged_deals, label))
    optima = [optimum_of(contest.matchup, asked=regret) for contest in contests]
    measure = partial(overall, contests) if several else contests[0].samples
    samples = play(contests, measure, deals, precision, where, waves)
    precision = None if waves.stopped else precision  # or it would advise more deals, when calls are what ran out
    result = (
        study_of(contests, samples, optima, precision)
        if several
        else evaluation_of(contests[0], samples, optima[0], precision)
    )
    if waves.stopped:
        result = stopped_early(result, waves.stopped)
    outputs.save(result, contests)
    return result


@holding(folders=["out"])
def compare_settings(
    game: str,
    policy: "Policies",
    alternatives: Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]],
    *,
    against: "Policies | None" = None,
    scenario: str | None = None,
    team: bool = False,
    settings: Mapping[str, Any] | None = None,
    deals: int = 200,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    out: str | Path | None = None,
) -> "Contrast":
    """Play the same deals under each alternative, and give each statistic's paired difference from the first.

    An alternative is a dict of settings, which go on top of `settings`. Give a list of them, or a dict by name.
    `policy` is one policy, or a list with one for each alternative. With `team` it takes all the seats at once.
    `out` is a new folder for the JSON and the tables.
    """
    from hagglegym.baselines.policies.names import listed_policies
    from hagglegym.evaluate.contest import Contest
    from hagglegym.evaluate.contrast import named_alternatives, play_contrast
    from hagglegym.evaluate.results import save_each
    from hagglegym.evaluate.workers import choose_workers

    if out is not None:
        require_new_folder(Path(out))
    named, team, contests = named_alternatives(alternatives), true_or_false("team", team), []
    policies = [wanted if label is None else {label: wanted} for label, wanted in listed_policies(policy)]
    if len(policies) not in (1, len(named)):
        raise UsageError(f"Name one policy, or one for each of the {len(named)} alternatives, not {len(policies)}.")
    for (name, changes), wanted in zip(named.items(), itertools.cycle(policies)):
        matchup, resolver = _matchup(game, against, scenario, team, {**by_name("settings", settings), **changes})
        contests.append(Contest(replace(matchup, yardsticks=()), _entries(resolver, [wanted]), seed, label=name))
    result = play_contrast(contests, deals, choose_workers(workers, ray))
    if out is not None:
        save_each(result, lambda: result.save(out))
    return result


def _matchup(
    game: str, against: "Policies | None", scenario: str | None, team: bool, settings: Mapping[str, Any]
) -> tuple["Matchup", catalogue.Resolver]:
    if team and against is not None:
        raise UsageError("A team takes every seat, so it has no opponents.")
    matchup, resolver = catalogue.make_matchup(game, against, scenario, settings)
    return type(matchup)(matchup.game, against=()) if team else matchup, resolver


def _entries(resolver: catalogue.Resolver, policies: "Policies") -> list["Entry"]:
    from hagglegym.baselines.policies.names import listed_policies
    from hagglegym.baselines.runs.folder import Run
    from hagglegym.evaluate.contest import Entry

    listed = [(label, wanted, resolver.seed_runs(wanted)) for label, wanted in listed_policies(policies)]
    singles = [wanted if label is None else {label: wanted} for label, wanted, seeds in listed if not seeds]
    named, entries = iter(resolver.policies(singles)), []  # together, so that they get different names
    for label, wanted, seeds in listed:
        runs = tuple(map(resolver.policy, seeds)) or (next(named),)
        curves = [Run.read(run.source.folder).curve for run in runs if run.source and run.source.kind is Kind.RUN]
        name = (label or str(wanted).strip()) if seeds else runs[0].name
        entries.append(Entry(name, runs, tuple(filter(None, curves))))
        if any(other.name == name and other.runs != runs for other in entries):
            raise UsageError(f"Two different policies are named {name!r}. Give each a label of its own.")
    return entries


def exploit(
    game: str,
    policy: "PolicyLike | Labelled",
    *,
    settings: Mapping[str, Any] | None = None,
    steps: int | None = None,
    deals: int = 1000,
    seed: int = 0,
    workers: int | None = None,
) -> "Exploit":
    """What the best reply earns with `policy` in every other seat, beside what the policy earns there itself.

    It is exact in the small games. In the others, or given `steps`, a reply is trained, which gives a lower bound.
    """
    from hagglegym.evaluate.compare import compare
    from hagglegym.evaluate.exploitation import exact_exploit, trained_exploit
    from hagglegym.evaluate.workers import choose_workers
    from hagglegym.train.recipe import recipe_for

    matchup, resolver = catalogue.make_matchup(game, [policy], None, by_name("settings", settings))
    if len(set(matchup.against)) > 1:
        raise UsageError(f"Name one policy to exploit, not {len(set(matchup.against))}.")
    solver, matchup, where = matchup.best_reply, replace(matchup, quick_reply=None), choose_workers(workers, None)
    if solver and steps is None:
        try:
            reply = solver(matchup.game, matchup.against)
        except UsageError as error:
            raise UsageError(f"{error} With --steps N, a reply is trained instead.") from None
        (own,) = compare(matchup, matchup.against, deals=deals, seed=seed, workers=where).results
        return exact_exploit(matchup.game, matchup.against[0], reply, own, seed)
    recipe = recipe_for(game, {"final_deals": deals, **({} if steps is None else {"steps": steps})})
    from hagglegym.envs.core.variants import Variants
    from hagglegym.train.learners import Practice
    from hagglegym.train.run import Plan, train

    variants = Variants.of(catalogue.make_game(game, {**(settings or {}), **recipe.game_settings}), None)
    teacher = catalogue.teacher_in(variants.games, recipe.imitate, resolver) if recipe.imitate else None
    opponents = catalogue.opponents_in(variants.games, [policy], resolver)
    potential = catalogue.potential_in(variants.games[0], recipe.shaping, resolver)
    practice = Practice(variants.games[0], opponents, variants, teacher, potential)
    plan = Plan(matchup, practice, recipe, matchup.against, seed)
    with tempfile.TemporaryDirectory() as scratch:
        evaluation = train(plan, Path(scratch), workers=where)
    return trained_exploit(matchup.game, matchup.against[0], evaluation, recipe.steps)
