"""`hagglegym watch` and `hagglegym play`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

import hagglegym
from hagglegym.cli.options import Against, Config, Game, Json, Scenario, Set, game_settings, show
from hagglegym.envs.core.errors import UsageError

if TYPE_CHECKING:
    from hagglegym.envs.viewing.watched_game import WatchedGame


def watch(
    game: Annotated[str, Argument(help="A game from `hagglegym list`, file.py:Class, or a replay file.")],
    out: Annotated[list[Path], Option(metavar="FILE", help="A .html page, .gif, .png or .json replay. Repeatable.")],
    policies: Annotated[list[str] | None, Argument(help="They take the first seats.")] = None,
    against: Against = None,
    scenario: Scenario = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same game. 0 by default.")] = None,
    step: Annotated[int | None, Option(help="The step that a page opens at, a .png shows and a .gif ends on.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files that exist.")] = False,
    assignments: Set = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """Play one game, or play a replay back, and save it as a page, a picture or a replay."""

    def saved() -> "WatchedGame":
        from hagglegym.envs.viewing.watched_game import checked_suffix

        for path in out:
            checked_suffix(path, overwrite)
        settings = game_settings(config, assignments)
        if not Path(game).suffix or re.search(r":\w+$", game):  # a game, perhaps as `file.py:Class`
            watched = hagglegym.watch(
                game, policies or (), against=against, scenario=scenario, settings=settings, seed=seed or 0
            )
        elif policies or against or scenario or settings or seed is not None:
            raise UsageError("A replay already has its policies, settings and seed.")
        else:
            watched = hagglegym.load_replay(game)
        for path in dict.fromkeys(out):
            watched.save(path, step=step, overwrite=overwrite)
        return watched

    show(saved, as_json)


def play(
    game: Game,
    against: Against = None,
    scenario: Scenario = None,
    seat: Annotated[int | None, Option(help="Your seat, from 0. The first by default.")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same deal. Random by default.")] = None,
    out: Annotated[
        Path | None,
        Option(metavar="FILE.json", help="Where the game is saved, as a replay. A new file in replays/ by default."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with the game that is saved in --out.")] = False,
    port: Annotated[int, Option(help="0 takes any free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    assignments: Set = None,
    config: Config = None,
) -> None:
    """Take a seat against baselines or trained policies, on a local page."""
    hagglegym.play(
        game,
        against=against,
        scenario=scenario,
        settings=game_settings(config, assignments),
        seat=seat,
        seed=seed,
        out=out,
        resume=resume,
        port=port,
        browser=browser,
    )
