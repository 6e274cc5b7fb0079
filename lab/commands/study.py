"""`wsnlab study` and `wsnlab score`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wsnlab.commands.detect import scores_text
from wsnlab.commands.inspect import Data, Label, Merge, Normal
from wsnlab.commands.options import AsJson, Jobs, Out, Overrides, Seed, finish


def study(
    name: Annotated[
        str, typer.Argument(metavar="STUDY", help="A shipped study's name, or a TOML file.")
    ],
    effort: Annotated[
        Literal["quick", "normal", "full"] | None,
        typer.Option(help="Default: the study's own. quick also applies its [quick] table."),
    ] = None,
    repeats: Annotated[int | None, typer.Option(min=1, help="In place of the study's.")] = None,
    data: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder of your public datasets.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    export: Annotated[
        bool, typer.Option("--export", help="Write the splits as CSV, and train nothing.")
    ] = False,
    overrides: Overrides = None,
    seed: Seed = None,
    jobs: Jobs = None,
    out: Annotated[
        Path | None,
        typer.Option(help="A new folder, or this study's own, to resume. Default: under outputs/."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare detectors across scenarios and datasets. Run it again to resume."""
    from wsnlab.study import running

    try:
        result = running.study(
            name,
            effort=effort,
            seed=seed,
            repeats=repeats,
            overrides=overrides or (),
            data=data,
            scheduler=scheduler,
            export=export,
            jobs=jobs,
            out=out,
            progress=True,
        )
    except KeyboardInterrupt:
        typer.echo("Stopped." + " Finished jobs are kept." * (not export), err=True)
        raise typer.Exit(130) from None
    summary = result.summary
    if export:
        lines = [*summary["notes"], f"{len(summary['splits'])} splits are in {result.folder}"]
    else:
        lines = [*_leaderboards(summary), f"Report: {result.folder / 'report.html'}"]
    finish(summary, "\n".join(lines), as_json)
    if failures := summary.get("failures"):
        for failure in failures:
            typer.echo(f"Failed: {failure['job']}: {failure['error']}", err=True)
        count = f"{len(failures)} of {summary['jobs']} jobs failed"
        typer.echo(f"{count}. The same command tries them again.", err=True)
        raise typer.Exit(1)


def score(
    predictions: Annotated[
        Path, typer.Argument(help="A table with `predicted`, and perhaps `row` and `p_<class>`.")
    ],
    data: Data,
    label: Label = None,
    normal: Normal = None,
    binary: Annotated[
        bool, typer.Option("--binary", help="Two classes: Normal and Attack.")
    ] = False,
    merge: Merge = True,
    partial: Annotated[
        bool, typer.Option("--partial", help="Allow rows that have no prediction.")
    ] = False,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Score the predictions of a detector that ran elsewhere."""
    from wsnlab import scoring

    reading: dict[str, Any] = {"label": label, "normal": normal, "binary": binary, "merge": merge}
    result = scoring.score(predictions, data, partial=partial, out=out, progress=True, **reading)
    lines = [*result.summary["notes"], scores_text(result.summary)]
    finish(result.summary, "\n".join([*lines, f"Report: {result.folder / 'report.html'}"]), as_json)


def _leaderboards(summary: Mapping[str, Any]) -> list[str]:
    lines = list(summary["notes"])
    for name, board in summary["leaderboard"].items():
        lines.append(f"{name}, as a mean over cells:" if board else f"No cell has {name} in full.")
        for row in board:
            spread = "" if row["low"] is None else "  (95% interval {low:.3f} to {high:.3f})"
            lines.append(f"  {row['method']:28}{row['mean']:.4f}{spread.format(**row)}")
    return lines
