"""Train and test a method as a plan says, with the whole search inside each fold."""

import time
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from wsnlab.detect.data.dataset import Dataset, two_classes
from wsnlab.detect.data.formats import ATTACK, NORMAL
from wsnlab.detect.data.leaks import other_labels
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.nodes import NodeScores, node_scores
from wsnlab.detect.evaluation.scores import Scores
from wsnlab.detect.evaluation.verdicts import Verdicts, class_order, mismatch, numbered, widened
from wsnlab.detect.model.history import made, offered, sources, with_history
from wsnlab.detect.model.methods import Method
from wsnlab.detect.model.training import Settings, Training, train
from wsnlab.detect.splitting.learned import Learned
from wsnlab.detect.splitting.plans import Plan


@dataclass(frozen=True)
class Evaluation:
    """Verdicts and scores are pooled over the folds."""

    method: Method  # as it was run
    plan: Plan  # with the features and labels that the method got
    settings: Settings
    trainings: tuple[Training, ...]  # one a fold
    verdicts: Verdicts
    scores: Scores
    head_scores: Scores | None  # among cluster heads
    node_scores: NodeScores | None
    predict_seconds: float
    notes: tuple[str, ...]


def fitted_to(plan: Plan, method: Method, whole: Dataset | None = None) -> Plan:
    """The same folds, with the history features and the labels that `method` takes.

    If the plan has left rows out, `whole` is the data that it was made from.
    """
    data, test = plan.data, plan.test
    if method.history:
        whole = data if whole is None else whole
        names = offered(whole, steady=method.normal_only)
        if not names or not set(names) <= set(made(data)):
            table = with_history(whole, names).table
            table = table if len(whole) == len(data) else table.loc[data.table.index]
            features = tuple(dict.fromkeys([*data.features, *names]))
            data = replace(data, table=table, features=features, history=names)
        if test is not plan.data and not set(names) <= set(made(test)):
            test = with_history(test, names)
    test = data if test is plan.data else test
    if method.normal_only:
        test = replace(test, normal=data.normal) if test.normal is None else test
        data, test = two_classes(data), two_classes(test)
    return replace(plan, data=data, test=data if plan.test is plan.data else test)


def without_labels(data: Dataset, rows: np.ndarray) -> Dataset:
    """`data`, without any feature that is a label in these rows."""
    names = [name for name in data.undeclared if name in data.features]
    if names:
        labels = data.known_labels[rows]
        is_normal = None if data.normal is None else labels == data.normal
        leaks = other_labels(data.table[names].iloc[rows], names, labels, is_normal)
        names = [name for name in made(data) if set(sources([name])) & set(leaks)]
        data = data.without(leaks | dict.fromkeys(names, "is worked out from a label"))
    if not data.features:
        raise DataError(f"Every feature of {data.name} is a label. `keep=` restores one.")
    return data


def train_on(
    data: Dataset, rows: np.ndarray, groups: np.ndarray, method: Method, settings: Settings
) -> Training:
    """Train without any column that is a label in these rows, and remember what they were."""
    data = without_labels(data, rows)
    training = train(data, rows, groups, method, settings)
    detector = replace(training.detector, learned=Learned.of(data, rows))
    return replace(training, detector=detector, excluded=data.excluded)


def evaluate(
    plan: Plan, method: Method, settings: Settings, trained: tuple[Training, ...] = ()
) -> Evaluation:
    """The scores of `method` on rows that its training never saw.

    `trained` reuses the trainings of an evaluation that had the same training rows.
    """
    plan = fitted_to(plan, method)
    data, test = plan.data, plan.test
    truth = test.known_labels
    learned, found = (class_order(labels, data.normal) for labels in (data.known_labels, truth))
    if method.normal_only:
        learned = [NORMAL, ATTACK]
    if problem := mismatch(learned, found):
        raise DataError(problem)
    classes = class_order(np.array([*learned, *found], object), data.normal)
    settings = replace(settings, fitness=plan.scheme)
    if plan.scheme == "paper":
        method = replace(method, classifier=method.classifier.having(method.paper_params))

    trainings, seconds, notes = [], 0.0, []
    probabilities = np.zeros((len(test), len(classes)))
    for k, (rows, held) in enumerate(plan.folds):
        part = f"Fold {k + 1}: " if len(plan.folds) > 1 else ""
        trainings.append(
            trained[k]
            if trained
            else train_on(data, rows, plan.groups, method, settings.within(part))
        )
        detector = trainings[-1].detector
        whole = test.with_places() if detector.takes_context else test.table[detector.features]
        table = whole.iloc[held]
        with threadpool_limits(settings.threads):
            start = time.perf_counter()
            answers = detector.probabilities(table, settings.threads)
            seconds += time.perf_counter() - start
        probabilities[held] = widened(answers, detector.classes, classes)
        notes += [part + note for note in detector.gaps(table)]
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
    notes += scores.notes
    if method.history and plan.scheme == "paper":
        notes.append("Test rows share their runs with training rows, which flatters history.")
    if not hasattr(trainings[0].detector.fitted.model, "predict_proba"):
        notes.append("The classifier gives no probabilities, so its AUCs and curves understate it.")
    heads = None if test.head is None else test.head[held]
    return Evaluation(
        method,
        plan,
        settings,
        tuple(trainings),
        verdicts,
        scores,
        head_scores=verdicts.scores_among(heads, groups),
        node_scores=node_scores(test.take(held), verdicts),
        predict_seconds=seconds,
        notes=tuple(notes),
    )
