"""A method as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from wsnlab.detect.context import PLACES
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import OWN_TABLE
from wsnlab.detect.data.labels import is_normal_name
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import fitted_to
from wsnlab.detect.limits import cores
from wsnlab.detect.model import methods
from wsnlab.detect.model.training import Settings, train
from wsnlab.detect.splitting.groups import row_groups
from wsnlab.detect.splitting.plans import Plan

FOR_FIT = ("effort", "random_state", "n_jobs")


class Recipe(ClassifierMixin, BaseEstimator):
    """A method with any of its parts changed. `fit` selects features, tunes and trains.

    It is also what the `method` of `detect`, `run` and `unknown` takes.

    Parameters
    ----------
    method : name or estimator
        A name from `wsnlab list`, or your own scikit-learn classifier.
    selector, tuner : optional
        An optimiser's name, Python file or class, or "none".
    classifier : name, Classifier or estimator, optional
        Takes the place of the method's.
    max_features, budget : int, optional
        The most features to select, and the evaluations in each search.
    printed_fitness : bool
        Price a subset's or a model's size as the paper does.
    history : bool
        Add features from earlier rounds. X must then have the columns run, round and node.
    false_alarms : float, optional
        The share of normal rows that `normal-only` may flag.
    max_bytes : int, optional
        The most that the model may take on a mote.
    effort, random_state, n_jobs
        For `fit` alone. `detect` has its own `effort`, `seed` and `jobs`.

    Attributes
    ----------
    detector_ : Detector
        What was trained. It can be saved.
    params_ : dict
        What tuning changed.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.model_selection import cross_val_score
    >>> scores = cross_val_score(Recipe("tree"), *load_iris(return_X_y=True))
    >>> bool(scores.mean() > 0.9)
    True
    """

    def __init__(
        self,
        method: Any = methods.DEFAULT_METHOD,
        *,
        selector: Any = None,
        tuner: Any = None,
        classifier: Any = None,
        max_features: int | None = None,
        budget: int | None = None,
        printed_fitness: bool = False,
        history: bool = False,
        false_alarms: float | None = None,
        max_bytes: int | None = None,
        effort: str = "normal",
        random_state: int = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.method, self.selector, self.tuner = method, selector, tuner
        self.classifier, self.max_features, self.budget = classifier, max_features, budget
        self.printed_fitness, self.history = printed_fitness, history
        self.false_alarms, self.max_bytes = false_alarms, max_bytes
        self.effort, self.random_state, self.n_jobs = effort, random_state, n_jobs

    def as_method(self) -> methods.Method:
        """Its selector, tuner and classifier. A part that cannot be had is refused here."""
        params = self.get_params(deep=False)
        return methods.recipe(**{k: value for k, value in params.items() if k not in FOR_FIT})

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Every column is a feature, except a DataFrame's run, round, node and head.

        The searches keep each of `groups` on one side. By default those are the runs, if known.
        """
        method, labels = self.as_method(), column_or_1d(np.asarray(y), warn=True)
        check_consistent_length(X, labels, groups)
        check_classification_targets(labels)
        self.__dict__.pop("n_features_in_", None)
        data, self.classes_ = self._dataset(X), np.unique(labels)
        if method.normal_only and len(self.classes_) != 2:
            raise DataError("normal-only cannot name an attack. Give it labels of two classes.")
        names = self.classes_.tolist()
        normal = next((n for n in names if n == 0 or is_normal_name(n, OWN_TABLE)), None)
        data = replace(data, labels=labels.astype(object), normal=normal)
        by = row_groups(data) if groups is None else pd.factorize(np.asarray(groups))[0]
        data = fitted_to(Plan("strict", "", data, by, data, by, ()), method).data
        threads = cores(None if self.n_jobs == -1 else self.n_jobs or 1)
        settings = Settings(self.effort, self.random_state or 0, threads)
        done = train(data, np.arange(len(data)), by, method, settings)
        self.detector_, self.params_ = done.detector, done.params
        known = list(done.detector.classes)
        if method.normal_only:  # its classes are Normal and Attack
            known = sorted(names, key=lambda name: name != normal)
        self._order = [known.index(name) for name in names]
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """A row of probabilities for each row of `X`, in the order of `classes_`."""
        check_is_fitted(self)
        table = self.detector_.table(self._dataset(X))
        return self.detector_.probabilities(table, 1)[:, self._order]

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _dataset(self, X: Any) -> Dataset:
        """While fitting, it notes the columns. An array must then have the same ones."""
        table, fitting = pd.DataFrame(X), not hasattr(self, "n_features_in_")
        named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in table)
        if fitting:
            self.n_features_in_ = table.shape[1]
            self._names = list(table) if named else [f"x{k}" for k in range(table.shape[1])]
        if not named and table.shape[1] != self.n_features_in_:
            raise DataError(f"X has {table.shape[1]} columns, and fit had {self.n_features_in_}.")
        table = table if named else table.set_axis(self._names, axis=1).infer_objects()
        text = table.select_dtypes(["object", "string", "category"]).columns
        table = table.reset_index(drop=True).astype(dict.fromkeys(text, "str"))
        table = table.astype(dict.fromkeys(text, "category"))
        places = dict.fromkeys((name for name in (*PLACES, "head") if name in table), "identifies")
        run, time, node = (table[name].to_numpy() if name in table else None for name in PLACES)
        features = tuple(name for name in table if name not in places)
        run = None if run is None else pd.factorize(run)[0]
        return Dataset(table, features, run=run, time=time, node=node, excluded=places)


def recipe(method: Any = methods.DEFAULT_METHOD, **changes: Any) -> Recipe:
    """A `Recipe` with these parameters, which are checked at once."""
    made = Recipe(method, **changes)
    made.as_method()
    return made
