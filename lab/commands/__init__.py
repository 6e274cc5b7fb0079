"""The command line. Each command imports its work when it runs, so that --help is quick."""

import atexit
import gc
import io
import signal
import sys
from concurrent.futures import BrokenExecutor
from typing import Annotated, NoReturn

import typer

from wsnlab.commands.catalogue import copy, list_all
from wsnlab.commands.detect import detect
from wsnlab.commands.export import export
from wsnlab.commands.inspect import inspect
from wsnlab.commands.play import play
from wsnlab.commands.predict import predict, score
from wsnlab.commands.reproduce import reproduce
from wsnlab.commands.run import run
from wsnlab.commands.simulate import simulate
from wsnlab.commands.study import study
from wsnlab.commands.unknown import unknown

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, simulate, inspect, detect, predict, score, reproduce, study, unknown, export):
    app.command()(command)
for name, command in (("play", play), ("copy", copy), ("list", list_all)):
    app.command(name)(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"wsnlab {version('wsnlab')}")
        raise typer.Exit


@app.callback()
def _wsnlab(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Simulate attacks on wireless sensor networks, and detect them."""


def main() -> None:
    """Run a command. Bad input ends with one message and exit status 2."""
    atexit.register(gc.freeze)  # Python would spend up to 0.3 s on freeing what libraries hold
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every letter
        sys.stdout.reconfigure(errors="backslashreplace")
    # A job that a scheduler ends leaves as little behind as one that Ctrl-C ends.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            typer.echo("Stopped.", err=True)
        raise
    except (MemoryError, BrokenExecutor):
        _refuse("Memory ran out, or a worker was killed. Use fewer rows, nodes or --jobs.")
    except OSError as error:
        named = f"{error.filename}: {error.strerror}. Mend that, or give another path."
        _refuse(named if error.filename else str(error))
    except ValueError as error:
        # Each package has its own error class; a ValueError from a library is our fault.
        if not type(error).__module__.startswith("wsnlab."):
            raise
        _refuse(str(error))
    finally:
        signal.signal(signal.SIGTERM, before)


def _refuse(message: str) -> NoReturn:
    typer.echo(f"Error: {message}", err=True)
    sys.exit(BAD_INPUT)
