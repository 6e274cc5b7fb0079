"""A detector that learns what normal rows look like, and flags whatever is unlike them."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.validation import validate_data

from wsnlab.detect.classifiers.base import CheckedClassifier, blocks
from wsnlab.detect.errors import DataError
from wsnlab.detect.splitting.dealing import deal, identical_rows

MOST_ROWS = 20_000  # for one mixture to learn from
ROWS_PER_COMPONENT = 100


class NormalOnly(CheckedClassifier):
    """Gaussian mixtures of normal rows. Class 1 is a row that they find too unlikely.

    Each half of the rows gets a mixture, which scores the other half. The threshold lets all but
    `false_alarms` of those scores through. `blur` is added to every variance, so the features
    must be on one scale. `predict_proba` ranks rows, with 0.5 at the threshold: it is no
    probability, since no attack was ever seen.
    """

    def __init__(
        self,
        false_alarms: float = 0.01,
        components: int = 24,
        blur: float = 0.03,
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
        half = deal(np.zeros(len(rows)), groups, (1, 1), self.random_state)
        allowed = int((len(rows) + 1) * self.false_alarms)
        if not allowed or np.bincount(half, minlength=2).min() < 2:
            raise DataError(
                f"A false alarm rate of {self.false_alarms:g} cannot be set on {len(rows):,} "
                "normal rows. Give more, and more varied, normal rows, or raise `false_alarms=`."
            )
        self.classes_ = np.arange(2)
        self.mixtures_ = [self._mixture(rows[half == k]) for k in (0, 1)]
        held_out = [_likelihood(self.mixtures_[k], rows[half != k]) for k in (0, 1)]
        self.threshold_ = float(np.sort(np.concatenate(held_out))[allowed - 1])
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        rows = self._rows(X)
        likelihood = np.logaddexp(*(_likelihood(one, rows) for one in self.mixtures_)) - np.log(2)
        # Rounded, so that a copy of the row that set the threshold is not past it by chance.
        attack = 0.5 + np.arctan((self.threshold_ - likelihood).round(6) / 10) / np.pi
        return np.column_stack([1 - attack, attack])

    def _mixture(self, rows: np.ndarray) -> GaussianMixture:
        rows = rows[np.random.default_rng(self.random_state).permutation(len(rows))[:MOST_ROWS]]
        mixture = GaussianMixture(
            int(np.clip(len(rows) // ROWS_PER_COMPONENT, 1, self.components)),
            reg_covar=self.blur,
            tol=0.02,
            max_iter=20,
            random_state=self.random_state,
        )
        with warnings.catch_warnings():  # a rough fit will do: the threshold is set on it as it is
            warnings.simplefilter("ignore", ConvergenceWarning)
            return mixture.fit(rows.astype(float))


def _likelihood(mixture: GaussianMixture, X: np.ndarray) -> np.ndarray:
    """The logarithm of the density at each row."""
    parts = blocks(len(X), X.shape[1] + mixture.n_components)
    return np.concatenate([mixture.score_samples(X[part].astype(float)) for part in parts])
