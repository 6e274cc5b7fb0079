"""Small weighted samples that stand in for a large training set.

Most rows of an intrusion dataset are easy and teach a model nothing. Rows are drawn by how hard
and how rare they are, and weighted by the inverse of their chance, so that sums stay unbiased.
"""

from dataclasses import dataclass

import numpy as np
from catboost import CatBoostClassifier

PILOT_ROWS = 8000


@dataclass(frozen=True)
class Sample:
    """Row positions, and how many rows each one stands for."""

    rows: np.ndarray
    weights: np.ndarray

    def where(self, keep: np.ndarray) -> "Sample":
        return Sample(self.rows[keep], self.weights[keep])


class Sampler:
    """Priority sampling (Duffield, Lund and Thorup, 2007): larger samples hold smaller ones."""

    def __init__(self, y: np.ndarray, appeal: np.ndarray, seed: int | None) -> None:
        self._appeal = appeal
        self._priority = appeal / (1 - np.random.default_rng(seed).random(len(y)))
        # However small the sample, no class is lost.
        for label in np.unique(y):
            self._priority[np.where(y == label, self._priority, 0).argmax()] = np.inf
        self._classes = int(np.isinf(self._priority).sum())

    def draw(self, size: int) -> Sample:
        """`size` rows, or every row with equal weights if there are no more."""
        total, size = len(self._appeal), max(size, self._classes)
        if size >= total:
            return Sample(np.arange(total), np.ones(total))
        threshold = np.partition(self._priority, total - size - 1)[total - size - 1]
        rows = np.flatnonzero(self._priority > threshold)
        return Sample(rows, np.maximum(1, threshold / self._appeal[rows]))


def uniform(y: np.ndarray, seed: int | None) -> Sampler:
    """Every row alike, for classifiers that take no weights."""
    return Sampler(y, np.ones(len(y)), seed)


def by_rarity(y: np.ndarray, seed: int | None) -> Sampler:
    """Half of the draws go to the classes in equal parts. `y` holds class numbers."""
    return Sampler(y, _rarity(y) + 1 / len(y), seed)


def by_hardness(X: np.ndarray, y: np.ndarray, seed: int | None, threads: int) -> Sampler:
    """Rows that a quick pilot model doubts come first, then those of rare classes."""
    rows = by_rarity(y, seed).draw(PILOT_ROWS).rows
    if len(np.unique(y)) < 2 or not np.ptp(X[rows], axis=0).any():
        return by_rarity(y, seed)
    pilot = CatBoostClassifier(
        iterations=60,
        depth=5,
        learning_rate=0.4,
        border_count=64,
        random_seed=seed,
        thread_count=threads,
        verbose=False,
        allow_writing_files=False,
    ).fit(X[rows], y[rows])
    truth = np.searchsorted(pilot.classes_, y)
    belief = pilot.predict_proba(X.view(), thread_count=threads)[np.arange(len(y)), truth]
    doubt = (1 - belief) ** 0.75 + 1e-9
    return Sampler(y, 0.75 * doubt / doubt.sum() + 0.2 * _rarity(y) + 0.05 / len(y), seed)


def _rarity(y: np.ndarray) -> np.ndarray:
    inverse = 1 / np.bincount(y)[y]
    return inverse / inverse.sum()
