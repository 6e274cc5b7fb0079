"""Feature selection by any optimiser, as a scikit-learn transformer."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.fitting import Estimator
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.optimisers.choice import OptimiserLike
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.loop import Search
from wsnlab.detect.search.objective import Model
from wsnlab.detect.search.validation import Samples


class Selector(SelectorMixin, Search):
    """Keeps the columns that minimise (1 - size_weight) x error + size_weight x share kept.

    The `optimiser` is a name, a Python file or a class. It spends `budget` evaluations, fitting
    `draft` (default: `estimator`) on `rows[0]` rows. The `finalists` then race against the set of
    all columns, with `estimator` on `rows[1]` rows, the better half on `rows[2]`, and so on. With
    `rows=None` it explores on all rows, and there is no race. `metric` is "macro_f1", "accuracy" or
    "macro_precision". `log_size` puts log10 of the share in its place, as BCOA-MLID does.
    `resume` keeps each cost on disk for the next `fit`. It cannot see an edit to your own class.

    After `fit`, `support_` marks the columns kept and `trace_` records the search.
    """

    def __init__(
        self,
        estimator: Estimator,
        *,
        draft: Estimator | None = None,
        optimiser: OptimiserLike = "gswo",
        budget: int = 240,
        population: int = 15,
        min_features: int = 1,
        max_features: int | None = None,
        rows: Sequence[int] | None = (4000, 10_000),
        finalists: int = 3,
        metric: str = "macro_f1",
        size_weight: float = 0.004,
        log_size: bool = False,
        resume: bool = False,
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
        self.resume = resume
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> "Selector":
        """Rows of one group, or else identical rows, stay on one side in validation."""
        best, _ = self._search(self.samples(X, y, groups))
        self.support_ = np.isin(np.arange(self.n_features_in_), best)
        return self

    def samples(self, X: Any, y: Any, groups: Any = None) -> Samples:
        samples = super().samples(X, y, groups)
        self._most = self.n_features_in_ if self.max_features is None else self.max_features
        if self.min_features < 1 or (
            self.max_features is not None and self._most < self.min_features
        ):
            raise DataError(
                f"Cannot keep at least {self.min_features} features and at most {self._most}."
            )
        return samples

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def _cube(self, kind: type[Optimiser]) -> tuple[int, bool]:
        return self.n_features_in_, True

    def _decode(self, position: np.ndarray, binary: bool) -> Candidate:
        """The positions above a half, or the highest ones where those are too few or too many."""
        count = min(max(np.count_nonzero(position > 0.5), self.min_features), self._most)
        return tuple(sorted(np.argsort(-position, kind="stable")[:count].tolist()))

    def _incumbent(self) -> Candidate | None:
        return tuple(range(self.n_features_in_)) if self._most >= self.n_features_in_ else None

    def model_of(self, candidate: Candidate, estimator: Estimator) -> Model:
        share = len(candidate) / self.n_features_in_
        return Model(estimator, candidate, float(np.log10(share)) if self.log_size else share)
