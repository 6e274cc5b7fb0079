"""`wsnlab detect`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from typer import Option

from wsnlab.commands.options import READING, AnyEffort, AsJson, Data, MethodName, finish, taking

OptimiserName = Annotated[
    str | None,
    Option(metavar="OPTIMISER", help="A name, a Python file that sets `optimiser`, or none."),
]


@taking(f"test folds test_share rows {READING} seed jobs out")
def detect(
    data: Data,
    method: MethodName = "gswo-catboost",
    protocol: Annotated[
        Literal["strict", "paper"], Option(help="paper also gives the strict figure.")
    ] = "strict",
    binary: Annotated[
        bool | None,
        Option(help="Two classes: Normal and Attack. Default: only if the paper had two."),
    ] = None,
    selector: OptimiserName = None,
    tuner: OptimiserName = None,
    classifier: Annotated[
        str | None, Option(metavar="NAME", help="In place of the method's own.")
    ] = None,
    max_features: Annotated[int | None, Option(metavar="N", min=1, help="Select no more.")] = None,
    budget: Annotated[int | None, Option(metavar="N", help="Evaluations in each search.")] = None,
    printed_fitness: Annotated[
        bool, Option("--printed-fitness", help="Price size as the method's paper does.")
    ] = False,
    history: Annotated[
        bool, Option("--history", help="Add features from each node's earlier rounds.")
    ] = False,
    false_alarms: Annotated[
        float | None,
        Option(metavar="SHARE", help="For normal-only: the share of normal rows to flag."),
    ] = None,
    max_bytes: Annotated[
        int | None, Option(metavar="N", help="Fit only models that export to at most this size.")
    ] = None,
    learning_curve: Annotated[
        bool, Option("--learning-curve", help="Also fit on growing shares of the rows.")
    ] = False,
    front: Annotated[
        bool, Option("--front", help="Also find the best features at each price, or count.")
    ] = False,
    effort: AnyEffort = "normal",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train and test a detector, and write its model and report."""
    from wsnlab.detection.own_method import method_from

    chosen = method_from(
        method,
        selector=selector,
        tuner=tuner,
        classifier=classifier,
        max_features=max_features,
        budget=budget,
        printed_fitness=printed_fitness,
        history=history,
        false_alarms=false_alarms,
        max_bytes=max_bytes,
    )
    from wsnlab import api

    result = api.detect(
        data,
        method=chosen,
        protocol=protocol,
        binary=binary,
        effort=effort,
        learning_curve=learning_curve,
        front=front,
        progress=True,
        **options,
    )
    text = f"{detection_text(result.summary)}\nReport: {result.folder / 'report.html'}"
    finish(result.summary, text, as_json)


def detection_text(summary: Mapping[str, Any]) -> str:
    lines = list(summary["notes"])
    for scored in filter(None, (summary, summary["strict"])):
        lines.append(f"Protocol: {scored['protocol']}. {scored['split']['description']}.")
        lines.append(f"  {scores_text(scored)}")
        if scored["by_node"]:
            lines.append(f"  {_nodes_text(scored['by_node'])}")
    lines.append(f"Features: {', '.join(summary['features'])}")
    if summary["front"]:
        lines += _front_lines(summary["front"])
    return "\n".join(lines)


def _nodes_text(scores: Mapping[str, Any]) -> str:
    found, accused = (scores[key] or 0 for key in ("attackers_found", "honest_accused"))
    rounds = scores["rounds_until_found"]
    delay = "" if rounds is None else f", after {rounds:.1f} rounds on average"
    return (
        f"Found {found:.1%} of {scores['attackers']:,} attackers{delay}, "
        f"and accused {accused:.1%} of {scores['honest']:,} honest nodes"
    )


def _front_lines(front: Mapping[str, Any]) -> list[str]:
    chosen, full, again = front["chosen"], front["points"][-1], front["simulated_again"]
    price = "" if chosen["price"] is None else f", at {chosen['share']:.0%} of the price,"
    lines = [
        f"Front: {len(chosen['features'])} of {len(full['features'])} features{price} give "
        f"macro-F1 {chosen['test_macro_f1']:.4f}, against {full['test_macro_f1']:.4f} with all"
    ]
    if again:
        before, after = again["full"], again["chosen"]
        parts = [] if again["macro_f1"] is None else [f"macro-F1 {again['macro_f1']:.4f}"]
        parts.append(
            f"watching takes {after['energy_share']:.1%} of the energy, "
            f"not {before['energy_share']:.1%}"
        )
        if before["half_death"] and after["half_death"]:
            parts.append(
                f"half of the honest nodes last {after['half_death']:.0f} rounds, "
                f"not {before['half_death']:.0f}"
            )
        lines.append(f"  Collecting only those: {'; '.join(parts)}")
    return lines


def scores_text(scores: Mapping[str, Any]) -> str:
    interval = scores["macro_f1_interval"]
    spread = " (95% interval {:.3f} to {:.3f})".format(*interval) if interval else ""
    return (
        f"Macro-F1 {scores['macro_f1']:.4f}{spread}, "
        f"accuracy {scores['accuracy']:.2%}, on {scores['rows']:,} rows"
    )
