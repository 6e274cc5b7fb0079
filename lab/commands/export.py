"""`wsnlab export`."""

from typing import Annotated, Any

from typer import Option

from wsnlab.commands.options import AsJson, Model, finish, taking


@taking("out")
def export(
    model: Model,
    name: Annotated[
        str, Option("--name", metavar="NAME", help="Of the file, and the start of its names.")
    ] = "wsnlab",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Write a CatBoost or tree model as C for a mote. It is one C99 file."""
    from wsnlab.detection import exporting

    result = exporting.export(model, name=name, **options)
    summary = result.summary
    size = f"At most {summary['most_bytes']:,} bytes on a Cortex-M0"
    if summary["measured_bytes"] is not None:
        size = f"{summary['measured_bytes']:,} bytes on a Cortex-M0, by {exporting.COMPILER}"
    text = (
        f"{size}, of which {summary['table_bytes']:,} are tables. detect --max-bytes sets a limit."
        f"\n{summary['function']} is in {result.folder / summary['file']}"
    )
    finish(summary, text, as_json)
