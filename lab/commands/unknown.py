"""`wsnlab unknown`."""

from typing import Annotated, Any

from typer import Option

from wsnlab.commands.options import READING, AsJson, Data, Effort, finish, taking


@taking(f"test folds {READING} seed jobs out")
def unknown(
    data: Data,
    method: Annotated[
        str, Option(metavar="NAME", help="Trained without each attack in turn; or none.")
    ] = "catboost",
    false_alarms: Annotated[
        float, Option(metavar="SHARE", help="The share of normal rows that normal-only may flag.")
    ] = 0.01,
    effort: Effort = "quick",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Test detectors on attacks that they never saw."""
    from wsnlab.detection.own_method import method_from

    chosen = None if method.lower() == "none" else method_from(method)
    from wsnlab import api
    from wsnlab.report.style import percent

    result = api.unknown(
        data, method=chosen, false_alarms=false_alarms, effort=effort, progress=True, **options
    )
    lines = [*result.summary["notes"], f"{'':<40}{'caught':>10}{'false alarms':>14}"]
    for catch in result.summary["detectors"]:
        name = catch["detector"] + (f", without {catch['left_out']}" if catch["left_out"] else "")
        caught, wrong = (
            percent(catch["scores"][k]) for k in ("detection_rate", "false_alarm_rate")
        )
        lines.append(f"{name:<40}{caught:>10}{wrong:>14}")
    finish(result.summary, "\n".join([*lines, f"Report: {result.folder / 'report.html'}"]), as_json)
