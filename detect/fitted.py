"""Ask any fitted classifier in one way. This loads no library that the classifier does not use."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsnlab.detect.errors import DataError


@dataclass(frozen=True)
class Fitted:
    """A classifier that saw some of the classes 0 to `count` - 1, and answers for all."""

    model: Any
    seen: np.ndarray  # rising
    count: int
    context: Any = None  # of the rows that it is about to be asked, if it takes one

    def probabilities(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        result = np.zeros((len(X), self.count))
        result[:, self.seen] = self._of_seen(X, threads)
        return result

    def predict(self, X: np.ndarray, threads: int = 1) -> np.ndarray:
        return self.seen[self._of_seen(X, threads).argmax(axis=1)]

    def _of_seen(self, X: np.ndarray, threads: int) -> np.ndarray:
        if not len(X):
            return np.zeros((0, len(self.seen)))
        more = {} if self.context is None else {"context": self.context}
        if is_catboost(self.model):
            rows = with_categories(X, self.model.get_cat_feature_indices())
            known = self.model.predict_proba(rows, thread_count=threads)
        elif hasattr(self.model, "predict_proba"):
            known = np.asarray(self.model.predict_proba(X, **more))
        else:
            known = self._as_certain(np.ravel(self.model.predict(X, **more)))
        if known.shape != (len(X), len(self.seen)):
            raise DataError(
                f"{type(self.model).__name__} answered in the shape {known.shape}. It must answer "
                f"{len(X):,} rows, with a column for each of {len(self.seen)} classes."
            )
        order = np.asarray(getattr(self.model, "classes_", ()))
        if hasattr(self.model, "predict_proba") and order.shape == self.seen.shape:
            known = known[:, np.argsort(order)]  # a user's class may have any order
        # Threads add votes up in any order. Rounding keeps a tie a tie, whatever their number.
        return known.round(12)

    def _as_certain(self, answers: np.ndarray) -> np.ndarray:
        known = answers[:, None] == np.arange(len(self.seen))
        if (strange := answers[~known.any(axis=1)]).size:
            raise DataError(
                f"{type(self.model).__name__} predicted {strange.tolist()[0]!r}. It must give the "
                f"class numbers that it was fitted on, 0 to {len(self.seen) - 1}."
            )
        return known.astype(float)


def with_categories(X: np.ndarray, columns: Sequence[int]) -> Any:
    """`X` for CatBoost, which takes a category only as a whole number, and locks its input."""
    if not len(columns):
        return X.view()
    import pandas as pd

    return pd.DataFrame(X).astype(dict.fromkeys(columns, int))


def is_catboost(model: Any) -> bool:
    return "catboost" in sys.modules and isinstance(model, sys.modules["catboost"].CatBoost)
