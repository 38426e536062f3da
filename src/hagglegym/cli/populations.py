"""`hagglegym tournament` and `hagglegym evolve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import hagglegym
from hagglegym.cli.options import Config, Game, Json, Ray, Seed, Set, Workers, game_settings, show

Entrants = Annotated[list[str] | None, Argument(help="All of the game's baselines by default.")]
Repetitions = Annotated[int, Option(help="Of every pairing.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="A new folder for JSON, CSV and a picture.")]


def tournament(
    game: Game,
    policies: Entrants = None,
    repetitions: Repetitions = 100,
    seed: Seed = 0,
    out: Out = None,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Rank policies in a round robin that includes each one's twin."""
    settings = game_settings(config, assignments)
    show(
        hagglegym.tournament,
        as_json,
        game,
        policies,
        settings=settings,
        repetitions=repetitions,
        seed=seed,
        workers=workers,
        ray=ray,
        out=out,
    )


def evolve(
    game: Game,
    policies: Entrants = None,
    shares: Annotated[str | None, Option(metavar="5,3,2", help="The starting mix, in the policies' order.")] = None,
    generations: int = 200,
    repetitions: Repetitions = 1000,
    seed: Seed = 0,
    out: Out = None,
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Follow a population of policies under replicator dynamics."""
    show(
        hagglegym.evolve,
        as_json,
        game,
        policies,
        shares=shares,
        generations=generations,
        settings=game_settings(config, assignments),
        repetitions=repetitions,
        seed=seed,
        workers=workers,
        ray=ray,
        out=out,
    )
