"""What helps to read a score: training scores, feature importance and a learning curve."""

from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import Evaluation
from wsnlab.detect.evaluation.scores import accuracy, confusion, macro_f1
from wsnlab.detect.evaluation.verdicts import numbered
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import encode
from wsnlab.detect.model.training import train
from wsnlab.detect.search.sampling import by_rarity, uniform

SCORED_ROWS = 40_000
SHUFFLED_ROWS = 5000
CURVE_SHARES = (1 / 81, 1 / 27, 1 / 9, 1 / 3)


@dataclass(frozen=True)
class Estimate:
    """Scores on a sample drawn by class rarity and weighted back, or on all of a few rows."""

    accuracy: float
    macro_f1: float


@dataclass(frozen=True)
class CurvePoint:
    rows: int
    training: Estimate
    test: Estimate


class _Rows:
    """A weighted sample of some rows, encoded for one detector."""

    def __init__(
        self, result: Evaluation, detector: Detector, data: Dataset, rows: np.ndarray, size: int
    ) -> None:
        classes = result.verdicts.classes
        truth = numbered(data.known_labels[rows], classes)
        # A context means little in a sample.
        sample = by_rarity(truth, result.settings.seed).draw(
            len(rows) if detector.takes_context else size
        )
        self.X = encode(data.table, detector.columns, rows[sample.rows])
        self._truth, self._weights = truth[sample.rows], sample.weights
        self._fitted, self._threads = detector.fitted, result.settings.threads
        if detector.takes_context:
            self._fitted = detector.fitted_for(data.with_places().iloc[rows[sample.rows]])
        self._numbers, self._count = numbered(detector.classes, classes), len(classes)

    def estimate(self) -> Estimate:
        with threadpool_limits(self._threads):
            predicted = self._numbers[self._fitted.predict(self.X, self._threads)]
        matrix = confusion(self._truth, predicted, self._count, self._weights)
        return Estimate(accuracy(matrix), macro_f1(matrix))


def training_scores(result: Evaluation) -> Estimate:
    """The first fold's detector on its own training rows."""
    detector, rows = result.trainings[0].detector, result.plan.folds[0][0]
    return _Rows(result, detector, result.plan.data, rows, SCORED_ROWS).estimate()


def importance(result: Evaluation) -> dict[str, float]:
    """The fall in test macro-F1 when a feature is shuffled: the mean over folds, largest first."""
    rng = np.random.default_rng(result.settings.seed)
    falls: dict[str, float] = {}
    for training, (_, held) in zip(result.trainings, result.plan.folds, strict=True):
        rows = _Rows(result, training.detector, result.plan.test, held, SHUFFLED_ROWS)
        whole = rows.estimate().macro_f1
        for k, name in enumerate(training.detector.features):
            column = rows.X[:, k].copy()
            rows.X[:, k] = rng.permutation(column)
            fall = whole - rows.estimate().macro_f1
            falls[name] = falls.get(name, 0) + fall / len(result.trainings)
            rows.X[:, k] = column
    return dict(sorted(falls.items(), key=lambda pair: -pair[1]))


def learning_curve(result: Evaluation) -> list[CurvePoint]:
    """The first fold's features and parameters, fitted again on growing shares of its rows."""
    plan, first, (rows, held) = result.plan, result.trainings[0], result.plan.folds[0]
    if first.detector.takes_context:
        raise DataError("A learning curve samples rows, which would break a classifier's context.")
    method = result.method.fixed(first.params)
    data = replace(plan.data, features=tuple(first.detector.features))
    sampler = uniform(
        numbered(data.known_labels[rows], first.detector.classes), result.settings.seed
    )
    fits = []
    for k, share in enumerate(CURVE_SHARES):
        result.settings.progress("Learning curve", k, len(CURVE_SHARES))
        part = rows[sampler.draw(int(share * len(rows))).rows]
        fits.append((train(data, part, plan.groups, method, result.settings.quiet()), part))
    result.settings.progress("Learning curve", len(CURVE_SHARES), len(CURVE_SHARES))
    return [
        CurvePoint(
            len(part),
            _Rows(result, fit.detector, data, part, SCORED_ROWS).estimate(),
            _Rows(result, fit.detector, plan.test, held, SCORED_ROWS).estimate(),
        )
        for fit, part in [*fits, (first, rows)]
    ]
