"""What the papers' own classifiers share: checked training rows, and scores as probabilities."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from wsnlab.detect.errors import DataError

BLOCK_CELLS = 1_000_000
CALIBRATION_ROWS = 20_000


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Slices of rows, few enough that a matrix `width` wide takes a few megabytes."""
    return gen_batches(rows, max(1, BLOCK_CELLS // max(width, 1)))


class CheckedClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Predicts the class with the highest probability."""

    @abstractmethod
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A row of probabilities for each row of `X`, in the order of `classes_`."""

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Features, class numbers and weights of the rows that weigh anything. Sets `classes_`."""
        features, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        weights = _check_sample_weight(
            sample_weight, features, dtype=np.float64, ensure_non_negative=True
        )
        if not weights.any():
            raise DataError("every sample weight is zero; give some rows a positive weight")
        if not weights.all():
            features, labels, weights = (part[weights > 0] for part in (features, labels, weights))
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        return features, numbers, weights

    def _rows(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)


class ScoringClassifier(CheckedClassifier):
    """Gives each class a score. A softmax with one fitted slope makes them probabilities."""

    @abstractmethod
    def _scores(self, X: np.ndarray) -> np.ndarray:
        """A column for each class: about 1 for its own rows, and -1 for the others."""

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self._scores(self._rows(X))
        return softmax(self.slope_ * scores, axis=1)

    def _calibrate(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Choose the slope that makes the training labels likeliest. It changes no prediction."""
        rows = slice(None, None, 1 + len(X) // CALIBRATION_ROWS)
        scores, y, weights = self._scores(X[rows]), y[rows], weights[rows]
        # Platt's softened targets keep the slope finite where the classes are separable.
        count = len(self.classes_)
        targets = (weights.sum() * np.eye(count)[y] + 1) / (weights.sum() + count)
        targets *= weights[:, None]

        def loss(log_slope: float) -> float:
            return -np.vdot(targets, log_softmax(np.exp(log_slope) * scores, axis=1))

        fit = minimize_scalar(loss, bounds=(-3, 5), method="bounded", options={"xatol": 0.01})
        self.slope_ = float(np.exp(round(fit.x, 2)))
