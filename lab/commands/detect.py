"""`wsnlab detect` and `wsnlab predict`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from wsnlab.commands.inspect import Data, Drop, Keep, Label, Merge, Normal, Observable
from wsnlab.commands.options import AsJson, Jobs, Out, Seed, finish

MethodName = Annotated[str, typer.Option(metavar="NAME", help="See wsnlab list.")]
Effort = Annotated[
    Literal["quick", "normal", "full"],
    typer.Option(help="full has the papers' populations and iterations."),
]
Optimiser = Annotated[
    str | None, typer.Option(metavar="OPTIMISER", help="In place of the method's own, or none.")
]
Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="CLASS", help="A class of your own that the model may contain."),
]


def detect(
    data: Data,
    method: MethodName = "gswo-catboost",
    test: Annotated[
        list[Path] | None, typer.Option(metavar="DATA", help="Test on this. Repeatable.")
    ] = None,
    protocol: Annotated[
        Literal["strict", "paper"], typer.Option(help="paper also gives the strict figure.")
    ] = "strict",
    folds: Annotated[int, typer.Option(min=1, help="Pool the predictions of this many.")] = 1,
    label: Label = None,
    normal: Normal = None,
    binary: Annotated[
        bool | None,
        typer.Option(help="Two classes: Normal and Attack. Default: only if the paper had two."),
    ] = None,
    observable: Observable = False,
    drop: Drop = None,
    keep: Keep = None,
    merge: Merge = True,
    selector: Optimiser = None,
    tuner: Optimiser = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of the method's own.")
    ] = None,
    max_features: Annotated[int | None, typer.Option(min=1, help="Select no more.")] = None,
    budget: Annotated[int | None, typer.Option(min=1, help="Evaluations in each search.")] = None,
    printed_fitness: Annotated[
        bool, typer.Option("--printed-fitness", help="Price size as the method's paper does.")
    ] = False,
    history: Annotated[
        bool, typer.Option("--history", help="Add features from each node's earlier rounds.")
    ] = False,
    false_alarms: Annotated[
        float | None, typer.Option(help="For normal-only: the share of normal rows to flag.")
    ] = None,
    max_bytes: Annotated[
        int | None, typer.Option(help="Fit only models that export to at most this size.")
    ] = None,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also fit on growing shares of the rows.")
    ] = False,
    effort: Effort = "normal",
    seed: Seed = 0,
    jobs: Jobs = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Train and test a detector, and write its model and report."""
    from wsnlab.detect.methods import recipe

    chosen = recipe(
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
    from wsnlab import detection

    result = detection.detect(
        data,
        method=chosen,
        test=test,
        protocol=protocol,
        folds=folds,
        effort=effort,
        learning_curve=learning_curve,
        seed=seed or 0,
        jobs=jobs,
        out=out,
        progress=True,
        label=label,
        normal=normal,
        binary=binary,
        observable=observable,
        drop=drop or (),
        keep=keep or (),
        merge=merge,
    )
    text = f"{detection_text(result.summary)}\nReport: {result.folder / 'report.html'}"
    finish(result.summary, text, as_json)


def predict(
    model: Annotated[Path, typer.Argument(help="The model folder that detect wrote.")],
    data: Data,
    label: Label = None,
    normal: Normal = None,
    trust: Trust = None,
    jobs: Jobs = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Apply a saved model to every row, and score it if the rows have labels."""
    from wsnlab import prediction

    result = prediction.predict(
        model, data, label=label, normal=normal, trusted=trust or (), jobs=jobs, out=out
    )
    summary = result.summary
    counts = ", ".join(f"{count:,} {name}" for name, count in summary["predicted"].items())
    lines = [*summary["notes"], f"Predicted: {counts}"]
    if "macro_f1" in summary:
        lines.append(scores_text(summary))
    lines.append(f"Predictions: {result.folder / 'predictions.csv'}")
    finish(summary, "\n".join(lines), as_json)


def detection_text(summary: Mapping[str, Any]) -> str:
    lines = list(summary["notes"])
    for scored in filter(None, (summary, summary["strict"])):
        lines.append(f"Protocol: {scored['protocol']}. {scored['split']['description']}.")
        lines.append(f"  {scores_text(scored)}")
    lines.append(f"Features: {', '.join(summary['features'])}")
    return "\n".join(lines)


def scores_text(scores: Mapping[str, Any]) -> str:
    interval = scores["macro_f1_interval"]
    spread = " (95% interval {:.3f} to {:.3f})".format(*interval) if interval else ""
    return (
        f"Macro-F1 {scores['macro_f1']:.4f}{spread}, "
        f"accuracy {scores['accuracy']:.2%}, on {scores['rows']:,} rows"
    )
