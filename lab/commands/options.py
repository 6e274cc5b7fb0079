"""The options that several commands share, and how a command ends.

What can be judged from an option alone is refused here, before any heavy library loads.
"""

import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, redirect_stdout
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from wsnlab.detect.data.files import datasets_folder, find
from wsnlab.detect.limits import checked
from wsnlab.detect.model.storage import read_manifest
from wsnlab.output.flags import with_flags

Command = Callable[..., None]
_DIVERSION = ExitStack()  # of standard output, from the start of a command until `finish`


def in_range(option: typer.CallbackParam, value: int | None) -> int | None:
    return None if value is None else checked(str(option.name), value)


def has_data(paths: list[Path] | None) -> list[Path] | None:
    if paths:
        find(paths)
    return paths


def is_folder(folder: Path | None) -> Path | None:
    return folder and datasets_folder(folder)


def is_model(folder: Path) -> Path:
    read_manifest(folder)
    return folder


def is_free(out: Path | None) -> Path | None:
    from wsnlab.output import check_folder

    check_folder(out)
    return out


Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A shipped name, or a TOML file.")]
Data = Annotated[
    list[Path],
    Argument(
        metavar="DATA",
        callback=has_data,
        help="Files, folders of files, or the output folder of simulate.",
    ),
]
Model = Annotated[
    Path, Argument(metavar="MODEL", callback=is_model, help="The model folder that detect wrote.")
]
MethodName = Annotated[
    str, Option(metavar="NAME", help="See wsnlab list. Or a Python file that sets `detector`.")
]
Effort = Annotated[
    Literal["quick", "normal", "full"],
    Option(help="full has the papers' populations and iterations."),
]
AnyEffort = Annotated[
    Literal["quick", "normal", "full", "literal"],
    Option(help="full has the papers' budgets. literal also has their fitness, models and rows."),
]
AsJson = Annotated[bool, Option("--json", help="Print the summary as JSON.")]


def _shared(kind: Any, help: str, *names: str, default: Any = None, **details: Any) -> Parameter:
    annotation = Annotated[kind, Option(*names, help=help, **details)]
    return Parameter("shared", Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


# Each has the name of the keyword that the functions in wsnlab.api take.
SHARED = {
    "test": _shared(
        list[Path] | None, "Test on this. Repeatable.", metavar="DATA", callback=has_data
    ),
    "folds": _shared(
        int, "Pool the predictions of this many.", default=1, metavar="K", callback=in_range
    ),
    "test_share": _shared(
        float | None, "The share to hold out. Default: 0.2, or the paper's.", metavar="SHARE"
    ),
    "rows": _shared(
        int | None, "Train on a random sample of so many rows.", metavar="N", callback=in_range
    ),
    "label": _shared(str | None, "The column with the classes.", metavar="COLUMN"),
    "normal": _shared(list[str] | None, "A class that is no attack. Repeatable.", metavar="CLASS"),
    "binary": _shared(bool, "Two classes: Normal and Attack.", "--binary", default=False),
    "observable": _shared(
        bool, "Only the features that others can see.", "--observable", default=False
    ),
    "drop": _shared(list[str] | None, "Leave a column out. Repeatable.", metavar="COLUMN"),
    "keep": _shared(
        list[str] | None, "Make an excluded column a feature. Repeatable.", metavar="COLUMN"
    ),
    "merge": _shared(
        bool, "Gather the labels of NSL-KDD and CICIDS2017 into 5 and 7 classes.", default=True
    ),
    "trusted": _shared(
        list[str] | None,
        "A class of your own that the model may contain.",
        "--trust",
        metavar="CLASS",
    ),
    "attackers": _shared(
        int | None, "How many attack. Default: as in the scenario.", metavar="N", min=1
    ),
    "attack": _shared(list[str] | None, "Try only this kind. Repeatable.", metavar="KIND"),
    "without": _shared(list[str] | None, "Do not try this. Repeatable.", metavar="KIND"),
    "optimiser": _shared(
        str,
        "See wsnlab list. Or a Python file that sets `optimiser`.",
        default="gswo",
        metavar="NAME",
    ),
    "budget": _shared(int | None, "Attacks to try in a search.", metavar="N", min=1),
    "overrides": _shared(
        list[str] | None, "Change a scenario key: network.nodes=400.", "--set", metavar="KEY=VALUE"
    ),
    "seed": _shared(
        int | None,
        "Fixes every random choice. Default: the scenario's or the study's, else 0.",
        metavar="N",
        callback=in_range,
    ),
    "jobs": _shared(int | None, "Cores to use. Default: all.", metavar="N", callback=in_range),
    "out": _shared(
        Path | None,
        "A new or empty folder. Default: a new one under outputs/.",
        metavar="DIR",
        callback=is_free,
    ),
}
READING = "label normal observable drop keep merge"


def taking(names: str) -> Callable[[Command], Command]:
    """Add these options of `SHARED` to a command. Its `**options` gets those that have a value."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        shared = {name: SHARED[name].replace(name=name) for name in names.split()}

        @wraps(command)
        def call(**given: Any) -> None:
            with _DIVERSION:
                if given.get("as_json"):
                    _divert_output()
                command(**{k: v for k, v in given.items() if v is not None or k not in shared})

        call.__signature__ = Signature([*own, *shared.values()])  # type: ignore[attr-defined]
        return call

    return decorate


def _divert_output() -> None:
    """Keep what a user's detector or plug-in prints out of the JSON: in Python, C or a worker."""
    kept = os.dup(1)
    _DIVERSION.callback(os.close, kept)
    _DIVERSION.callback(os.dup2, kept, 1)
    os.dup2(2, 1)
    _DIVERSION.enter_context(redirect_stdout(sys.stderr))


def columns(rows: Sequence[Sequence[object]]) -> list[str]:
    """Indented lines of text, with the cells aligned."""
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    cells = ([str(cell).ljust(n) for cell, n in zip(row, widths, strict=True)] for row in rows)
    return ["  ".join(["", *row]).rstrip() for row in cells]


def finish(summary: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result on standard output."""
    _DIVERSION.close()
    typer.echo(json.dumps(summary, indent=2, allow_nan=False) if as_json else with_flags(text))
