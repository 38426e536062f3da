"""`hagglegym check`."""

from typing import Annotated

from typer import Argument, Exit, Option

import hagglegym
from hagglegym.cli.options import Config, Json, Seed, Set, game_settings, show


def check(
    game: Annotated[str, Argument(help="A game from `hagglegym list`, or module:Class.", show_default=False)],
    seed: Seed = 0,
    max_steps: Annotated[int, Option(help="A game of so many joint steps counts as endless.")] = 100_000,
    assignments: Set = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Hold a game to the contract, explain each failure, and report seat bias. Exits 1 if a check fails."""
    settings = game_settings(config, assignments)
    if not show(hagglegym.check_game, as_json, game, settings=settings, seed=seed, max_steps=max_steps).passed:
        raise Exit(1)
