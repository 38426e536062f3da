"""`hagglegym train`."""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

import hagglegym
from hagglegym.cli.options import Against, Config, Game, Json, Ray, Set, Workers, game_settings, show


def train(
    game: Game,
    out: Annotated[Path, Option(metavar="DIR", help="The run folder: new or empty, unless with --resume.")],
    against: Against = None,
    scenario: Annotated[str | None, Option(metavar="A,B|all", help="Of several, each episode draws one.")] = None,
    self_play: Annotated[bool, Option("--self-play", help="Fill some tables with its own copies.")] = False,
    all_seats: Annotated[str | None, Option(metavar="shared|separate", help="Train every seat at once.")] = None,
    init: Annotated[str | None, Option(metavar="RUN", help="Start from the weights of a run, or `trained`.")] = None,
    imitate: Annotated[str | None, Option(metavar="POLICY", help="Copy this one before learning.")] = None,
    algo: Annotated[str | None, Option(help="fast_ppo, or Stable-Baselines3's maskable_ppo, ppo, a2c or dqn.")] = None,
    steps: Annotated[int | None, Option(help="Decisions to learn from. The game's recipe has a default.")] = None,
    recipe: Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="A recipe entry. Repeatable.")] = None,
    seed: Annotated[int | None, Option(help="0 by default.")] = None,
    seeds: Annotated[int | None, Option(help="Train so many seeds, and summarise them together.")] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from the folder's last checkpoint.")] = False,
    device: Annotated[str, Option(help="Where torch trains, such as cuda.")] = "cpu",
    assignments: Set = None,
    config: Config = None,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Train a policy, then measure it beside the baselines on fresh deals."""
    from hagglegym.cli.closing import closing_screen

    show(
        hagglegym.train_policy,
        as_json,
        game,
        out,
        as_text=partial(closing_screen, game=game, out=out) if seeds is None else str,
        against=against,
        scenario=scenario,
        settings=game_settings(config, assignments),
        self_play=self_play,
        all_seats=all_seats,
        init=init,
        imitate=imitate,
        algo=algo,
        steps=steps,
        recipe=game_settings(None, recipe),
        seed=seed,
        seeds=seeds,
        resume=resume,
        device=device,
        workers=workers,
        ray=ray,
        command=shlex.join(["hagglegym", *sys.argv[1:]]),
    )
