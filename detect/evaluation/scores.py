"""Scores. Every figure but the areas is read off the confusion matrix, so they cannot disagree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.errors import DataError

RESAMPLES = 1000
FEWEST_GROUPS = 5  # with fewer, a resampled interval is too narrow to be honest
MOST_GROUPS = 2000  # more are merged at random, which keeps them independent


@dataclass(frozen=True)
class ClassScores:
    """One class against the rest. A score that the rows do not define is None."""

    support: int
    precision: float | None
    recall: float | None  # the papers' sensitivity
    specificity: float | None
    f1: float | None
    auc: float | None
    average_precision: float | None


@dataclass(frozen=True)
class Scores:
    """Macro scores are means over the classes that the scored rows hold."""

    rows: int
    accuracy: float
    macro_f1: float
    macro_f1_interval: tuple[float, float] | None  # 95%, resampled by group
    macro_precision: float
    macro_recall: float
    macro_specificity: float | None
    macro_auc: float | None
    mean_class_accuracy: float  # the mean of the one-against-rest accuracies
    detection_rate: float | None  # attack rows called any attack
    false_alarm_rate: float | None  # normal rows called any attack
    classes: dict[str, ClassScores]
    confusion: list[list[int]]  # [true][predicted], in the order of `classes`

    @property
    def notes(self) -> list[str]:
        absent = [name for name, each in self.classes.items() if not each.support]
        return [f"{name} has no test row, so it is left out of the means." for name in absent]


def confusion(
    truth: np.ndarray, predicted: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """The confusion matrix of class numbers below `count`."""
    return np.bincount(truth * count + predicted, weights, count**2).reshape(count, count)


def accuracy(matrix: np.ndarray) -> float:
    return float(np.trace(matrix) / matrix.sum())


def macro_f1(matrix: np.ndarray) -> float:
    support, called = matrix.sum(axis=1), matrix.sum(axis=0)
    held = support > 0
    return float(np.mean(2 * np.diag(matrix)[held] / (support + called)[held]))


def macro_precision(matrix: np.ndarray) -> float:
    """A class that is never called counts as 0, or missing it would raise the mean."""
    held, called = matrix.sum(axis=1) > 0, matrix.sum(axis=0)
    return float(np.mean(np.diag(matrix)[held] / np.where(called > 0, called, 1)[held]))


METRICS = {"macro_f1": macro_f1, "accuracy": accuracy, "macro_precision": macro_precision}


def score(
    truth: np.ndarray,
    predicted: np.ndarray,
    classes: list[str],
    *,
    normal: str | None = None,
    probabilities: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> Scores:
    """Score class numbers that index `classes`. Rows of one group are resampled together."""
    if probabilities is not None and np.isnan(probabilities).any():
        raise DataError("The classifier gave probabilities that are not numbers. Use another.")
    matrix = confusion(truth, predicted, len(classes))
    hits, support, called = np.diag(matrix), matrix.sum(axis=1), matrix.sum(axis=0)
    others = len(truth) - support
    rejected = others - (called - hits)
    each = {}
    for k, name in enumerate(classes):
        auc = area = None
        if probabilities is not None and support[k] and others[k]:
            auc, area = _areas(probabilities[:, k], truth == k)
        each[name] = ClassScores(
            support=int(support[k]),
            precision=_ratio(hits[k], called[k]) if support[k] else None,
            recall=_ratio(hits[k], support[k]),
            specificity=_ratio(rejected[k], others[k]),
            f1=_ratio(2 * hits[k], support[k] + called[k]) if support[k] else None,
            auc=auc,
            average_precision=area,
        )
    held = [scores for scores in each.values() if scores.support]
    detection_rate = false_alarm_rate = None
    if normal in classes:
        k = classes.index(normal)
        detection_rate = _ratio(rejected[k], others[k])
        false_alarm_rate = _ratio(support[k] - hits[k], support[k])
    return Scores(
        rows=len(truth),
        accuracy=accuracy(matrix),
        macro_f1=macro_f1(matrix),
        macro_f1_interval=None if groups is None else _interval(truth, predicted, groups),
        macro_precision=macro_precision(matrix),
        macro_recall=float(np.mean([scores.recall or 0 for scores in held])),
        macro_specificity=_mean([scores.specificity for scores in held]),
        macro_auc=_mean([scores.auc for scores in held]),
        mean_class_accuracy=float(np.mean((hits + rejected)[support > 0]) / len(truth)),
        detection_rate=detection_rate,
        false_alarm_rate=false_alarm_rate,
        classes=each,
        confusion=matrix.tolist(),
    )


def _areas(belief: np.ndarray, is_class: np.ndarray) -> tuple[float, float]:
    """The area under the ROC curve, and the average precision."""
    # It is slow to load, and a CatBoost model needs it for nothing else.
    from sklearn.metrics import average_precision_score, roc_auc_score

    order = np.argsort(belief)  # once, and faster than each of them would
    belief, is_class = belief[order], is_class[order]
    return float(roc_auc_score(is_class, belief)), float(average_precision_score(is_class, belief))


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def _interval(
    truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray
) -> tuple[float, float] | None:
    rng = np.random.default_rng(0)
    groups = pd.factorize(groups)[0]
    groups = rng.permutation(groups.max() + 1)[groups] % MOST_GROUPS
    total, count = groups.max() + 1, max(truth.max(), predicted.max()) + 1
    if total < FEWEST_GROUPS:
        return None
    draws = rng.multinomial(total, np.full(total, 1 / total), RESAMPLES).astype(float)
    hits, support, called = (
        draws @ np.bincount(groups * count + of, weights, total * count).reshape(total, count)
        for of, weights in ((truth, truth == predicted), (truth, None), (predicted, None))
    )
    f1 = 2 * hits / np.where(support > 0, support + called, np.nan)
    # A class that a resample misses keeps its usual F1. To leave it out could raise the mean.
    f1 = f1[:, np.bincount(truth, minlength=count) > 0]
    values = np.where(np.isnan(f1), np.nanmean(f1, axis=0), f1).mean(axis=1)
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)
