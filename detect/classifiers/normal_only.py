"""A detector that learns what normal rows look like, and flags whatever is unlike them."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import validate_data

from wsnlab.detect.classifiers.base import CheckedClassifier, blocks
from wsnlab.detect.errors import DataError
from wsnlab.detect.splits import deal, identical_rows

SHARES = (1, 1)  # of the rows: to learn from, and to set the threshold on
MOST_ROWS = 30_000  # to learn from
ROWS_PER_COMPONENT = 100


class NormalOnly(CheckedClassifier):
    """A Gaussian mixture of normal rows. Class 1 is a row that it finds too unlikely.

    The threshold lets through all but `false_alarms` of some held-out normal rows. `blur` is
    added to every variance, so the features must be on one scale. `predict_proba` ranks rows,
    with 0.5 at the threshold: it is no probability, since no attack was ever seen.
    """

    def __init__(
        self,
        false_alarms: float = 0.01,
        components: int = 24,
        blur: float = 0.01,
        random_state: int | None = None,
    ) -> None:
        self.false_alarms = false_alarms
        self.components = components
        self.blur = blur
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: None = None, groups: np.ndarray | None = None) -> "NormalOnly":
        """Every row is normal. Rows of one group, or else identical rows, are held out together."""
        rows = validate_data(self, X)
        if groups is None or not np.ptp(groups):
            groups = identical_rows(rows)
        part = deal(np.zeros(len(rows)), groups, SHARES, self.random_state)
        learned, held = np.flatnonzero(part == 0), np.flatnonzero(part == 1)
        if len(learned) < 2 or (len(held) + 1) * self.false_alarms < 1:
            raise DataError(
                f"A false alarm rate of {self.false_alarms:g} cannot be set on {len(held):,} "
                "held-out normal rows. Give more normal rows, or raise --false-alarms."
            )
        learned = np.random.default_rng(self.random_state).permutation(learned)[:MOST_ROWS]
        self.classes_ = np.arange(2)
        self.mixture_ = GaussianMixture(
            int(np.clip(len(learned) // ROWS_PER_COMPONENT, 1, self.components)),
            reg_covar=self.blur,
            tol=0.02,
            max_iter=20,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():  # a rough fit will do: the threshold is set on it as it is
            warnings.simplefilter("ignore", ConvergenceWarning)
            self.mixture_.fit(rows[learned].astype(float))
        surprise = np.sort(self._surprise(rows[held]))
        self.threshold_ = float(surprise[-int((len(held) + 1) * self.false_alarms)])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        # Rounded, so that a row equal to the one that set the threshold is never over it.
        excess = (self._surprise(self._rows(X)) - self.threshold_).round(6)
        attack = 0.5 + np.arctan(excess / 10) / np.pi
        return np.column_stack([1 - attack, attack])

    def _surprise(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(len(X), X.shape[1] + self.components)
        return -np.concatenate([self.mixture_.score_samples(X[p].astype(float)) for p in parts])
