"""`wsnlab reproduce`."""

from pathlib import Path
from typing import Annotated

import typer

from wsnlab.commands.detect import Effort
from wsnlab.commands.options import AsJson, Jobs, Out, Seed, finish


def reproduce(
    data: Annotated[Path, typer.Option(metavar="DIR", help="The folder of your public datasets.")],
    methods: Annotated[
        list[str] | None, typer.Argument(metavar="[METHOD]...", help="Default: all six.")
    ] = None,
    dataset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this dataset. Repeatable.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Repeats of each method.")] = 3,
    comparisons: Annotated[
        bool, typer.Option(help="Also run GSWO's ablation, and its rival selectors and tuners.")
    ] = True,
    effort: Effort = "normal",
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Set each paper's published figure beside ours, under its protocol and under strict."""
    from wsnlab import reproduction
    from wsnlab.report.reproduction import Line, tables

    result = reproduction.reproduce(
        data,
        methods or (),
        datasets=dataset or (),
        seeds=seeds,
        comparisons=comparisons,
        effort=effort,
        seed=seed or 0,
        jobs=jobs,
        out=out,
        progress=True,
    )
    text = []
    for key, table in tables([Line(**line) for line in result.summary["results"]]).items():
        text.append(" on ".join(key))
        text += [
            "  {:33}{:10}{:15}{:15}{:10}{:9}{}".format(*row) for row in (table.header, *table.rows)
        ]
    text += [*result.summary["notes"], f"Report: {result.folder / 'report.html'}"]
    finish(result.summary, "\n".join(text), as_json)
