"""`detect`: train and test a method on a dataset, and write the model, scores and report."""

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count

from wsnlab.detect import diagnostics, protocols
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation import Evaluation, evaluate
from wsnlab.detect.methods import DEFAULT_METHOD, Method, recipe
from wsnlab.detect.papers import setup_for
from wsnlab.detect.training import Settings, train
from wsnlab.findings import Findings
from wsnlab.output import Result, output_folder, write_json
from wsnlab.progress import progress_bars
from wsnlab.report.detection import detection_page
from wsnlab.report.page import write_report
from wsnlab.tables import write_csv

Paths = str | Path | Iterable[str | Path]
LABELLING = ("label", "normal", "binary", "merge")  # the reader's options that shape the labels


def detect(
    data: Paths,
    *,
    method: str | Method | Any = DEFAULT_METHOD,
    test: Paths | None = None,
    protocol: str = "strict",
    folds: int = 1,
    effort: str = "normal",
    learning_curve: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **reading: Any,
) -> Result:
    """Score a method on `data`, and write metrics.json, predictions.csv, model/ and report.html.

    `method` is a name, a `recipe(...)` or a scikit-learn estimator. Other keywords go to `read`:
    label, normal, binary, observable, drop, keep and merge.
    """
    method = recipe(method)
    with output_folder(out, "detect") as output, progress_bars(progress) as report:
        settings = Settings(effort, seed, jobs or cpu_count(), progress=report)
        findings = investigate(data, test, method, protocol, folds, settings, reading)
        if learning_curve:
            findings = replace(findings, curve=diagnostics.learning_curve(findings.evaluation))
        summary = write_findings(findings, output.draft)
        write_report(detection_page(findings), output.draft, report)
    return Result(output.folder, summary)


def investigate(
    paths: Paths,
    test_paths: Paths | None,
    method: Method,
    protocol: str,
    folds: int,
    settings: Settings,
    reading: dict[str, Any],
) -> Findings:
    """Do all of `detect` that is not writing."""
    start = time.perf_counter()
    as_published = choose("protocol", protocol, {"strict": False, "paper": True})
    if folds < 1:
        raise DataError(f"--folds must be 1 or more, not {folds}.")
    settings.progress("Reading", 0, 1)
    data = read(paths, **reading)
    labelling = {key: reading[key] for key in LABELLING if key in reading}
    test = read(test_paths, **labelling) if test_paths else None
    plan = protocols.strict(data, test, folds, settings.seed)
    settings.progress("Reading", 1, 1)

    beside: Evaluation | None = None
    if as_published:
        setup = setup_for(method.paper, data.format)
        if test_paths and setup.merges_files:
            data = read([*_listed(paths), *_listed(test_paths)], **reading)
        strict_plan, plan = plan, protocols.paper(data, setup, folds, settings.seed)
        beside = evaluate(strict_plan, method, settings.within("Strict: "))
    result = evaluate(plan, method, settings)
    final = result.trainings[0]
    if folds > 1:
        every, last = np.arange(len(plan.data)), result.settings.within("All rows: ")
        final = train(plan.data, every, plan.groups, result.method, last)
    detector = replace(final.detector, labelling={**labelling, "label": data.label})
    return Findings(
        evaluation=result,
        strict=beside,
        final=replace(final, detector=detector),
        training=diagnostics.training_scores(result),
        importance=diagnostics.importance(result),
        seconds=time.perf_counter() - start,
    )


def write_findings(findings: Findings, folder: Path) -> dict[str, Any]:
    """Write the model, the predictions and metrics.json, and return what that file holds."""
    findings.final.detector.save(folder / "model")
    write_csv(findings.evaluation.verdicts.table(), folder / "predictions.csv")
    summary = findings.summary()
    write_json(folder / "metrics.json", summary)
    return summary


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)
