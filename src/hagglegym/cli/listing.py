"""`hagglegym list` and `hagglegym check`, which look at a game itself."""

import json
import textwrap
from typing import Annotated, Any

from typer import Argument, Exit, Option

import hagglegym
from hagglegym.cli.options import Config, Game, Json, Seed, Set, game_settings, show


def list_command(
    game: Annotated[str | None, Argument(help="Describe this game.")] = None,
    assignments: Set = None,
    config: Config = None,
    as_json: Json = False,
) -> None:
    """List the games, or one game's scenarios, baselines, settings, observation and actions."""
    from hagglegym.evaluate.report.tables import Table

    if game is None:
        games = hagglegym.list_games()
        rows = (list(row.values()) for row in games)
        print(json.dumps({"games": games}, indent=1) if as_json else Table("games", ["game", "id", ""], rows))
        return
    about = hagglegym.describe_game(game, game_settings(config, assignments))
    if as_json:
        print(json.dumps(about, indent=1))
        return
    print(f"{about['id']}: {about['summary']}\n")
    for name, (headers, body) in tables_about(about).items():
        if body:
            print(Table(name, headers, body), end="\n\n")
    print(textwrap.fill("actions: " + ", ".join(about["actions"]), 110))


def tables_about(about: dict[str, Any]) -> dict[str, tuple[list[str], list[list[str]]]]:
    """Headers and rows. The docs' tables are made from these too."""
    return {
        "scenarios": (
            ["scenario", "version", "what it is", "yardstick"],
            [
                [s["name"], str(s["version"]), _what_it_is(s, about["default_scenario"]), s["yardstick"]]
                for s in about["scenarios"]
            ],
        ),
        "baselines": (["baseline", "how it plays"], [[b["name"], b["summary"]] for b in about["baselines"]]),
        "shipped": (
            ["shipped policy", "also named", "runs"],
            [[s["name"], s["alias"] or "", ", ".join(s["runs"])] for s in about["shipped"]],
        ),
        "settings": (
            ["setting", "default", "allowed", "meaning"],
            [[s["name"], _plain(s["value"]), _allowed(s), s["meaning"]] for s in about["settings"]],
        ),
        "observation": (
            ["observation", "meaning", "in real units"],
            [[f["name"], f["meaning"], _real_units(f)] for f in about["observation"]],
        ),
    }


def _what_it_is(scenario: dict[str, Any], default: str) -> str:
    marks = " (the default)" * (scenario["name"] == default) + " (held out)" * scenario["held_out"]
    return str(scenario["summary"] + marks)


def _real_units(feature: dict[str, Any]) -> str:
    scale = feature["scale"]
    offset = feature["offset"]
    if scale == 1 and not offset:
        return str(feature["unit"])
    factor = f"({', '.join(map(_plain, scale))})" if isinstance(scale, list) else _plain(scale)
    shift = f" + {_plain(offset)}" if offset else ""
    return f"{feature['unit']}: value * {factor}{shift}".removeprefix(": ")


def _allowed(setting: dict[str, Any]) -> str:
    if (setting["low"], setting["high"]) != (None, None):
        return " to ".join("any" if setting[end] is None else _plain(setting[end]) for end in ("low", "high"))
    return ", ".join(setting["choices"] or ["true", "false"] * isinstance(setting["value"], bool))


def _plain(value: Any) -> str:
    return f"{value:,.10g}" if type(value) in (int, float) else str(value).lower()


def check(
    game: Game,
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
