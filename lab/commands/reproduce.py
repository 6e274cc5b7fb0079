"""`wsnlab reproduce`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wsnlab.commands.options import AnyEffort, AsJson, columns, finish, in_range, is_folder, taking


@taking("rows seed jobs out")
def reproduce(
    data: Annotated[
        Path, Option(metavar="DIR", callback=is_folder, help="The folder of your public datasets.")
    ],
    methods: Annotated[
        list[str] | None, Argument(metavar="METHOD", help="Default: all six.")
    ] = None,
    dataset: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this dataset. Repeatable.")
    ] = None,
    seeds: Annotated[
        int, Option(metavar="N", callback=in_range, help="Repeats of each method.")
    ] = 3,
    comparisons: Annotated[bool, Option(help="Also run each paper's comparison tables.")] = True,
    effort: AnyEffort = "normal",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Set each paper's figure beside ours. Ours is given under its protocol and under strict."""
    from wsnlab import api
    from wsnlab.report.reproduction import Line, tables

    result = api.reproduce(
        data,
        methods or (),
        datasets=dataset or (),
        seeds=seeds,
        comparisons=comparisons,
        effort=effort,
        progress=True,
        **options,
    )
    text = []
    for key, table in tables([Line(**line) for line in result.summary["results"]]).items():
        text.append(" on ".join(key))
        text += columns([table.header, *table.rows])
    text += [*result.summary["notes"], f"Report: {result.folder / 'report.html'}"]
    finish(result.summary, "\n".join(text), as_json)
