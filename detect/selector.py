"""Feature selection by any optimiser, as a scikit-learn transformer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.fitting import Estimator
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.search.loop import Candidate, Search
from wsnlab.detect.search.validation import Validation


class Selector(SelectorMixin, Search):
    """Keeps the columns that minimise (1 - size_weight) x error + size_weight x share kept.

    The optimiser spends `budget` evaluations, fitting `draft` (default: `estimator`) on `rows[0]`
    rows. The `finalists` and the set of all columns are then scored with `estimator` on `rows[1]`
    rows, the better half on `rows[2]`, and so on. `metric` is "macro_f1", "accuracy" or
    "macro_precision". `log_size` puts log10 of the share in its place, as BCOA-MLID does.

    After `fit`, `support_` marks the columns kept and `trace_` records the search.
    """

    def __init__(
        self,
        estimator: Estimator,
        *,
        draft: Estimator | None = None,
        optimiser: str | type[Optimiser] = "gswo",
        budget: int = 240,
        population: int = 15,
        min_features: int = 1,
        max_features: int | None = None,
        rows: Sequence[int] = (4000, 10_000),
        finalists: int = 3,
        metric: str = "macro_f1",
        size_weight: float = 0.004,
        log_size: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.estimator = estimator
        self.draft = draft
        self.optimiser = optimiser
        self.budget = budget
        self.population = population
        self.min_features = min_features
        self.max_features = max_features
        self.rows = rows
        self.finalists = finalists
        self.metric = metric
        self.size_weight = size_weight
        self.log_size = log_size
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> "Selector":
        """Rows of one group, or else identical rows, stay on one side in validation."""
        X, y = self._checked(X, y)
        self._most = X.shape[1] if self.max_features is None else self.max_features
        if self.min_features < 1 or (
            self.max_features is not None and self._most < self.min_features
        ):
            raise DataError(
                f"Cannot keep at least {self.min_features} features and at most {self._most}."
            )
        self.support_ = np.isin(np.arange(X.shape[1]), self._search(X, y, groups))
        return self

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _cube(self) -> tuple[int, bool]:
        return self.n_features_in_, True

    def _decode(self, position: np.ndarray) -> Candidate:
        """The positions above a half, or the highest ones where those are too few or too many."""
        count = np.clip(np.count_nonzero(position > 0.5), self.min_features, self._most)
        return tuple(sorted(np.argsort(-position, kind="stable")[:count].tolist()))

    def _incumbents(self) -> list[Candidate]:
        return [tuple(range(self.n_features_in_))] if self._most >= self.n_features_in_ else []

    def _judge(
        self, candidate: Candidate, estimator: Estimator, validation: Validation
    ) -> tuple[float, float]:
        share = len(candidate) / self.n_features_in_
        size = float(np.log10(share)) if self.log_size else share
        return validation.error(estimator, np.array(candidate)), size
