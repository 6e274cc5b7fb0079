"""How trivial a dataset is: the F1 of one threshold, and of a two-level tree, on each attack.

A weak rule would flatter the dataset, so both are fitted for F1 itself. Let f be the best F1 so
far. Flagging an attack row gains 2 - f, and flagging any other row loses f. If any rule has an F1
above f, the rule with the largest sum of gains has. So we take that rule, and repeat until f stops
rising (Dinkelbach's method).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.nodes import physical_nodes
from wsnlab.detect.splitting.dealing import deal

FAR = 1e30  # stands for a missing value, below or above all others
ATTACK_SHARE = 1 / 8  # the most rows of one attack in training, for each normal row allowed


@dataclass(frozen=True)
class Triviality:
    """One attack against all other rows."""

    column: str  # the one that the threshold is on
    threshold_f1: float
    tree_f1: float


class _Threshold(NamedTuple):
    column: int
    value: float
    above: bool  # which side is flagged

    def flags(self, X: np.ndarray) -> np.ndarray:
        return (X[self.column] > self.value) == self.above


class _Tree(NamedTuple):
    root: _Threshold
    yes: _Threshold
    no: _Threshold

    def flags(self, X: np.ndarray) -> np.ndarray:
        return np.where(self.root.flags(X), self.yes.flags(X), self.no.flags(X))


Rule = TypeVar("Rule", _Threshold, _Tree)


def triviality(
    train: Dataset, test: Dataset | None = None, *, rows: int = 50_000
) -> dict[str, Triviality]:
    """Fit one threshold and a two-level tree for each attack, and score them on other rows.

    Parameters
    ----------
    train : Dataset
        The rows to fit on. Only its numeric features are used.
    test : Dataset, optional
        The rows to score. By default, half of the runs of `train` are held out, or half of
        the nodes if there is one run.
    rows : int
        The most normal rows to fit on. A larger class is sampled, and weighted back.

    Returns
    -------
    dict
        A `Triviality` for each attack that both sides hold.

    Examples
    --------
    >>> triviality(read("seed-1"), read("seed-2"))["Flooding"].tree_f1  # doctest: +SKIP
    """
    if test is None:
        train, test = _halves(train)
    names = [name for name in train.features if train.table[name].dtype != "category"]
    attacks = set(pd.unique(train.known_labels)) & set(pd.unique(test.known_labels))
    attacks -= {train.normal}
    if not names or not attacks:
        return {}
    drawn, weights = _sample(train, rows)
    train = train.take(drawn)
    # A column with missing values is offered twice, so that they can go to either side.
    columns = [(name, -FAR) for name in names]
    columns += [(name, FAR) for name in names if train.table[name].hasnans]
    fitter, X = _Fitter(_matrix(train, columns), weights), _matrix(test, columns)
    found = {}
    for attack in sorted(attacks, key=str):
        threshold, tree = fitter.rules(train.known_labels == attack)
        truth = test.known_labels == attack
        scores = (_f1(rule.flags(X), truth, np.ones(len(test))) for rule in (threshold, tree))
        found[str(attack)] = Triviality(columns[threshold.column][0], *scores)
    return found


class _Fitter:
    """Training rows, sorted once by each column. `X` has a row for each column."""

    def __init__(self, X: np.ndarray, weights: np.ndarray) -> None:
        self.X, self.weights, self.order = X, weights, X.argsort(axis=1)
        ordered = np.take_along_axis(X, self.order, axis=1).astype(float)
        following = np.c_[ordered[:, 1:], np.full(len(X), np.inf)]
        self.cuts = np.flatnonzero(ordered < following)  # no threshold parts equal values
        self.values = ((ordered + following) / 2).ravel()[self.cuts]

    def rules(self, truth: np.ndarray) -> tuple[_Threshold, _Tree]:
        """The best threshold, and the best tree under any of several likely roots."""
        threshold = self._raised(self._threshold, truth, _Threshold(0, -np.inf, above=True))
        tree = _Tree(threshold, threshold, threshold)
        roots = dict.fromkeys([threshold, *self._stumps(truth)])
        for root in roots:
            tree = self._raised(partial(self._tree, root), truth, tree)
        for root in (tree.yes, tree.no):  # a good second question may be a better first one
            if root not in roots:
                tree = self._raised(partial(self._tree, root), truth, tree)
        return threshold, tree

    def _raised(
        self, best_for: Callable[[np.ndarray], Rule], truth: np.ndarray, rule: Rule
    ) -> Rule:
        """`rule`, or the best that `best_for` can make, whichever has the higher F1."""
        f1 = _f1(rule.flags(self.X), truth, self.weights)
        while f1 < 1:
            other = best_for(self.weights * (2 * truth - f1))
            if (higher := _f1(other.flags(self.X), truth, self.weights)) <= f1:
                break
            rule, f1 = other, higher
        return rule

    def _threshold(self, gains: np.ndarray) -> _Threshold:
        below = gains[self.order].cumsum(axis=1).ravel()[self.cuts]
        above = bool(gains.sum() - below.min() > below.max())
        best = below.argmin() if above else below.argmax()
        return _Threshold(int(self.cuts[best]) // len(gains), self.values[best], above)

    def _tree(self, root: _Threshold, gains: np.ndarray) -> _Tree:
        yes = root.flags(self.X)
        return _Tree(root, self._threshold(gains * yes), self._threshold(gains * ~yes))

    def _stumps(self, truth: np.ndarray) -> list[_Threshold]:
        """The roots that scikit-learn's tree would choose, with three weights of the attack."""
        odds, stumps = self.weights[~truth].sum() / self.weights[truth].sum(), []
        for weight in (1, odds**0.5, odds):
            stump = DecisionTreeClassifier(max_depth=1, random_state=0)
            tree = stump.fit(self.X.T, truth, self.weights * np.where(truth, weight, 1)).tree_
            if tree.node_count > 1:
                stumps.append(_Threshold(int(tree.feature[0]), tree.threshold[0], above=True))
        return stumps


def _f1(flagged: np.ndarray, truth: np.ndarray, weights: np.ndarray) -> float:
    hits = weights[flagged & truth].sum()
    return float(2 * hits / (weights[flagged].sum() + weights[truth].sum()))


def _matrix(data: Dataset, columns: list[tuple[str, float]]) -> np.ndarray:
    filled = [data.table[name].to_numpy(np.float32, na_value=fill) for name, fill in columns]
    return np.array(filled).clip(-FAR, FAR)


def _sample(data: Dataset, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Positions, and how many rows each one stands for."""
    rng, drawn, weights = np.random.default_rng(0), [], []
    numbers, classes = pd.factorize(data.known_labels)
    for number, name in enumerate(classes):
        own = np.flatnonzero(numbers == number)
        most = rows if name == data.normal else int(np.ceil(rows * ATTACK_SHARE))
        drawn.append(rng.permutation(own)[:most])
        weights.append(np.full(len(drawn[-1]), len(own) / len(drawn[-1])))
    return np.concatenate(drawn), np.concatenate(weights)


def _halves(data: Dataset) -> tuple[Dataset, Dataset]:
    groups = data.run if data.run is not None and np.ptp(data.run) else physical_nodes(data)
    if groups is None:
        raise DataError(f"{data.name} has no runs and no nodes to hold out. Give test rows too.")
    side = deal(data.known_labels, groups, (1, 1), seed=0)
    return data.take(np.flatnonzero(side == 0)), data.take(np.flatnonzero(side == 1))
