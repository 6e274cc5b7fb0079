"""`wsnlab export`."""

from pathlib import Path
from typing import Annotated

import typer

from wsnlab.commands.options import AsJson, Out, finish


def export(
    model: Annotated[Path, typer.Argument(help="The model folder that detect wrote.")],
    name: Annotated[str, typer.Option(help="Of the file, and the start of its names.")] = "wsnlab",
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Write a CatBoost or tree model as one C99 file for a mote, and give its size."""
    from wsnlab import exporting

    result = exporting.export(model, name=name, out=out)
    summary = result.summary
    size = f"At most {summary['most_bytes']:,} bytes on a Cortex-M0"
    if summary["measured_bytes"] is not None:
        size = f"{summary['measured_bytes']:,} bytes on a Cortex-M0, by {exporting.COMPILER}"
    text = (
        f"{size}, of which {summary['table_bytes']:,} are tables. detect --max-bytes sets a limit."
        f"\n{summary['function']} is in {result.folder / summary['file']}"
    )
    finish(summary, text, as_json)
