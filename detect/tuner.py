"""Hyperparameter tuning by any optimiser, as a scikit-learn classifier."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.fitting import Estimator, fit_sampled, for_numbers
from wsnlab.detect.model.parts import copied
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.optimisers.choice import OptimiserLike
from wsnlab.detect.optimisers.gswo import GSWO
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.loop import Search
from wsnlab.detect.search.objective import Model
from wsnlab.detect.space import Range


class Tuner(ClassifierMixin, Search):
    """Finds the parameters in `space` that suit `estimator`, and then fits it with them.

    The search runs as `Selector`'s does, and the estimator's own parameters are always a finalist.
    A candidate's size is the mean of its `costly` parameters, each scaled to [0, 1]. `quantised`
    searches over each range's bits; by default only GSWO does, as in its paper. `trim` may change a
    candidate's parameters before it is tried, for limits that span several ranges. With `patience`,
    the search stops after so many candidates unless one leads those own parameters by more than
    its standard error.

    After `fit`, `best_params_` holds the changes that won, and `trace_` records the search.
    """

    _exploring_folds = 1  # a candidate is a whole model, and costs ten times what a draft does

    def __init__(
        self,
        estimator: Estimator,
        space: Mapping[str, Range],
        *,
        draft: Estimator | None = None,
        optimiser: OptimiserLike = "gswo",
        quantised: bool | None = None,
        trim: Callable[[dict], dict] | None = None,
        budget: int = 26,
        population: int = 6,
        rows: Sequence[int] | None = (2000, 12_000),
        finalists: int = 2,
        metric: str = "macro_f1",
        size_weight: float = 0.004,
        refit: bool = True,
        patience: int | None = None,
        resume: bool = False,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.estimator = estimator
        self.space = space
        self.draft = draft
        self.optimiser = optimiser
        self.quantised = quantised
        self.trim = trim
        self.budget = budget
        self.population = population
        self.rows = rows
        self.finalists = finalists
        self.metric = metric
        self.size_weight = size_weight
        self.refit = refit
        self.patience = patience
        self.resume = resume
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> "Tuner":
        """Rows of one group, or else identical rows, stay on one side in validation."""
        if not self.space:
            raise DataError("There is nothing to tune. Give a space of at least one Range.")
        samples = self.samples(X, y, groups)
        self.best_params_ = dict(self._search(samples)[0])
        if self.refit:
            best = for_numbers(self.estimator, self.classes_.tolist())
            best.set_params(**self.best_params_)
            self.fitted_ = fit_sampled(best, samples.X, samples.y, None, self._seed, self._threads)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "fitted_")
        X = validate_data(self, X, reset=False, ensure_all_finite="allow-nan")
        return self.fitted_.probabilities(X, self._threads)

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _cube(self, kind: type[Optimiser]) -> tuple[int, bool]:
        by_default = issubclass(kind, GSWO)
        quantised = by_default if self.quantised is None else self.quantised
        return sum(span.bits if quantised else 1 for span in self.space.values()), quantised

    def _decode(self, position: np.ndarray, binary: bool) -> Candidate:
        shares = position.tolist()
        if binary:
            # Equations 17 to 19 of the GSWO paper, with 2^bits - 1 steps, to reach the top.
            ends = np.cumsum([span.bits for span in self.space.values()])
            words = np.split(position > 0.5, ends[:-1])
            shares = [int(np.polyval(word * 1, 2)) / (2 ** len(word) - 1) for word in words]
        pairs = zip(self.space.items(), shares, strict=True)
        params = {name: span.at(share) for (name, span), share in pairs}
        return tuple((self.trim(params) if self.trim else params).items())

    def _incumbent(self) -> Candidate:
        return ()

    def model_of(self, candidate: Candidate, estimator: Estimator) -> Model:
        estimator = copied(estimator).set_params(**dict(candidate))
        params = estimator.get_params()
        sizes = [span.size(params.get(name)) for name, span in self.space.items() if span.costly]
        return Model(estimator, range(self.n_features_in_), float(np.mean(sizes)) if sizes else 0.0)
