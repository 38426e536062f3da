"""The command line. Each command is a thin call of a public function."""

import sys
import warnings

import typer

from hagglegym.cli import checking, experiments, listing, populations, training, viewing
from hagglegym.envs.errors import UsageError

app = typer.Typer(
    help="Multi-agent environments in which agents bid, bargain and cooperate.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(listing.list_command)
app.command()(training.train)
app.command()(experiments.evaluate)
app.command()(experiments.exploit)
app.command()(populations.tournament)
app.command()(populations.evolve)
app.command()(viewing.watch)
app.command()(viewing.play)
app.command()(checking.check)


def main(arguments: list[str] | None = None) -> None:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
            app(arguments, prog_name="hagglegym")
    except UsageError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
