"""`wsnlab study`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from wsnlab.commands.options import AsJson, finish, is_folder, taking
from wsnlab.output.flags import with_flags


@taking("overrides seed jobs")
def study(
    name: Annotated[str, Argument(metavar="STUDY", help="A shipped name, or a TOML file.")],
    methods: Annotated[
        list[str] | None,
        Option(
            "--method",
            metavar="NAME|FILE.py|SPLITS",
            help="Add a method, your detector's file, or exported splits that hold your "
            "predictions. Repeatable.",
        ),
    ] = None,
    effort: Annotated[
        Literal["quick", "normal", "full"] | None,
        Option(help="Default: the study's own. quick also applies its [quick] table."),
    ] = None,
    repeats: Annotated[
        int | None, Option(metavar="N", min=1, help="In place of the study's.")
    ] = None,
    data: Annotated[
        Path | None,
        Option(metavar="DIR", callback=is_folder, help="The folder of your public datasets."),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    export: Annotated[
        bool, Option("--export", help="Write the splits as CSV, and train nothing.")
    ] = False,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A new folder, or this study's own, to resume. Default: under outputs/.",
        ),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Compare detectors, or networks, across scenarios and datasets. Run it again to resume."""
    from wsnlab.study import running

    try:
        result = running.study(
            name,
            methods=methods or (),
            effort=effort,
            repeats=repeats,
            data=data,
            scheduler=scheduler,
            export=export,
            out=out,
            progress=True,
            **options,
        )
    except KeyboardInterrupt:
        if not export:
            typer.echo("Finished jobs are kept.", err=True)
        raise
    summary = result.summary
    if export:
        lines = [*summary["notes"], f"{len(summary['splits'])} splits are in {result.folder}"]
    else:
        lines = [*_leaderboards(summary), f"Report: {result.folder / 'report.html'}"]
    finish(summary, "\n".join(lines), as_json)
    if failures := summary.get("failures"):
        first = {failure["error"]: failure["job"] for failure in reversed(failures)}
        for error, jobs in Counter(failure["error"] for failure in failures).items():
            others = f", and {jobs - 1:,} more" * (jobs > 1)
            typer.echo(f"Failed: {first[error]}{others}: {with_flags(error)}", err=True)
        count = f"{len(failures)} of {summary['jobs']} jobs failed"
        typer.echo(f"{count}. The same command tries them again.", err=True)
        raise typer.Exit(1)


def _leaderboards(summary: Mapping[str, Any]) -> list[str]:
    lines = list(summary["notes"])
    for name, board in summary["leaderboard"].items():
        lines.append(f"{name}, as a mean over cells:" if board else f"No cell has {name} in full.")
        for row in board:
            spread = "" if row["low"] is None else "  (95% interval {low:.3f} to {high:.3f})"
            lines.append(f"  {row['method']:28}{row['mean']:.4f}{spread.format(**row)}")
    if networks := summary.get("networks"):
        from wsnlab.report.networks import shown_mean

        first = [row for row in networks if row["score"] == networks[0]["score"]]
        for setting in dict.fromkeys(row["setting"] for row in first):
            lines.append(f"{networks[0]['score']}{f' in {setting}' * (setting != 'all')}:")
            rows = (row for row in first if row["setting"] == setting)
            lines += [f"  {row['network']:28}{shown_mean(row)}" for row in rows]
    if defences := summary.get("defences"):
        lines.append("Harm that is left, as a mean over cells:")
        lines += [f"  {name:28}{harm:.4f}" for name, harm in defences.items()]
    return lines
