"""The random forest with learned tree weights: section 3.2 of the WS-AWRE paper."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.classifiers.base import CheckedClassifier, blocks
from wsnlab.detect.errors import DataError

RULES = ("out-of-bag", "majority")


class WeightedForest(CheckedClassifier):
    """A forest whose trees vote with weights that start at 1 and are then learned.

    For each training row, a tree gains `reward` if it is right and loses `penalty` if not.
    Under `rule="majority"`, the paper's, right means agreeing with the weighted vote so far.
    Under `rule="out-of-bag"` it means matching the label of a row that the tree never saw.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        rule: str = "out-of-bag",
        reward: float = 0.01,
        penalty: float = 0.01,
        max_depth: int | None = None,
        max_features: str | float = "sqrt",
        min_samples_leaf: int = 1,
        n_jobs: int | None = None,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.rule = rule
        self.reward = reward
        self.penalty = penalty
        self.max_depth = max_depth
        self.max_features = max_features
        self.min_samples_leaf = min_samples_leaf
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Grow the forest, then learn `tree_weights_`, which sum to 1.

        `sample_weight` counts in the second step. In the first it would be each row's chance to be
        drawn, and a tree would seldom see a light row.
        """
        if self.rule not in RULES:
            raise DataError(f"rule is one of {list(RULES)}, not {self.rule!r}")
        X, y, weights = self._training_rows(X, y, sample_weight)
        self.forest_ = RandomForestClassifier(
            self.n_estimators,
            max_depth=self.max_depth,
            max_features=self.max_features,
            min_samples_leaf=self.min_samples_leaf,
            n_jobs=self.n_jobs,
            random_state=self.random_state,
        ).fit(X, y)
        if self.rule == "majority":
            learned = self._learn_from_majority(X, weights)
        else:
            learned = self._learn_out_of_bag(X, y, weights)
        learned = np.maximum(learned, 0) if learned.max() > 0 else np.ones(len(learned))
        self.tree_weights_ = learned / learned.sum()
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's share of the weighted vote."""
        X = self._rows(X).astype(np.float32)
        shares, rows = np.zeros((len(X), len(self.classes_))), np.arange(len(X))
        for tree, weight in zip(self.forest_, self.tree_weights_, strict=True):
            shares[rows, _vote(tree, X)] += weight
        return shares / shares.sum(axis=1, keepdims=True)

    @property
    def feature_importances_(self) -> np.ndarray:
        """The trees' impurity importances, by their weights."""
        return self.tree_weights_ @ np.array([tree.feature_importances_ for tree in self.forest_])

    def _learn_from_majority(self, X: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Pseudocode 4, with the penalty subtracted as its prose says."""
        learned = np.ones(len(self.forest_))
        for rows in blocks(len(X), len(learned)):
            block = X[rows].astype(np.float32)
            votes = np.column_stack([_vote(tree, block) for tree in self.forest_])
            for row, weight in zip(votes, weights[rows], strict=True):
                decision = np.bincount(row, learned).argmax()
                learned += np.where(row == decision, weight * self.reward, -weight * self.penalty)
        return learned

    def _learn_out_of_bag(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Scaled as if each tree were tried on every row, so that a small bag is no merit."""
        learned = np.ones(len(self.forest_))
        X = X.astype(np.float32)
        for k, bag in enumerate(self.forest_.estimators_samples_):
            unseen = np.bincount(bag, minlength=len(X)) == 0
            if unseen.any():
                right = _vote(self.forest_[k], X[unseen]) == y[unseen]
                changes = np.where(right, self.reward, -self.penalty)
                learned[k] += weights.sum() * np.average(changes, weights=weights[unseen])
        return learned


def _vote(tree: DecisionTreeClassifier, X: np.ndarray) -> np.ndarray:
    """The class number that a tree gives each float32 row."""
    return tree.tree_.value[:, 0].argmax(axis=1)[tree.apply(X, check_input=False)]
