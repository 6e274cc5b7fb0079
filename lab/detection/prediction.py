"""`predict`: apply a saved model to every row of a dataset."""

import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import Paths, without_folders
from wsnlab.detect.data.labels import Normal
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError, about
from wsnlab.detect.evaluation.verdicts import Verdicts, class_order, mismatch, numbered, widened
from wsnlab.detect.limits import cores
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.splitting.alignment import relabelled
from wsnlab.detect.splitting.groups import row_groups
from wsnlab.output import output_folder, versions, write_json
from wsnlab.report.result import Result
from wsnlab.tables import write_csv


def predict(
    model: str | Path | Detector,
    data: Paths,
    *,
    label: str | None = None,
    normal: Normal = None,
    trusted: Iterable[str] = (),
    jobs: int | None = None,
    out: str | Path | None = None,
) -> Result:
    """Write predictions.csv, and metrics.json, which has scores if the data has labels.

    Rows that the model learned from are predicted, but not scored. Labels are read as they
    were in training, unless `label` or `normal` says otherwise.
    `trusted` names the classes of your own that the model may contain.
    """
    with output_folder(out, "predict") as output:
        detector = model if isinstance(model, Detector) else Detector.load(model, trusted)
        dataset = _read_for(detector, data, label, normal)
        threads = None if jobs is None else cores(jobs)
        with threadpool_limits(threads), about(dataset.name):
            start = time.perf_counter()
            table = detector.table(dataset)
            probabilities = detector.probabilities(table, threads)
            seconds = time.perf_counter() - start
        verdicts, notes = _verdicts(detector, dataset, probabilities)
        inputs = without_folders(dataset.checksums)
        summary: dict[str, Any] = {"method": detector.method, "rows": len(dataset)}
        if verdicts.truth is not None:
            unseen = detector.learned.unseen(dataset)
            notes += filter(None, [unseen.note])
            if len(unseen.rows):
                scored, groups = np.zeros(len(dataset), bool), row_groups(dataset)
                scored[unseen.rows] = True
                scores = verdicts.scores(scored, groups)
                heads = None if dataset.head is None else dataset.head & scored
                among = verdicts.scores_among(heads, groups)
                summary |= asdict(scores) | {"among_heads": among and asdict(among)}
                notes += scores.notes
        counts = np.bincount(verdicts.predicted, minlength=len(verdicts.classes)).tolist()
        summary |= {
            "predicted": dict(zip(map(str, verdicts.classes), counts, strict=True)),
            "features": detector.chosen,
            "timings": {"predict_seconds": seconds},
            "notes": [*dataset.notes, *detector.gaps(table), *notes],
            "inputs": inputs,
            "versions": versions(detector.modules),
        }
        predictions = verdicts.table()
        write_csv(predictions, output.draft / "predictions.csv")
        write_json(output.draft / "metrics.json", summary)
    return Result(output.folder, summary, written={"predictions": predictions}, model=detector)


def _read_for(detector: Detector, paths: Paths, label: str | None, normal: Normal) -> Dataset:
    options = dict(detector.labelling)
    if label is not None:
        options["label"] = label
    if normal is not None:
        options |= {"normal": normal, "holds_normal": True}
    data = read(paths, labelled=False, drop=detector.dropped, **options)
    if label is not None and data.label is None:
        raise DataError(
            f"{data.name} has no {label!r}. Give --label one of: {', '.join(data.table)}."
        )
    return relabelled(data, detector.classes, detector.normal)


def _verdicts(
    detector: Detector, data: Dataset, probabilities: np.ndarray
) -> tuple[Verdicts, list[str]]:
    classes, truth, notes = list(detector.classes), None, []
    if data.labels is not None:
        found = class_order(data.labels, detector.normal)
        if problem := mismatch(classes, found):
            notes.append(f"The rows were not scored. {problem}")
        else:
            unseen = [name for name in found if name not in classes]
            notes += [f"The model never saw {name}, so it cannot find it." for name in unseen]
            classes += unseen
            truth = numbered(data.labels, classes)
    probabilities = widened(probabilities, detector.classes, classes)
    rows, predicted = data.table.index.to_numpy(), probabilities.argmax(axis=1)
    normal = data.normal if data.normal in detector.classes else detector.normal
    return Verdicts(rows, tuple(classes), normal, predicted, probabilities, truth), notes
