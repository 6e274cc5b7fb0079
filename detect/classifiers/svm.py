"""A kernel support vector machine for hundreds of thousands of rows.

Only rows on or inside the margin shape an SVM. So an exact one is fitted to a sample, and then
again to samples that favour the rows which the earlier fits put there, weighted back.
"""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearn.utils import check_random_state

from wsnlab.detect.classifiers.base import ScoringClassifier, blocks
from wsnlab.detect.errors import DataError
from wsnlab.detect.search.sampling import Sampler

KERNELS = ("rbf", "poly")
ROUNDS = 3
NEAR_MARGIN = 1.1  # a little outside it, since the next fit will move it


class SampledSVM(ScoringClassifier):
    """An SVM for each class against the rest, exact up to `max_rows` distinct rows.

    The kernel is `exp(-gamma |x - z|^2)` for "rbf" and `(gamma x.z + 1)^degree` for "poly".
    `gamma="scale"` is 1 / (features x variance). Where the solver needs over `max_iter` steps,
    C is divided by 10 until it does not; `C_` is the value used.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        C: float = 100.0,
        gamma: float | str = "scale",
        degree: int = 3,
        max_rows: int = 8000,
        max_iter: int = 2_000_000,
        random_state: int | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.degree = degree
        self.max_rows = max_rows
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit in up to three rounds, each on at most `max_rows` rows."""
        if self.kernel not in KERNELS:
            raise DataError(f"kernel is one of {list(KERNELS)}, not {self.kernel!r}")
        if not self.C > 0:
            raise DataError(f"C must be positive, not {self.C}")
        X, y, weights = _distinct(*self._training_rows(X, y, sample_weight))
        if len(self.classes_) < 2:
            raise DataError("an SVM needs rows of two classes or more, and these hold one class")
        self.gamma_ = _scale_gamma(X, weights) if self.gamma == "scale" else self.gamma
        self.C_ = self.C
        seed = check_random_state(self.random_state).randint(2**31 - 1)

        by_class = weights / np.bincount(y, weights)[y] / len(self.classes_)
        anywhere = (weights / weights.sum() + by_class) / 2
        signs = 2 * np.eye(len(self.classes_))[y] - 1
        hardness = np.zeros(len(X))
        for turn in range(ROUNDS if len(X) > self.max_rows else 1):
            if turn:
                margins = (signs * self._scores(X)).min(axis=1)
                hardness = np.maximum(hardness, weights * np.clip(NEAR_MARGIN - margins, 0, 1))
            appeal = 0.1 * anywhere + hardness / (hardness.sum() or 1)
            sample = Sampler(y, appeal, seed).draw(self.max_rows)
            stands_for = weights[sample.rows] * sample.weights
            stands_for *= weights.sum() / stands_for.sum()
            self._solve(X[sample.rows], y[sample.rows], stands_for)
        self._calibrate(X, y, weights)
        return self

    def _solve(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Fit the exact machines. One cut short can be worse than chance, so it is never kept."""
        count = len(self.classes_)
        duals, self.intercepts_ = np.zeros((len(X), count)), np.zeros(count)
        self.n_iter_ = 0
        for k in range(1 if count == 2 else 0, count):
            machine = SVC(
                kernel=self.kernel,
                C=self.C_,
                gamma=self.gamma_,
                degree=self.degree,
                coef0=1,
                max_iter=self.max_iter,
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                machine.fit(X, y == k, sample_weight=weights)
            if machine.fit_status_:
                self.C_ /= 10
                if self.C_ < 1e-9 * self.C:
                    raise DataError(
                        "the SVM does not converge; scale the features or raise max_iter"
                    )
                return self._solve(X, y, weights)
            duals[machine.support_, k] = machine.dual_coef_[0]
            self.intercepts_[k] = machine.intercept_[0]
            self.n_iter_ = max(self.n_iter_, int(machine.n_iter_[0]))
        if count == 2:  # one machine is the other's mirror
            duals[:, 0], self.intercepts_[0] = -duals[:, 1], -self.intercepts_[1]
        support = duals.any(axis=1)
        self.support_vectors_, self.duals_ = X[support], duals[support]

    def _scores(self, X: np.ndarray) -> np.ndarray:
        # As matrix products, which is several times as fast as libsvm's own prediction.
        options = {"degree": self.degree, "coef0": 1} if self.kernel == "poly" else {}
        kernels = (
            pairwise_kernels(
                X[rows], self.support_vectors_, self.kernel, gamma=self.gamma_, **options
            )
            for rows in blocks(len(X), len(self.duals_))
        )
        return np.vstack([kernel @ self.duals_ for kernel in kernels]) + self.intercepts_


def _distinct(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Identical rows as one row with their total weight, which leaves the SVM as it was."""
    hashes = pd.util.hash_pandas_object(pd.DataFrame(X).assign(label=y), index=False)
    _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
    return X[first], y[first], np.bincount(copies, weights)


def _scale_gamma(X: np.ndarray, weights: np.ndarray) -> float:
    mean = np.average(X.mean(axis=1), weights=weights)
    variance = np.average(((X - mean) ** 2).mean(axis=1), weights=weights)
    return float(1 / (X.shape[1] * variance)) if variance else 1.0
