"""`wsnlab unknown`."""

from pathlib import Path
from typing import Annotated

import typer

from wsnlab.commands.detect import Effort
from wsnlab.commands.inspect import Data, Drop, Keep, Label, Merge, Normal, Observable
from wsnlab.commands.options import AsJson, Jobs, Out, Seed, finish


def unknown(
    data: Data,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Trained without each attack in turn; or none.")
    ] = "catboost",
    false_alarms: Annotated[
        float, typer.Option(help="The share of normal rows that normal-only may flag.")
    ] = 0.01,
    test: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Test on this. Repeatable.")
    ] = None,
    folds: Annotated[int, typer.Option(min=1, help="Pool the predictions of this many.")] = 1,
    label: Label = None,
    normal: Normal = None,
    observable: Observable = False,
    drop: Drop = None,
    keep: Keep = None,
    merge: Merge = True,
    effort: Effort = "quick",
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well attacks are caught by detectors that never saw them."""
    from wsnlab import unknown as study
    from wsnlab.report.style import percent

    result = study.unknown(
        data,
        method=None if method.lower() == "none" else method,
        false_alarms=false_alarms,
        test=test,
        folds=folds,
        effort=effort,
        seed=seed or 0,
        jobs=jobs,
        out=out,
        progress=True,
        label=label,
        normal=normal,
        observable=observable,
        drop=drop or (),
        keep=keep or (),
        merge=merge,
    )
    lines = [*result.summary["notes"], f"{'':<40}{'caught':>10}{'false alarms':>14}"]
    for catch in result.summary["detectors"]:
        name = catch["detector"] + (f", without {catch['left_out']}" if catch["left_out"] else "")
        caught, wrong = (
            percent(catch["scores"][k]) for k in ("detection_rate", "false_alarm_rate")
        )
        lines.append(f"{name:<40}{caught:>10}{wrong:>14}")
    finish(result.summary, "\n".join([*lines, f"Report: {result.folder / 'report.html'}"]), as_json)
