"""Classifiers that never outgrow a size, so that a search compares only models that fit it."""

from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from catboost import CatBoostClassifier
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.classifiers import CLASSIFIERS, Classifier
from wsnlab.detect.errors import DataError
from wsnlab.detect.mote.c_tables import CODE_BYTES
from wsnlab.detect.space import Range

FEWEST_BYTES, MOST_BYTES = 512, 256 * 1024
MOST_TREES = 400
SPLIT_BYTES = 6  # at most: a border and a feature
COARSEST_STEP = 0.5  # of a score, in log-odds. Rounding to more multiplies the errors.
CATBOOST_SPACE = {
    "depth": Range(2, 5, bits=2),
    "learning_rate": Range(0.1, 1.0),
    "l2_leaf_reg": Range(0.1, 10.0, log=True),
}
CATBOOST_NAMES = {"random_seed": "random_state", "max_depth": "depth", "n_estimators": "iterations"}
CATBOOST_NO_EFFECT = ("verbose", "silent", "logging_level", "thread_count", "allow_writing_files")


def within(kind: Classifier, max_bytes: int) -> Classifier:
    """`kind`, made to take at most `max_bytes` once exported. Its parameters are kept."""
    if not FEWEST_BYTES <= max_bytes <= MOST_BYTES:
        raise DataError(f"`max_bytes=` must be from {FEWEST_BYTES} to {MOST_BYTES}.")
    estimator, shipped = kind.build(), isinstance(kind.source, str)
    if type(estimator) is DecisionTreeClassifier:
        small: Any = SmallTree(max_bytes)
        space, usual = kind.space, DecisionTreeClassifier().get_params()
        given = dict(kind.params) if shipped else estimator.get_params()
    elif type(estimator) is CatBoostClassifier:
        small, ours = SmallCatBoost(max_bytes), CLASSIFIERS["catboost"]
        space, usual = CATBOOST_SPACE if kind.space == ours.space else kind.space, {}
        given = {
            CATBOOST_NAMES.get(name, name): value
            for name, value in estimator.get_params().items()
            if name not in CATBOOST_NO_EFFECT and not (shipped and ours.params.get(name) == value)
        }
    else:
        raise DataError("`max_bytes=` needs a model that can be exported: catboost or tree.")
    takes = small.get_params()
    changed = [name for name, value in given.items() if name not in usual or value != usual[name]]
    if lost := [name for name in dict.fromkeys([*changed, *space]) if name not in takes]:
        raise DataError(
            f"`max_bytes=` cannot keep your {', '.join(lost)}. Remove that from the estimator, "
            "or leave out `max_bytes=`."
        )
    small.set_params(**{name: value for name, value in given.items() if name in takes})
    summary = f"{kind.summary}, in at most {max_bytes:,} bytes"
    kind = replace(kind, params={}, draft={}, trial={}, judge={}, patience=None)
    return replace(kind, summary=summary, source=small, space=space)


class Small(ClassifierMixin, BaseEstimator):
    """After `fit`, `model_` is the library's own model, which is what gets saved."""

    max_bytes: int
    model_: Any

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(X)

    def _room(self, y: np.ndarray) -> int:
        """What the code leaves, less a number and a starting score for each class."""
        return self.max_bytes - CODE_BYTES - 3 * len(np.unique(y))


class SmallTree(Small):
    """Grows its best splits first, and stops when the room is full."""

    def __init__(
        self,
        max_bytes: int,
        max_depth: int | None = None,
        min_samples_leaf: int = 5,
        random_state: int | None = None,
        *,
        criterion: str = "entropy",
        min_samples_split: int = 2,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        class_weight: Any = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self.max_bytes = max_bytes
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
        self.criterion = criterion
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.max_leaf_nodes = max_leaf_nodes
        self.class_weight = class_weight
        self.ccp_alpha = ccp_alpha

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = None) -> "SmallTree":
        params = self.get_params()
        del params["max_bytes"]
        leaves = 1 + _how_many(self._room(y), SPLIT_BYTES + 4)  # and two children
        params["max_leaf_nodes"] = min(leaves, self.max_leaf_nodes or leaves)
        self.model_ = DecisionTreeClassifier(**params)
        self.model_.fit(X, y, sample_weight)
        return self


class SmallCatBoost(Small):
    """As many trees of its depth as there is room for, with each score rounded to one byte.

    A rare class can throw one score so far that the others round to nothing. The learning rate
    is then halved until it does not.
    """

    def __init__(
        self,
        max_bytes: int,
        depth: int = 4,
        learning_rate: float = 0.5,
        l2_leaf_reg: float = 1.0,
        random_state: int | None = None,
        n_jobs: int = 1,
        iterations: int = MOST_TREES,
    ) -> None:
        self.max_bytes = max_bytes
        self.depth = depth
        self.learning_rate = learning_rate
        self.l2_leaf_reg = l2_leaf_reg
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.iterations = iterations

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: Any = None) -> "SmallCatBoost":
        classes, room = len(np.unique(y)), self._room(y)
        sizes = [1 + d * SPLIT_BYTES + 2**d * (classes - 1) for d in range(1, self.depth + 1)]
        depth = max(1, sum(size <= room for size in sizes))
        model = CatBoostClassifier(
            iterations=min(_how_many(room, sizes[depth - 1]), self.iterations),
            depth=depth,
            l2_leaf_reg=self.l2_leaf_reg,
            random_strength=0,  # with so few trees, none can be spared for variety
            bootstrap_type="No",
            boost_from_average=False,
            random_seed=self.random_state,
            thread_count=self.n_jobs,
            verbose=False,
            allow_writing_files=False,
        )
        for halvings in count():
            self.model_ = clone(model).set_params(learning_rate=self.learning_rate / 2**halvings)
            self.model_.fit(X, y, sample_weight=sample_weight)
            leaves = self.model_.get_leaf_values().reshape(-1, 1 if classes == 2 else classes)
            leaves = leaves if classes == 2 else leaves - leaves[:, :1]
            if (least_step := np.abs(leaves).max() / 127) < COARSEST_STEP:
                break
        # Rounded here, so that the model which is scored is the one that the mote runs.
        step = 2.0 ** np.frexp(least_step)[1]
        self.model_.set_leaf_values((np.rint(leaves / step) * step).ravel())
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(X.view(), thread_count=self.n_jobs)


def _how_many(room: int, each: int) -> int:
    if room < each:
        raise DataError("No model of this many classes fits the size. Raise `max_bytes=`.")
    return room // each
