"""`wsnlab run`."""

from typing import Any

from wsnlab.commands.detect import detection_text
from wsnlab.commands.options import AsJson, Effort, MethodName, Scenario, finish, taking
from wsnlab.commands.simulate import describe


@taking("overrides observable seed jobs out")
def run(
    scenario: Scenario = "default",
    method: MethodName = "gswo-catboost",
    effort: Effort = "quick",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Simulate, detect, and write a report and a replay. Needs no download."""
    from wsnlab.sim import load_scenario

    loaded = load_scenario(scenario, options.pop("overrides", ()))
    from wsnlab.detection.own_method import method_from

    chosen = method_from(method)
    from wsnlab.detection import running

    result = running.run(loaded, method=chosen, effort=effort, progress=True, **options)
    lines = [describe(result.summary["simulation"])]
    if "macro_f1" in result.summary:
        lines.append(detection_text(result.summary))
    else:
        lines += result.summary.get("notes", [])
    lines.append(f"Report: {result.folder / 'report.html'}")
    lines.append(f"Replay: {result.folder / 'replay.html'}")
    finish(result.summary, "\n".join(lines), as_json)
