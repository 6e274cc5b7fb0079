"""The command line. Each command imports its work when it runs, so that --help is quick."""

import atexit
import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from wsnlab.commands.catalogue import copy, list_all
from wsnlab.commands.detect import detect
from wsnlab.commands.evade import evade, harden
from wsnlab.commands.export import export
from wsnlab.commands.inspect import inspect
from wsnlab.commands.optimisers import optimisers
from wsnlab.commands.play import play
from wsnlab.commands.predict import predict, score
from wsnlab.commands.reproduce import reproduce
from wsnlab.commands.run import run
from wsnlab.commands.simulate import simulate
from wsnlab.commands.study import study
from wsnlab.commands.unknown import unknown
from wsnlab.output.flags import with_flags

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (run, simulate, inspect, detect, predict, score, reproduce, study, unknown, export):
    app.command()(command)
for command in (evade, harden, optimisers):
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
    _start_and_end_quickly()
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
    except Exception as error:
        if (message := _refusal(error)) is None:
            raise
        typer.echo(f"Error: {with_flags(message)}", err=True)
        sys.exit(BAD_INPUT)
    finally:
        signal.signal(signal.SIGTERM, before)


def _start_and_end_quickly() -> None:
    """Together these save about a quarter of a short command's cost."""
    gc.set_threshold(10_000)  # imports make many objects, and no garbage
    atexit.register(gc.freeze)  # nor need those be freed one by one at the end
    # Unless told, each of NumPy's threads spins for 2**28 cycles before it first sleeps.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # it would search every package


def _refusal(error: Exception) -> str | None:
    """What to tell the user, or None if the fault is ours and needs its traceback."""
    # Each package has its own error class; a ValueError from a library is our fault.
    if isinstance(error, ValueError):
        return str(error) if type(error).__module__.startswith("wsnlab.") else None
    if isinstance(error, OSError):
        named = f"{error.filename}: {error.strerror}. Mend that, or give another path."
        return named if error.filename else str(error)
    from concurrent.futures import BrokenExecutor

    if isinstance(error, MemoryError | BrokenExecutor):
        return "Memory ran out, or a worker was killed. Use fewer rows, nodes or --jobs."
    return None
