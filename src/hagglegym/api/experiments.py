"""Evaluation by name."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hagglegym import catalogue
from hagglegym.envs.core.errors import UsageError, by_name, true_or_false, whole_number

if TYPE_CHECKING:
    from hagglegym.baselines.resolve import Labelled, Policies, PolicyLike
    from hagglegym.evaluate.evaluation import Evaluation
    from hagglegym.evaluate.exploitation import Exploit


def evaluate_policies(
    game: str,
    policies: "Policies",
    *,
    against: "Policies | None" = None,
    scenario: str | None = None,
    team: bool = False,
    settings: Mapping[str, Any] | None = None,
    deals: int = 200,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    report: str | Path | None = None,
    csv: str | Path | None = None,
    replays: str | Path | None = None,
    replay_deals: int = 1,
) -> "Evaluation":
    """Play each policy from every seat of the same deals, and compare each with the last.

    With `team`, each policy takes all the seats at once, and a scenario gives only its settings.
    `report` is an HTML file, and `csv` a file with a row for each game.
    `replays` is a new folder, for the games of the first `replay_deals` deals.
    """
    from hagglegym.envs.core.files import require_new_file, require_unused, write_file
    from hagglegym.evaluate.compare import MAX_REPLAY_DEALS, compare, save_replays
    from hagglegym.evaluate.evaluation import write_games
    from hagglegym.evaluate.report import as_html
    from hagglegym.evaluate.workers import choose_workers

    for file in report, csv:
        if file is not None:
            require_new_file(Path(file))
    outputs = [Path(path).resolve() for path in (report, csv, replays) if path is not None]
    if len(set(outputs)) < len(outputs):
        raise UsageError("report, csv and replays each need a path of their own.")
    if replays is not None:
        require_unused(Path(replays))
        whole_number("replay_deals", replay_deals, 1, MAX_REPLAY_DEALS)
    elif replay_deals != 1:
        raise UsageError("replay_deals needs a folder to save them in: give replays too.")
    matchup, resolver = catalogue.make_matchup(game, against, scenario, by_name("settings", settings))
    if true_or_false("team", team):
        if against is not None:
            raise UsageError("A team takes every seat, so it has no opponents.")
        matchup = type(matchup)(matchup.game, against=())
    named = resolver.policies(policies)
    evaluation = compare(matchup, named, deals=deals, seed=seed, workers=choose_workers(workers, ray))
    if report is not None:
        write_file(Path(report), as_html(evaluation).encode())
    if csv is not None:
        write_games(evaluation, Path(csv))
    if replays is not None:
        save_replays(matchup, named, Path(replays), deals=min(replay_deals, deals), seed=seed)
    return evaluation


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
    solver, matchup, where = matchup.best_reply, replace(matchup, best_reply=None), choose_workers(workers, None)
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
    practice = Practice(
        variants.games[0], catalogue.opponents_in(variants.games, [policy], resolver), variants, teacher
    )
    plan = Plan(matchup, practice, recipe, matchup.against, seed)
    with tempfile.TemporaryDirectory() as scratch:
        evaluation = train(plan, Path(scratch), workers=where)
    return trained_exploit(matchup.game, matchup.against[0], evaluation, recipe.steps)
