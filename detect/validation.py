"""The error of a candidate, estimated from the training rows alone."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone

from wsnlab.detect.fitting import Estimator, fit
from wsnlab.detect.sampling import Sample
from wsnlab.detect.scores import METRICS, confusion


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
            model = fit(clone(estimator), X, self.y[train.rows], train.weights, count)
            predicted = model.predict(self.X[np.ix_(test.rows, columns)])
            matrix += confusion(self.y[test.rows], predicted, count, test.weights)
        return 1 - METRICS[self.metric](matrix) if matrix.any() else 1.0
