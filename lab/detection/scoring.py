"""`score`: judge the predictions of a detector that ran elsewhere."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from wsnlab.detect.data.files import Paths, without_folders
from wsnlab.detect.data.reader import read
from wsnlab.detect.splitting.groups import row_groups
from wsnlab.detection.effective import doubts, effective_rows
from wsnlab.detection.predictions_file import read_predictions
from wsnlab.output import output_folder, versions, write_json
from wsnlab.output.progress import progress_bars
from wsnlab.report.detection import score_headlines, scores_section
from wsnlab.report.page import Page, Section, Table, write_report
from wsnlab.report.result import Result


def score(
    predictions: str | Path | pd.DataFrame,
    data: Paths,
    *,
    partial: bool = False,
    out: str | Path | None = None,
    progress: bool = False,
    **reading: Any,
) -> Result:
    """Score a table of predictions against the labels of `data`: metrics.json and report.html.

    It has `predicted`, and may have `row`, `label` and `p_<class>` for each class.
    `partial` lets it leave rows out. Other keywords go to `read`: label, normal, binary and merge.
    """
    with output_folder(out, "score") as output, progress_bars(progress) as report:
        dataset = read(data, **reading)
        given = read_predictions(predictions, dataset, partial)
        verdicts, at = given.verdicts, given.positions
        groups = row_groups(dataset)[at]
        scores = verdicts.scores(groups=groups)
        marked = effective_rows(dataset)
        named = dataset
        if marked is not None and reading.pop("binary", False):  # one attack could hide another
            named = read(data, **reading)
        unknown = doubts(named, at)
        heads, effective = (
            verdicts.scores_among(None if rows is None else rows[at], groups)
            for rows in (dataset.head, None if unknown else marked)
        )
        notes = [*dataset.notes, *given.notes, *given.doubts, *scores.notes, *unknown]
        inputs = without_folders(given.checksums | dataset.checksums)
        summary = asdict(scores) | {
            "among_heads": heads and asdict(heads),
            "effective": effective and asdict(effective),
            "data_rows": len(dataset),
            "notes": notes,
            "inputs": inputs,
            "versions": versions(),
        }
        write_json(output.draft / "metrics.json", summary)
        files = Table([(name, f"SHA-256 {digest}") for name, digest in inputs.items()])
        lines = {"Test rows": scores, "Among cluster heads": heads, "Effective rows": effective}
        page = Page(
            f"Scores of {next(iter(inputs))}",
            f"Predictions made elsewhere, for {scores.rows:,} of {len(dataset):,} labelled rows.",
            score_headlines(scores),
            [Section("What was scored", notes, [files]), scores_section(verdicts, scores, lines)],
        )
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, {"predictions": verdicts.table()})
