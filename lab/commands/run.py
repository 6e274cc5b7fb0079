"""`wsnlab run`."""

from typing import Annotated

import typer

from wsnlab.commands.detect import Effort, MethodName, detection_text
from wsnlab.commands.inspect import Observable
from wsnlab.commands.options import AsJson, Jobs, Out, Overrides, Seed, finish
from wsnlab.commands.simulate import describe


def run(
    scenario: Annotated[
        str, typer.Argument(help="A shipped scenario's name, or a TOML file.")
    ] = "default",
    method: MethodName = "gswo-catboost",
    overrides: Overrides = None,
    observable: Observable = False,
    effort: Effort = "quick",
    seed: Seed = None,
    jobs: Jobs = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Simulate, detect the attacks, and write a report and a replay. Needs no download."""
    from wsnlab.sim import load_scenario

    loaded = load_scenario(scenario, overrides or ())  # refused before the heavy imports
    from wsnlab import running

    result = running.run(
        loaded,
        method=method,
        observable=observable,
        effort=effort,
        seed=seed,
        jobs=jobs,
        out=out,
        progress=True,
    )
    lines = [describe(result.summary["simulation"])]
    if "macro_f1" in result.summary:
        lines.append(detection_text(result.summary))
    lines.append(f"Report: {result.folder / 'report.html'}")
    lines.append(f"Replay: {result.folder / 'replay.html'}")
    finish(result.summary, "\n".join(lines), as_json)
