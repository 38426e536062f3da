"""`hagglegym evaluate`, `compare` and `exploit`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hagglegym
from hagglegym.cli.options import Against, Config, Game, Json, Ray, Scenario, Seed, Set, Workers, game_settings, show

MORE = "--details adds every comparison, the seats, the opponents and the game's statistics."


def evaluate(
    game: Game,
    policies: Annotated[
        list[str], Argument(help="Baselines (name:option=value), run folders, folders of seeds or file.py:function.")
    ],
    against: Against = None,
    scenario: Annotated[
        str | None, Option(metavar="A,B", help="A frozen table, in place of --against. Several, or all, are averaged.")
    ] = None,
    team: Annotated[bool, Option("--team", help="Each policy takes all the seats, as in a cooperative game.")] = False,
    deals: Annotated[
        int | None, Option(help="Each is played from every seat. 200 by default; with --precision, a cap.")
    ] = None,
    precision: Annotated[
        float | None, Option(metavar="X", help="Play until every difference is known to within X.")
    ] = None,
    regret: Annotated[
        bool, Option("--regret", help="Solve for the exact best reply, even where that is costly.")
    ] = False,
    seed: Seed = 0,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write tables and figures for a paper.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Also write a row for each game.")] = None,
    replays: Annotated[Path | None, Option(metavar="DIR", help="Also save games, for `hagglegym watch`.")] = None,
    replay_deals: Annotated[int, Option(help="How many of the first deals --replays saves.")] = 1,
    transcript: Annotated[
        Path | None, Option(metavar="FILE.jsonl", help="Write down each call to a language model.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Reuse the replies in --transcript, and add to it.")] = False,
    max_calls: Annotated[int | None, Option(help="Stop after so many calls to language models.")] = None,
    details: Annotated[bool, Option("--details", help="Print every table, and not only the ranking.")] = False,
    as_json: Json = False,
) -> None:
    """Measure policies on the same deals, and say which is best and by how much."""
    show(
        hagglegym.evaluate_policies,
        as_json,
        game,
        policies,
        as_text=lambda result: result.details() if details else f"{result}\n\n{MORE}",
        against=against,
        scenario=scenario,
        team=team,
        settings=game_settings(config, assignments),
        deals=deals,
        precision=precision,
        seed=seed,
        regret=regret,
        workers=workers,
        ray=ray,
        report=report,
        out=out,
        csv=csv,
        replays=replays,
        replay_deals=replay_deals,
        transcript=transcript,
        resume=resume,
        max_calls=max_calls,
    )


def compare(
    game: Game,
    policy: Annotated[str, Argument(help="One policy, or a list such as a,b with one for each alternative.")],
    alternatives: Annotated[
        list[str], Argument(help="Each is KEY=VALUE, or several joined by commas. The first is the reference.")
    ],
    against: Against = None,
    scenario: Scenario = None,
    team: Annotated[bool, Option("--team", help="The policy takes all the seats.")] = False,
    deals: Annotated[int, Option(help="Each is played under every alternative.")] = 200,
    seed: Seed = 0,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Also write the JSON, and tables for a paper.")] = None,
    as_json: Json = False,
) -> None:
    """Play the same deals under different settings, and say what that changes."""
    show(
        hagglegym.compare_settings,
        as_json,
        game,
        policy,
        [game_settings(None, re.split(r",(?=\s*\w+\s*=)", text)) for text in alternatives],
        against=against,
        scenario=scenario,
        team=team,
        settings=game_settings(config, assignments),
        deals=deals,
        seed=seed,
        workers=workers,
        ray=ray,
        out=out,
    )


def exploit(
    game: Game,
    policy: Annotated[str, Argument(help="It takes every seat but one.")],
    steps: Annotated[int | None, Option(help="Train a reply for so many decisions, in place of solving.")] = None,
    recipe: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Of that reply's recipe. Repeatable.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="A new folder, for the result and the reply's run.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on training the reply in that folder.")] = False,
    deals: Annotated[int | None, Option(help="Fresh deals for the best challenger. The recipe has a default.")] = None,
    seed: Annotated[int | None, Option(help="0 by default.")] = None,
    scenario: Annotated[str | None, Option(help="Take this scenario's settings.")] = None,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Find what the best reply earns against a policy."""
    settings = game_settings(config, assignments)
    show(
        hagglegym.exploit,
        as_json,
        game,
        policy,
        scenario=scenario,
        settings=settings,
        steps=steps,
        recipe=game_settings(None, recipe),
        out=out,
        resume=resume,
        deals=deals,
        seed=seed,
        workers=workers,
    )
