"""Fit any scikit-learn classifier in one way."""

from typing import Any

import numpy as np
from catboost import CatBoost
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils.validation import has_fit_parameter

from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted
from wsnlab.detect.sampling import by_hardness, uniform

Estimator = Any
"""Anything with scikit-learn's `fit`, `predict` and `get_params`."""


def prepared(estimator: Estimator, seed: int | None, threads: int) -> Estimator:
    """An unfitted copy that uses `threads`, and `seed` unless it has a seed of its own."""
    estimator = clone(estimator)
    params = estimator.get_params()
    settings: dict[str, Any] = {}
    if isinstance(estimator, CatBoost):  # it lists only the parameters that were given
        settings = {"thread_count": threads, "allow_writing_files": False}
        if not {"random_seed", "random_state"} & params.keys():
            settings["random_seed"] = seed
    for name, value in params.items():
        if name.endswith("n_jobs"):
            settings[name] = threads
        elif name.endswith("random_state") and value is None:
            settings[name] = seed
    return estimator.set_params(**settings)


def takes_weights(estimator: Estimator) -> bool:
    return has_fit_parameter(estimator, "sample_weight")


def fit(
    estimator: Estimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray, count: int
) -> Fitted:
    """Fit `estimator` itself. `y` holds class numbers below `count`."""
    seen, y = np.unique(y, return_inverse=True)
    if len(seen) < 2 or not np.ptp(X, axis=0).any():  # nothing to learn, and many would fail
        estimator = DummyClassifier()
    if getattr(estimator, "n_neighbors", 0) > len(y):
        estimator.set_params(n_neighbors=len(y))
    try:
        if takes_weights(estimator) and np.ptp(weights):
            estimator.fit(X, y, sample_weight=weights / weights.mean())
        else:
            estimator.fit(X, y)
    except DataError:
        raise
    except ValueError as error:
        name = type(estimator).__name__
        raise DataError(f"{name} cannot be fitted on these {len(y):,} rows: {error}") from error
    return Fitted(estimator, seen, count)


def fit_sampled(
    estimator: Estimator, X: np.ndarray, y: np.ndarray, rows: int | None, seed: int, threads: int
) -> Fitted:
    """Fit a copy of `estimator` on all rows, or on a sample where there are more than `rows`."""
    if rows is not None and len(y) > rows and takes_weights(estimator):
        sample = by_hardness(X, y, seed, threads).draw(rows)
    else:
        sample = uniform(y, seed).draw(rows or len(y))
    estimator = prepared(estimator, seed, threads)
    return fit(estimator, X[sample.rows], y[sample.rows], sample.weights, int(y.max()) + 1)
