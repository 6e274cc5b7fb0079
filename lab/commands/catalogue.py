"""`wsnlab list` and `wsnlab copy`."""

from pathlib import Path
from typing import Annotated

import typer

from wsnlab.commands.options import AsJson, finish

NAME_WIDTH = 22


def list_all(as_json: AsJson = False) -> None:
    """Show what can be named. That is scenarios, studies, attacks, methods, datasets and more."""
    from wsnlab.commands.shipped import catalogue

    kinds, lines = catalogue(), []
    for kind, entries in kinds.items():
        lines.append(f"\n{kind.capitalize()}")
        for name, text in entries.items():
            lines.append(f"  {name:{NAME_WIDTH}}" + text.replace("\n", "\n  " + " " * NAME_WIDTH))
    finish(kinds, "\n".join(lines).strip(), as_json)


def copy(
    name: Annotated[str, typer.Argument(metavar="NAME", help="See wsnlab list.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR")] = Path(),
) -> None:
    """Copy a shipped scenario, study or lesson, to edit. A lesson comes as a notebook too."""
    from wsnlab.commands import shipped

    typer.echo(shipped.copy(name, folder))
