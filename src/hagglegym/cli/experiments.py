"""`hagglegym evaluate` and `exploit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hagglegym
from hagglegym.cli.options import Against, Config, Game, Json, Ray, Scenario, Seed, Set, Workers, game_settings, show


def evaluate(
    game: Game,
    policies: Annotated[list[str], Argument(help="Baselines (name:option=value), run folders or file.py:function.")],
    against: Against = None,
    scenario: Scenario = None,
    team: Annotated[bool, Option("--team", help="Each policy takes all the seats, as in a cooperative game.")] = False,
    deals: Annotated[int, Option(help="Each is played from every seat.")] = 200,
    seed: Seed = 0,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page.")] = None,
    csv: Annotated[Path | None, Option(metavar="FILE.csv", help="Also write a row for each game.")] = None,
    replays: Annotated[Path | None, Option(metavar="DIR", help="Also save games, for `hagglegym watch`.")] = None,
    replay_deals: Annotated[int, Option(help="How many of the first deals --replays saves.")] = 1,
    as_json: Json = False,
) -> None:
    """Measure policies on the same deals, and compare each with the last one named."""
    show(
        hagglegym.evaluate_policies,
        as_json,
        game,
        policies,
        against=against,
        scenario=scenario,
        team=team,
        settings=game_settings(config, assignments),
        deals=deals,
        seed=seed,
        workers=workers,
        ray=ray,
        report=report,
        csv=csv,
        replays=replays,
        replay_deals=replay_deals,
    )


def exploit(
    game: Game,
    policy: Annotated[str, Argument(help="It takes every seat but one.")],
    steps: Annotated[int | None, Option(help="Train a reply for so many decisions, in place of solving.")] = None,
    deals: Annotated[int, Option(help="For the figures that are measured by play.")] = 1000,
    seed: Seed = 0,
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
        settings=settings,
        steps=steps,
        deals=deals,
        seed=seed,
        workers=workers,
    )
