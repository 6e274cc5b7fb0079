"""The command line. Each command imports its work when it runs, so that --help is quick."""

import sys

import typer

from wsnlab.commands.catalogue import copy, list_all
from wsnlab.commands.detect import detect, predict
from wsnlab.commands.export import export
from wsnlab.commands.inspect import inspect
from wsnlab.commands.play import play
from wsnlab.commands.reproduce import reproduce
from wsnlab.commands.run import run
from wsnlab.commands.simulate import simulate
from wsnlab.commands.study import score, study
from wsnlab.commands.unknown import unknown

app = typer.Typer(
    help="Simulate attacks on wireless sensor networks, and detect them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, simulate, inspect, detect, predict, score, reproduce, study, play, copy):
    app.command()(command)
app.command()(unknown)
app.command()(export)
app.command("list")(list_all)


def main() -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    try:
        app()
    except (ValueError, OSError) as error:
        # Each package has its own error class; a ValueError from a library is our fault.
        if not (isinstance(error, OSError) or type(error).__module__.startswith("wsnlab.")):
            raise
        typer.echo(f"Error: {error}", err=True)
        sys.exit(2)
