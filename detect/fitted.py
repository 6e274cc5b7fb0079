"""Ask any fitted classifier in one way. This loads no library that the classifier does not use."""

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Fitted:
    """A classifier that saw some of the classes 0 to `count` - 1, and answers for all."""

    model: Any
    seen: np.ndarray  # rising
    count: int

    def probabilities(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        result = np.zeros((len(X), self.count))
        result[:, self.seen] = self._of_seen(X, threads)
        return result

    def predict(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.seen[self._of_seen(X, threads).argmax(axis=1)]

    def _of_seen(self, X: np.ndarray, threads: int) -> np.ndarray:
        if not len(X):
            return np.zeros((0, len(self.seen)))
        if is_catboost(self.model):
            known = self.model.predict_proba(X.view(), thread_count=threads)  # it locks its input
        elif hasattr(self.model, "predict_proba"):
            known = self.model.predict_proba(X)
        else:
            known = np.eye(len(self.seen))[self.model.predict(X).astype(int)]
        # Threads add votes up in any order. Rounding keeps a tie a tie, whatever their number.
        return known.round(12)


def is_catboost(model: Any) -> bool:
    return "catboost" in sys.modules and isinstance(model, sys.modules["catboost"].CatBoost)
