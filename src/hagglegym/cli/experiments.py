"""`hagglegym train`, `evaluate` and `exploit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hagglegym import api
from hagglegym.cli.options import (
    Against,
    Config,
    Game,
    Json,
    Scenario,
    Seed,
    Set,
    Workers,
    game_settings,
    show,
)


def train(
    game: Game,
    out: Annotated[Path, Option(metavar="DIR", help="The run folder: new, or empty.")],
    against: Against = None,
    scenario: Scenario = None,
    steps: Annotated[int | None, Option(help="Decisions to learn from. The game's recipe has a default.")] = None,
    seed: Seed = 0,
    recipe: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A recipe entry. Repeatable.")] = None,
    device: Annotated[str, Option(help="Where torch trains, such as cuda.")] = "cpu",
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Train a policy, then measure it beside the baselines on fresh deals."""
    show(
        api.train_policy,
        as_json,
        game,
        out,
        against=against,
        scenario=scenario,
        settings=game_settings(config, assignments),
        steps=steps,
        seed=seed,
        recipe=game_settings(None, recipe),
        device=device,
        workers=workers,
    )


def evaluate(
    game: Game,
    policies: Annotated[list[str], Argument(help="Baselines (name:option=value), run folders or module:attribute.")],
    against: Against = None,
    scenario: Scenario = None,
    deals: Annotated[int, Option(help="Each is played from every seat.")] = 200,
    seed: Seed = 0,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Measure policies on the same deals, and compare each with the last one named."""
    show(
        api.evaluate_policies,
        as_json,
        game,
        policies,
        against=against,
        scenario=scenario,
        settings=game_settings(config, assignments),
        deals=deals,
        seed=seed,
        workers=workers,
    )


def exploit(
    game: Game,
    policy: Annotated[str, Argument(help="It takes every seat but one.")],
    deals: Annotated[int, Option(help="For the figures that are measured by play.")] = 1000,
    seed: Seed = 0,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Find what the best reply earns against a policy."""
    settings = game_settings(config, assignments)
    show(api.exploit, as_json, game, policy, settings=settings, deals=deals, seed=seed, workers=workers)
