"""What a search minimises, and how sure the difference between two candidates is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from wsnlab.detect.evaluation.scores import METRICS
from wsnlab.detect.model.fitting import Estimator
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.validation import Validation


@dataclass(frozen=True)
class Model:
    """What a candidate stands for."""

    estimator: Estimator
    columns: Sequence[int]
    size: float


@dataclass(frozen=True)
class Cost:
    """(1 - size_weight) x (1 - metric) + size_weight x size."""

    confusion: np.ndarray  # a matrix for each block of held-out rows
    size: float
    metric: str
    size_weight: float

    @property
    def value(self) -> float:
        return self._of(self.confusion.sum(axis=0))

    def above(self, other: "Cost") -> tuple[float, float]:
        """This cost less another on the same rows, and the standard error of that.

        The error is the jackknife's, over blocks. That would be 0 if two models happened to agree
        on the few rows of a rare class, so one more mistake in each class counts as doubt too.
        """
        gaps = self._without_each_block() - other._without_each_block()
        variance = (len(gaps) - 1) * gaps.var() + np.sum(self._one_more_mistake() ** 2)
        return self.value - other.value, float(np.sqrt(variance))

    def _one_more_mistake(self) -> np.ndarray:
        """For each class, the rise in cost if one of its rows were called the commonest other."""
        matrix = self.confusion.sum(axis=0)
        commonest, rises = np.argsort(-matrix.sum(axis=1)), []
        for k in np.flatnonzero(np.diag(matrix) >= 1) if len(matrix) > 1 else ():
            worse = matrix.copy()
            worse[k, [k, commonest[int(commonest[0] == k)]]] += (-1, 1)
            rises.append(self._of(worse) - self._of(matrix))
        return np.array(rises)

    def _without_each_block(self) -> np.ndarray:
        blocks = range(len(self.confusion))
        return np.array([self._of(np.delete(self.confusion, k, 0).sum(axis=0)) for k in blocks])

    def _of(self, matrix: np.ndarray) -> float:
        error = 1 - METRICS[self.metric](matrix) if matrix.any() else 1.0
        return (1 - self.size_weight) * error + self.size_weight * self.size


@dataclass(frozen=True)
class Objective:
    """The cost of any candidate. It holds only its own rows, and so is cheap to send."""

    model_of: Callable[[Candidate, Estimator], Model]
    estimator: Estimator
    validation: Validation
    metric: str
    size_weight: float

    def __call__(self, candidate: Candidate) -> Cost:
        model = self.model_of(candidate, self.estimator)
        confusion = self.validation.confusion(model.estimator, model.columns)
        return Cost(confusion, model.size, self.metric, self.size_weight)
