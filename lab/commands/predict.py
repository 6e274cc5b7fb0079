"""`wsnlab predict` and `wsnlab score`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from wsnlab.commands.detect import scores_text
from wsnlab.commands.options import AsJson, Data, Model, finish, has_data, taking


@taking("label normal trusted jobs out")
def predict(model: Model, data: Data, as_json: AsJson = False, **options: Any) -> None:
    """Apply a saved model to every row. Rows that have labels are scored too."""
    from wsnlab.detection import prediction

    result = prediction.predict(model, data, **options)
    summary = result.summary
    counts = ", ".join(f"{count:,} {name}" for name, count in summary["predicted"].items())
    lines = [*summary["notes"], f"Predicted: {counts}"]
    if "macro_f1" in summary:
        lines.append(scores_text(summary))
    lines.append(f"Predictions: {result.folder / 'predictions.csv'}")
    finish(summary, "\n".join(lines), as_json)


@taking("label normal binary merge out")
def score(
    predictions: Annotated[
        Path,
        Argument(
            metavar="PREDICTIONS",
            help="A table with `predicted`, and perhaps `row` and `p_<class>`.",
        ),
    ],
    data: Data,
    partial: Annotated[bool, Option("--partial", help="Allow rows with no prediction.")] = False,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score the predictions of a detector that ran elsewhere.

    DATA has the true labels. It may be a truth.parquet that `wsnlab study --export` wrote.
    """
    has_data([predictions])
    from wsnlab.detection import scoring

    result = scoring.score(predictions, data, partial=partial, progress=True, **options)
    lines = [*result.summary["notes"], scores_text(result.summary)]
    finish(result.summary, "\n".join([*lines, f"Report: {result.folder / 'report.html'}"]), as_json)
