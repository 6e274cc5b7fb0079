"""Fit any scikit-learn classifier in one way."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from catboost import CatBoost
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.tree import BaseDecisionTree
from sklearn.utils.validation import has_fit_parameter

from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted, with_categories
from wsnlab.detect.model.class_params import outer_params, renumbered
from wsnlab.detect.model.parts import copied, nested
from wsnlab.detect.search.sampling import by_hardness, uniform

Estimator = Any
"""Anything with scikit-learn's `fit`, `predict` and `get_params`."""


def prepared(estimator: Estimator, seed: int | None, threads: int) -> Estimator:
    """An unfitted copy that uses `threads`, and `seed` unless it has a seed of its own."""
    estimator = copied(estimator)
    settings: dict[str, Any] = {}
    for prefix, part in nested(estimator).items():
        params = {name: value for name, value in part.get_params().items() if "__" not in name}
        own: dict[str, Any] = {}
        if isinstance(part, CatBoost):  # it lists only the parameters that were given
            own = {"thread_count": threads, "allow_writing_files": False}
            if not {"random_seed", "random_state"} & params.keys():
                own["random_seed"] = seed
        for name, value in params.items():
            if name.endswith("n_jobs"):
                own[name] = None if _warns_of_jobs(part) else threads
            elif name.endswith("random_state") and value is None:
                own[name] = seed
        settings |= {prefix + name: value for name, value in own.items()}
    return estimator.set_params(**settings)


def for_numbers(estimator: Estimator, classes: Sequence[Any]) -> Estimator:
    """A copy whose parameters name each of `classes` by its position."""
    return copied(estimator).set_params(**renumbered(outer_params(estimator), classes))


def categories_among(estimator: Estimator, columns: Sequence[int]) -> dict[str, list[int]]:
    """The parameter that a CatBoost with categories needs for a matrix of only these columns."""
    if not (categories := _categories(estimator)):
        return {}
    return {"cat_features": [k for k, old in enumerate(columns) if old in categories]}


def takes_hard_rows(estimator: Estimator) -> bool:
    """Whether it can learn from a sample drawn by hardness. Any other gets a uniform draw.

    A forest does best on such a sample with no weights. Others need the weights in every part.
    """
    learners = _learners(estimator)
    if _draws_by_weight(estimator):
        return all(isinstance(part, BaseDecisionTree) for part in learners[1:])
    return _takes_weights(estimator)


def fit(
    estimator: Estimator, X: np.ndarray, y: np.ndarray, weights: np.ndarray, count: int
) -> Fitted:
    """Fit `estimator` itself. `y` holds class numbers below `count`."""
    seen, y = np.unique(y, return_inverse=True)
    if len(seen) < 2 or not np.ptp(X, axis=0).any():  # nothing to learn, and many would fail
        estimator = DummyClassifier()
    if absent := set(range(count)) - set(seen.tolist()):
        estimator.set_params(**renumbered(outer_params(estimator), seen.tolist(), absent))
    if (getattr(estimator, "n_neighbors", None) or 0) > len(y):
        estimator.set_params(n_neighbors=len(y))
    if categories := _categories(estimator):
        X = with_categories(X, categories)
    try:
        if np.ptp(weights) and _takes_weights(estimator):
            estimator.set_params(**_balanced(estimator, y, weights))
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
    if rows is not None and len(y) > rows and takes_hard_rows(estimator):
        sample = by_hardness(X, y, seed, threads).draw(rows)
    else:
        sample = uniform(y, seed).draw(rows or len(y))
    estimator = prepared(estimator, seed, threads)
    return fit(estimator, X[sample.rows], y[sample.rows], sample.weights, int(y.max()) + 1)


def _categories(estimator: Estimator) -> list[int]:
    """The positions of the columns that a CatBoost is to encode in its own way."""
    given = estimator.get_param("cat_features") if isinstance(estimator, CatBoost) else None
    return [] if given is None else [k for k in given if not isinstance(k, str)]


def _learners(estimator: Estimator) -> list[Estimator]:
    """`estimator`, and then those inside it that predict."""
    parts = nested(estimator).values()
    return [part for part in parts if part is estimator or hasattr(type(part), "predict")]


def _takes_weights(estimator: Estimator) -> bool:
    return all(
        has_fit_parameter(part, "sample_weight") and not _draws_by_weight(part)
        for part in _learners(estimator)
    )


def _draws_by_weight(estimator: Estimator) -> bool:
    """Bagging takes a weight as the chance to be drawn, which would lose the hard and rare rows."""
    params = estimator.get_params()
    return bool(params.get("bootstrap")) or "bootstrap_features" in params


def _balanced(estimator: Estimator, y: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
    """The class weights that "balanced" means in the whole data. Many would count sampled rows."""
    sizes = np.bincount(y, weights)
    return {
        name: dict(enumerate((sizes.mean() / sizes).tolist()))
        for name, value in outer_params(estimator).items()
        if name.endswith("class_weight") and str(value) in ("balanced", "balanced_subsample")
    }


def _warns_of_jobs(estimator: Estimator) -> bool:
    """Logistic regression ignores `n_jobs`, and warns if it is set."""
    return isinstance(estimator, LogisticRegression) and not isinstance(
        estimator, LogisticRegressionCV
    )
