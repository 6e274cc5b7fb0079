"""The error of a candidate, estimated from the training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from wsnlab.detect.evaluation.scores import METRICS, confusion
from wsnlab.detect.model.fitting import Estimator, fit
from wsnlab.detect.model.parts import copied
from wsnlab.detect.search.sampling import Sample
from wsnlab.detect.splitting.dealing import deal, identical_rows


def sides(X: np.ndarray, y: np.ndarray, groups: Any, seed: int) -> np.ndarray:
    """The fold of each row, 0 or 1. Groups, or else identical rows, stay together.

    A class on one side only is never both learned and tested, so a search would drop the features
    that it needs. Such a class is dealt by its rows, whatever their groups.
    """
    if groups is None:
        return deal(y, identical_rows(X), (1, 1), seed)
    groups = np.unique(groups, return_inverse=True)[1]
    side = deal(y, groups, (1, 1), seed)
    one_sided = ~np.isin(y, np.intersect1d(y[side == 0], y[side == 1]))
    if not one_sided.any():
        return side
    return deal(y, np.where(one_sided, -1 - identical_rows(X), groups), (1, 1), seed)


@dataclass(frozen=True)
class Validation:
    """Two-fold cross-validation on fixed samples, so that every candidate meets the same rows."""

    X: np.ndarray
    y: np.ndarray  # class numbers
    side: np.ndarray  # the fold of each row: 0 or 1
    training: Sample
    held_out: Sample
    metric: str
    folds: int = 2  # with 1, only the first side is held out

    def error(self, estimator: Estimator, columns: np.ndarray) -> float:
        """One minus the metric, pooled over the folds, with rows weighted back."""
        count = int(self.y.max()) + 1
        matrix = np.zeros((count, count))
        for side in range(self.folds):
            train = self.training.where(self.side[self.training.rows] != side)
            test = self.held_out.where(self.side[self.held_out.rows] == side)
            if not len(train.rows) or not len(test.rows):
                continue
            X = self.X[np.ix_(train.rows, columns)]
            model = fit(copied(estimator), X, self.y[train.rows], train.weights, count)
            predicted = model.predict(self.X[np.ix_(test.rows, columns)])
            matrix += confusion(self.y[test.rows], predicted, count, test.weights)
        return 1 - METRICS[self.metric](matrix) if matrix.any() else 1.0
