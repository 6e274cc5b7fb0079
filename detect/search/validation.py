"""The error of a candidate, estimated from the training rows alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wsnlab.detect.model.fitting import Estimator, categories_among, fit, takes_hard_rows
from wsnlab.detect.model.parts import copied
from wsnlab.detect.search.sampling import Sample, Sampler, by_hardness, uniform
from wsnlab.detect.splitting.dealing import deal, identical_rows

BLOCKS = 20  # of held-out rows. How much they disagree gives a standard error.
HALVES, A_FIFTH = (1, 1), (1, 4)


def sides(
    X: np.ndarray, y: np.ndarray, groups: Any, seed: int, shares: Sequence[float] = HALVES
) -> np.ndarray:
    """The fold of each row, 0 or 1. Groups, or else identical rows, stay together.

    A class on one side only is never both learned and tested, so a search would drop the features
    that it needs. Such a class is dealt by its rows, whatever their groups.
    """
    if groups is None:
        return deal(y, identical_rows(X), shares, seed)
    groups = np.unique(groups, return_inverse=True)[1]
    side = deal(y, groups, shares, seed)
    one_sided = ~np.isin(y, np.intersect1d(y[side == 0], y[side == 1]))
    if not one_sided.any():
        return side
    return deal(y, np.where(one_sided, -1 - identical_rows(X), groups), shares, seed)


@dataclass(frozen=True)
class Rows:
    X: np.ndarray
    y: np.ndarray  # class numbers
    weights: np.ndarray
    blocks: np.ndarray


@dataclass(frozen=True)
class Validation:
    """Fixed rows to train on and to hold out, so that every candidate meets the same ones."""

    folds: tuple[tuple[Rows, Rows], ...]
    classes: int

    def confusion(self, estimator: Estimator, columns: Sequence[int]) -> np.ndarray:
        """A confusion matrix for each block, pooled over the folds, with rows weighted back."""
        count, kept = self.classes, list(columns)
        cells = np.zeros(BLOCKS * count**2)
        for train, test in self.folds:
            if kept and len(train.y) and len(test.y):
                unfitted = copied(estimator).set_params(**categories_among(estimator, kept))
                model = fit(unfitted, train.X[:, kept], train.y, train.weights, count)
                cell = (test.blocks * count + test.y) * count + model.predict(test.X[:, kept])
                cells += np.bincount(cell, test.weights, len(cells))
        return cells.reshape(BLOCKS, count, count)


@dataclass
class Samples:
    """Draws validations from the training rows. A larger one holds the rows of a smaller one."""

    X: np.ndarray
    y: np.ndarray  # class numbers
    groups: Any
    seed: int
    threads: int = 1

    def validation(self, rows: int | None, estimator: Estimator, folds: int = 2) -> Validation:
        """Two folds, or only the first, of `rows` rows to train on and twice as many to hold out.

        If `rows` is None, a fifth of all rows is held out, and the others train.
        """
        if rows is None:
            side, folds = sides(self.X, self.y, self.groups, self.seed, A_FIFTH), 1
            training = held_out = uniform(self.y, self.seed).draw(len(self.y))
        else:
            side = self._halves
            training, held_out = self.training(rows, estimator), self._hard.draw(2 * rows)
        pairs = (
            (training.where(side[training.rows] != k), held_out.where(side[held_out.rows] == k))
            for k in range(folds)
        )
        return Validation(
            tuple((self.rows(train), self.rows(test)) for train, test in pairs),
            int(self.y.max()) + 1,
        )

    def training(self, rows: int, estimator: Estimator) -> Sample:
        """The kind of sample that `estimator` learns best from."""
        return (self._hard if takes_hard_rows(estimator) else uniform(self.y, self.seed)).draw(rows)

    def rows(self, sample: Sample) -> Rows:
        X = np.asfortranarray(self.X[sample.rows])  # candidates take whole columns
        return Rows(X, self.y[sample.rows], sample.weights, self._blocks[sample.rows])

    @cached_property
    def _halves(self) -> np.ndarray:
        return sides(self.X, self.y, self.groups, self.seed)

    @cached_property
    def _hard(self) -> Sampler:
        return by_hardness(self.X, self.y, self.seed, self.threads)

    @cached_property
    def _blocks(self) -> np.ndarray:
        """Groups stay whole, unless they are too few to fill the blocks."""
        if self.groups is not None:
            names, numbers = np.unique(self.groups, return_inverse=True)
            if len(names) >= BLOCKS:
                return numbers % BLOCKS
        return np.arange(len(self.y)) % BLOCKS
