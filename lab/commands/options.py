"""The options that several commands share, and how a command ends."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

Out = Annotated[
    Path | None, typer.Option(help="A new or empty folder. Default: a new one under outputs/.")
]
Seed = Annotated[int | None, typer.Option(min=0, help="Fixes every random choice.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use. Default: all.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key: network.nodes=400."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")]


def finish(summary: Mapping[str, Any], text: str, as_json: bool) -> None:
    """Print a command's result on standard output."""
    typer.echo(json.dumps(summary, indent=2, allow_nan=False) if as_json else text)
