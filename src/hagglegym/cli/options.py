"""Arguments that several commands share, and how results are printed."""

import contextlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

from hagglegym.envs.core.errors import Unsaved, UsageError

Game = Annotated[str, Argument(help="A game from `hagglegym list`, or file.py:Class.", show_default=False)]
Against = Annotated[str | None, Option(metavar="A,B", help="Opponents, repeated to fill the table.")]
Scenario = Annotated[str | None, Option(help="A frozen table, in place of --against. Each game has a default.")]
Set = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A game setting. Repeatable.")]
Config = Annotated[Path | None, Option(metavar="FILE.toml", help="Game settings. --set goes on top.")]
Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]
Workers = Annotated[int | None, Option(help="Threads that play; one a core by default. Results are the same.")]
Ray = Annotated[str | None, Option(metavar="ADDRESS", help="A Ray cluster, in place of --workers.")]
Json = Annotated[bool, Option("--json", help="Print one JSON document.")]


class EachOptionOnce(TyperCommand):
    """Typer would keep the last of a repeated option, and drop the others without a word."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given = self.make_parser(ctx).parse_args(args.copy())[2]
        for option in given:
            if given.count(option) > 1 and not option.multiple:
                shape = f", as {option.opts[0]} {option.metavar}" if option.metavar else ""
                raise UsageError(f"{option.opts[0]} is given more than once. Give it once{shape}.")
        return super().parse_args(ctx, args)


def game_settings(config: Path | None, assignments: list[str] | None) -> dict[str, Any]:
    from hagglegym.envs.core.settings import parse_assignments, read_toml

    return {**(read_toml(config) if config else {}), **parse_assignments(assignments or [])}


def show(
    compute: Callable[..., Any], as_json: bool, *arguments: Any, as_text: Callable[[Any], str] = str, **keywords: Any
) -> Any:
    """Print a result, even if saving it failed. Whatever a user's own policy prints goes to standard error."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            result = compute(*arguments, **keywords)
    except Unsaved as error:
        print(error.result.to_json() if as_json else as_text(error.result), flush=True)
        raise
    print(result.to_json() if as_json else as_text(result))
    return result
