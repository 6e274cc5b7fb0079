"""`detect`: train and test a method on a dataset, and write the model, scores and report."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wsnlab.detect.data.files import Paths
from wsnlab.detect.data.leaks import strong_features
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation import diagnostics
from wsnlab.detect.evaluation.folds import evaluate, train_on
from wsnlab.detect.limits import cores
from wsnlab.detect.model.methods import DEFAULT_METHOD, Method
from wsnlab.detect.model.training import Settings
from wsnlab.detect.notes import taking_notes
from wsnlab.detect.splitting.plans import Plan, some_of
from wsnlab.detection.findings import Findings
from wsnlab.detection.own_method import PARTS, method_from
from wsnlab.detection.planning import read_plans
from wsnlab.output import output_folder, write_json
from wsnlab.output.progress import announce, progress_bars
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
    test_share: float | None = None,
    rows: int | None = None,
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

    `method` is a name, a Python file, a `recipe(...)` or a scikit-learn estimator. The keywords of
    `recipe`, such as `selector`, change it. Other keywords go to `read`:
    label, normal, binary, observable, drop, keep and merge. `front` also finds the best features
    at each price, or at each count of features, and writes front.csv. `test_share` is the share
    of the data to hold out, and `rows` the most rows to train on.
    """
    method = method_from(method, **{key: reading.pop(key) for key in PARTS if key in reading})
    if front:
        _check_front(method, protocol, folds, effort)
    with output_folder(out, "detect") as output, progress_bars(progress) as report:
        settings = Settings(effort, seed, cores(jobs), progress=report)
        settings = replace(settings, announce=announce if progress else None)
        report("Reading", 0, 1)
        strict, paper = read_plans(
            data, test, method, protocol, folds, seed, reading, test_share, rows
        )
        report("Reading", 1, 1)
        findings = investigate(paper or strict, method, settings, rows)
        if paper:
            beside = evaluate(strict, method, settings.within("Strict: "))
            findings = replace(findings, strict=beside)
        if learning_curve:
            findings = replace(findings, curve=diagnostics.learning_curve(findings.evaluation))
        if front:
            findings = _with_front(findings, output.draft)
        (summary, tables), page = write_findings(findings, output.draft), detection_page(findings)
        write_report(page, output.draft, report)
    return Result(output.folder, summary, page, tables, findings.final.detector)


def _check_front(method: Method, scheme: str, folds: int, effort: str) -> None:
    if effort.lower() == "literal":
        raise DataError("`front=True` is no paper's search. Give another `effort=`.")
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


def investigate(
    plan: Plan, method: Method, settings: Settings, rows: int | None = None
) -> Findings:
    """Evaluate a method, and train the model to keep: with several folds, on all rows."""
    result = evaluate(plan, method, settings)
    final = result.trainings[0]
    if len(plan.folds) > 1:
        every = some_of(np.arange(len(plan.data)), plan.data, rows, settings.seed)
        last = result.settings.within("All rows: ")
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


def write_findings(findings: Findings, folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Write the model, the predictions and metrics.json, and return that and the tables."""
    findings.final.detector.save(folder / "model")
    tables = {"predictions": findings.evaluation.verdicts.table()}
    tables |= {"front": findings.front.table()} if findings.front else {}
    for name, table in tables.items():
        write_csv(table, folder / f"{name}.csv")
    summary = findings.summary()
    write_json(folder / "metrics.json", summary)
    return summary, tables | findings.tables()
