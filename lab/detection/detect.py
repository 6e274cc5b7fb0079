"""`detect`: train and test a method on a dataset, and write the model, scores and report."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import Paths, listed
from wsnlab.detect.data.leaks import strong_features
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation import diagnostics
from wsnlab.detect.evaluation.folds import evaluate, fitted_to, train_on
from wsnlab.detect.limits import cores
from wsnlab.detect.model.methods import DEFAULT_METHOD, Method, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import taking_notes
from wsnlab.detect.splitting import plans
from wsnlab.detect.splitting.papers import setup_for
from wsnlab.detect.splitting.plans import Plan
from wsnlab.detection.findings import Findings
from wsnlab.output import output_folder, write_json
from wsnlab.output.progress import progress_bars
from wsnlab.report.detection import detection_page
from wsnlab.report.page import write_report
from wsnlab.report.result import Result
from wsnlab.tables import write_csv


def detect(
    data: Paths,
    *,
    method: str | Method | Any = DEFAULT_METHOD,
    test: Paths | None = None,
    protocol: str = "strict",
    folds: int = 1,
    effort: str = "normal",
    learning_curve: bool = False,
    front: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    out: str | Path | None = None,
    progress: bool = False,
    **reading: Any,
) -> Result:
    """Score a method on `data`, and write metrics.json, predictions.csv, model/ and report.html.

    `method` is a name, a `recipe(...)` or a scikit-learn estimator. Other keywords go to `read`:
    label, normal, binary, observable, drop, keep and merge. `front` also finds the best features
    at each price, or at each count of features, and writes front.csv.
    """
    method = recipe(method)
    if front:
        _check_front(method, protocol, folds)
    with output_folder(out, "detect") as output, progress_bars(progress) as report:
        settings = Settings(effort, seed, cores(jobs), progress=report)
        report("Reading", 0, 1)
        strict, paper = read_plans(data, test, method, protocol, folds, seed, reading)
        report("Reading", 1, 1)
        findings = investigate(paper or strict, method, settings)
        if paper:
            beside = evaluate(strict, method, settings.within("Strict: "))
            findings = replace(findings, strict=beside)
        if learning_curve:
            findings = replace(findings, curve=diagnostics.learning_curve(findings.evaluation))
        if front:
            findings = _with_front(findings, output.draft)
        summary = write_findings(findings, output.draft)
        write_report(detection_page(findings), output.draft, report)
    return Result(output.folder, summary)


def _check_front(method: Method, scheme: str, folds: int) -> None:
    if method.normal_only:
        raise DataError("`front=True` searches with attack rows, which normal-only never sees.")
    if folds > 1:
        raise DataError(
            "`front=True` chooses one set of features, and each fold would choose its own. "
            "Leave out `folds=`, and repeat with another `seed=` to see the spread."
        )
    if scheme.lower() == "paper":
        raise DataError("`front=True` needs the strict split. Leave out `protocol=`.")


def _with_front(findings: Findings, folder: Path) -> Findings:
    from wsnlab.detection.saving import front_and_saving  # it loads the simulator

    with taking_notes() as notes:
        front, saving = front_and_saving(findings.evaluation, folder)
    return replace(findings, front=front, saving=saving, front_notes=tuple(notes))


def read_plans(
    paths: Paths,
    test_paths: Paths | None,
    method: Method,
    scheme: str,
    folds: int,
    seed: int,
    reading: Mapping[str, Any],
) -> tuple[Plan, Plan | None]:
    """Read the data, and plan the strict scheme, and the paper's if that is asked for."""
    as_published = choose("protocol", scheme, {"strict": False, "paper": True})
    paths, test_paths = listed(paths), listed(test_paths)
    binary = reading.get("binary")
    reading = {**reading, "binary": bool(binary)}
    data = read(paths, **reading)
    if not method.normal_only and len(classes := pd.unique(data.known_labels)) < 2:
        raise DataError(
            f"{data.name}: column {data.label!r} is {classes[0]!r} in every row, and a detector "
            "needs two classes. Add rows of another, or name another column with --label."
        )
    setup = setup_for(method.paper, data.format)
    if as_published and setup.binary and binary is None:
        reading = {**reading, "binary": True}
        data = read(paths, **reading)
    test = read_test(test_paths, data) if test_paths else None
    strict = plans.strict(data, test, folds, seed)
    if not as_published:
        return strict, None
    if test_paths and setup.merges_files:
        data = read([*paths, *test_paths], **reading)
    paper = plans.paper(data, setup, folds, seed)
    if test_paths:
        used = "merged in first" if setup.merges_files else "not used"
        paper = replace(paper, description=f"{paper.description}; the test file is {used}")
    return strict, fitted_to(paper, method, whole=data)


def read_test(paths: Paths, data: Dataset) -> Dataset:
    """Test files, read as `data` was."""
    if data.dropped:
        with suppress(DataError):  # they need not have the columns that were dropped
            return read(paths, drop=data.dropped, **data.labelling)
    return read(paths, **data.labelling)


def investigate(plan: Plan, method: Method, settings: Settings) -> Findings:
    """Evaluate a method, and train the model to keep: with several folds, on all rows."""
    result = evaluate(plan, method, settings)
    final = result.trainings[0]
    if len(plan.folds) > 1:
        every, last = np.arange(len(plan.data)), result.settings.within("All rows: ")
        final = train_on(result.plan.data, every, plan.groups, result.method, last)
    # Judged on the first fold's training rows, so that no test label chooses a feature.
    offered = plan.data.without(result.trainings[0].excluded)
    strong = strong_features(offered, plan.folds[0][0], plan.groups)
    rest = offered.without({name: "is strong" for each in strong for name in each.accuracy})
    without = None
    if strong and rest.features and not plan.data.history:
        lesser = replace(plan, data=rest, test=rest if plan.test is plan.data else plan.test)
        without = evaluate(lesser, method, settings.within("Without strong features: ")).scores
    return Findings(
        strong=strong,
        without_strong=without,
        evaluation=result,
        final=final,
        training=diagnostics.training_scores(result),
        importance=diagnostics.importance(result),
    )


def write_findings(findings: Findings, folder: Path) -> dict[str, Any]:
    """Write the model, the predictions and metrics.json, and return what that file holds."""
    findings.final.detector.save(folder / "model")
    write_csv(findings.evaluation.verdicts.table(), folder / "predictions.csv")
    if findings.front:
        write_csv(findings.front.table(), folder / "front.csv")
    summary = findings.summary()
    write_json(folder / "metrics.json", summary)
    return summary
