"""The extreme learning machine with a cost for each class: section 3.3 of the BCOA-MLID paper."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import check_random_state

from wsnlab.detect.classifiers.base import ScoringClassifier, blocks
from wsnlab.detect.errors import DataError

ACTIVATIONS = {"relu": lambda z: np.maximum(z, 0, out=z), "sigmoid": expit, "tanh": np.tanh}
INPUTS_PER_NODE = 2


class ExtremeLearningMachine(ScoringClassifier):
    """A random hidden layer, and output weights found by weighted ridge regression.

    `hidden` is the paper's L. An error costs `C` in the largest class, and
    `C * (largest / size) ** balance` in another: with two classes, the paper's C- and C+.
    `uniform` draws the hidden weights and biases from -1 to 1, as a textbook ELM does.
    """

    uniform = False  # older saved models lack it

    def __init__(
        self,
        hidden: int = 500,
        C: float = 10.0,
        balance: float = 0.0,
        activation: str = "relu",
        random_state: int | None = None,
        uniform: bool = False,
    ) -> None:
        self.hidden = hidden
        self.C = C
        self.balance = balance
        self.activation = activation
        self.random_state = random_state
        self.uniform = uniform

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Draw the hidden layer and solve equation 18, a block of rows at a time."""
        if self.activation not in ACTIVATIONS:
            raise DataError(f"activation is one of {list(ACTIVATIONS)}, not {self.activation!r}")
        if self.hidden < 1 or not self.C > 0:
            raise DataError(f"hidden and C must be positive, not {self.hidden} and {self.C}")
        X, y, weights = self._training_rows(X, y, sample_weight)
        sizes = np.bincount(y, weights)
        self.class_costs_ = self.C * (sizes.max() / sizes) ** self.balance
        self._draw_hidden_layer(X, y, weights)

        # (18) is least at (I + H'SH) beta = H'SY, where S holds the rows' costs.
        root_costs = np.sqrt(weights * self.class_costs_[y])[:, None]
        targets = 2 * np.eye(len(sizes)) - 1
        gram, moments = np.eye(self.hidden), np.zeros((self.hidden, len(sizes)))
        for rows in blocks(len(X), self.hidden):
            weighted = self._hidden_layer(X[rows])
            weighted *= root_costs[rows]
            gram += weighted.T @ weighted
            moments += weighted.T @ (root_costs[rows] * targets[y[rows]])
        self.output_weights_ = np.linalg.solve(gram, moments)
        self._calibrate(X, y, weights)
        return self

    def _draw_hidden_layer(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Give each node a few inputs, and a bend at a random point inside a random class.

        The usual uniform weights and biases put most bends where skewed data has no rows.
        """
        rng = check_random_state(self.random_state)
        if self.uniform:
            self.input_weights_ = rng.uniform(-1, 1, (X.shape[1], self.hidden))
            self.biases_ = rng.uniform(-1, 1, self.hidden)
            return
        moments = [_moments(X[y == k], weights[y == k]) for k in range(len(self.classes_))]
        homes = rng.randint(len(moments), size=self.hidden)
        means, deviations = np.stack(moments, axis=1)[:, homes]
        bends = means + deviations * rng.normal(size=means.shape)
        connected = rng.random(means.shape).argsort(axis=1) < INPUTS_PER_NODE
        overall = _moments(X, weights)[1]
        scale = np.where(np.ptp(X, axis=0) > 0, deviations + 0.1 * overall, np.inf)
        slopes = connected * rng.normal(size=means.shape) / scale
        self.input_weights_, self.biases_ = slopes.T, -np.sum(slopes * bends, axis=1)

    def _hidden_layer(self, X: np.ndarray) -> np.ndarray:
        inputs = X @ self.input_weights_
        inputs += self.biases_
        return ACTIVATIONS[self.activation](inputs)  # (16)

    def _scores(self, X: np.ndarray) -> np.ndarray:
        parts = blocks(len(X), len(self.biases_))
        return np.vstack([self._hidden_layer(X[rows]) @ self.output_weights_ for rows in parts])


def _moments(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's weighted mean and standard deviation."""
    shares = weights / weights.sum()
    mean = shares @ X
    return mean, np.sqrt(shares @ (X - mean) ** 2)
