"""Train and test a method as a plan says, with the whole search inside each fold."""

import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from wsnlab.detect.errors import DataError
from wsnlab.detect.methods import Method
from wsnlab.detect.protocols import Plan
from wsnlab.detect.scores import Scores
from wsnlab.detect.training import Settings, Training, train
from wsnlab.detect.verdicts import Verdicts, class_order, mismatch, numbered, widened


@dataclass(frozen=True)
class Evaluation:
    """Verdicts and scores are pooled over the folds."""

    method: Method  # as it was run
    plan: Plan
    settings: Settings
    trainings: tuple[Training, ...]  # one a fold
    verdicts: Verdicts
    scores: Scores
    head_scores: Scores | None  # among cluster heads
    predict_seconds: float
    notes: tuple[str, ...]


def evaluate(plan: Plan, method: Method, settings: Settings) -> Evaluation:
    """The scores of `method` on rows that its training never saw."""
    data, test = plan.data, plan.test
    truth = test.known_labels
    learned, found = (class_order(labels, data.normal) for labels in (data.known_labels, truth))
    if problem := mismatch(learned, found):
        raise DataError(problem)
    classes = class_order(np.array([*learned, *found], object), data.normal)
    settings = replace(settings, fitness="printed" if method.as_printed else plan.protocol)
    if plan.protocol == "paper":
        method = replace(method, classifier=method.classifier.having(method.paper_params))

    trainings, seconds, notes = [], 0.0, []
    probabilities = np.zeros((len(test), len(classes)))
    for k, (rows, held) in enumerate(plan.folds):
        part = f"Fold {k + 1}: " if len(plan.folds) > 1 else ""
        trainings.append(train(data, rows, plan.groups, method, settings.within(part)))
        detector = trainings[-1].detector
        table = test.table[detector.features].iloc[held]
        with threadpool_limits(settings.threads):
            start = time.perf_counter()
            answers = detector.probabilities(table, settings.threads)
            seconds += time.perf_counter() - start
        probabilities[held] = widened(answers, detector.classes, classes)
        unseen = [c for c in class_order(truth[held], None) if c not in detector.classes]
        notes += [f"{part}{name} has no training row, so it cannot be found." for name in unseen]

    held = np.sort(np.concatenate([held for _, held in plan.folds]))
    verdicts = Verdicts(
        rows=test.table.index.to_numpy()[held],
        classes=tuple(classes),
        normal=data.normal,
        predicted=probabilities[held].argmax(axis=1),
        probabilities=probabilities[held],
        truth=numbered(truth[held], classes),
    )
    groups = plan.test_groups[held]
    scores = verdicts.scores(groups=groups)
    absent = [name for name, each in scores.classes.items() if not each.support]
    notes += [f"{name} has no test row, so it is left out of the means." for name in absent]
    heads = None if test.head is None else test.head[held]
    return Evaluation(
        method,
        plan,
        settings,
        tuple(trainings),
        verdicts,
        scores,
        head_scores=verdicts.scores(heads, groups) if heads is not None and heads.any() else None,
        predict_seconds=seconds,
        notes=tuple(notes),
    )
