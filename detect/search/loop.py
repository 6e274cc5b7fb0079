"""The one search loop. It owns the budget, the cache, the workers and the trace.

An optimiser explores with a cheap model on a small sample. Its best candidates are then scored
again with the real model on growing samples, against the choice that needs no search.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data
from threadpoolctl import threadpool_limits

from wsnlab.detect.errors import choose
from wsnlab.detect.evaluation.scores import METRICS
from wsnlab.detect.model.fitting import Estimator, for_numbers, prepared, takes_hard_rows
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.search import Trace
from wsnlab.detect.search.sampling import by_hardness, uniform
from wsnlab.detect.search.validation import Validation, sides

Candidate = tuple[Any, ...]


class Search(MetaEstimatorMixin, BaseEstimator, ABC):
    """What the selector and the tuner share. A subclass says what a position means."""

    _exploring_folds = 2

    estimator: Estimator
    draft: Estimator | None
    optimiser: str | type[Optimiser]
    budget: int
    population: int
    rows: Sequence[int]
    finalists: int
    metric: str
    size_weight: float
    random_state: Any
    n_jobs: int | None
    progress: Callable[[int, int], None] | None

    @abstractmethod
    def _cube(self) -> tuple[int, bool]:
        """The dimensions of a position, and whether they are bits."""

    @abstractmethod
    def _decode(self, position: np.ndarray) -> Candidate:
        """The candidate that a position stands for."""

    @abstractmethod
    def _incumbents(self) -> list[Candidate]:
        """What one would use without a search."""

    @abstractmethod
    def _judge(
        self, candidate: Candidate, estimator: Estimator, validation: Validation
    ) -> tuple[float, float]:
        """A candidate's error and its size."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True  # if the estimator does
        return tags

    def _optimiser_class(self) -> type[Optimiser]:
        kind = self.optimiser
        return choose("optimiser", kind, OPTIMISERS) if isinstance(kind, str) else kind

    def _checked(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The features as an array, and the labels as class numbers."""
        choose("metric", self.metric, METRICS)
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        self._threads = effective_n_jobs(self.n_jobs)
        return X, y

    def _search(self, X: np.ndarray, y: np.ndarray, groups: Any) -> Candidate:
        """Find the best candidate, and leave the record in `trace_`."""
        scored = self._finals(X, y, groups)
        return min(scored, key=scored.__getitem__)

    def _finals(self, X: np.ndarray, y: np.ndarray, groups: Any) -> dict[Candidate, float]:
        """The cost of each candidate in the last round."""
        start, seed = time.process_time(), self._seed
        check_consistent_length(y, groups)
        side = sides(X, y, groups, seed)
        hard, plain = by_hardness(X, y, seed, self._threads), uniform(y, seed)

        def cost_on(
            rows: int, estimator: Estimator, folds: int = 2
        ) -> Callable[[Candidate], float]:
            training = (hard if takes_hard_rows(estimator) else plain).draw(rows)
            validation = Validation(
                X, y, side, training, hard.draw(2 * rows), self.metric.lower(), folds
            )
            estimator = prepared(for_numbers(estimator, self.classes_.tolist()), seed, 1)
            return partial(self._cost, estimator, validation)

        # The libraries release the interpreter's lock, so threads share the data at no cost.
        with threadpool_limits(1), ThreadPoolExecutor(self._threads, initializer=_alone) as pool:
            draft = self.estimator if self.draft is None else self.draft
            cheap = cost_on(self.rows[0], draft, self._exploring_folds)
            scored, costs = self._explore(cheap, pool, seed)
            distinct = len(scored)
            for stage, rows in enumerate(self.rows[1:]):
                field = list(dict.fromkeys([*self._incumbents(), *self._finalists(scored, stage)]))
                again = pool.map(cost_on(rows, self.estimator), field)
                scored = dict(zip(field, again, strict=True))
                self._report(self.budget + stage + 1)
        self.trace_ = Trace(costs, distinct, min(scored.values()), time.process_time() - start)
        return scored

    def _finalists(self, scored: dict[Candidate, float], stage: int) -> list[Candidate]:
        return sorted(scored, key=scored.__getitem__)[: max(1, self.finalists >> stage)]

    def _explore(
        self, cost: Callable[[Candidate], float], pool: ThreadPoolExecutor, seed: int
    ) -> tuple[dict[Candidate, float], list[float]]:
        dimensions, binary = self._cube()
        optimiser = self._optimiser_class()(
            dimensions, self.budget, population=self.population, binary=binary, seed=seed
        )
        scored: dict[Candidate, float] = {}
        costs: list[float] = []
        while not optimiser.done:
            self._report(len(costs))
            batch = [self._decode(position) for position in optimiser.ask()]
            new = [candidate for candidate in dict.fromkeys(batch) if candidate not in scored]
            scored.update(zip(new, pool.map(cost, new), strict=True))
            costs += [scored[candidate] for candidate in batch]
            optimiser.tell(np.array(costs[-len(batch) :]))
        self._report(len(costs))
        return scored, costs

    def _cost(self, estimator: Estimator, validation: Validation, candidate: Candidate) -> float:
        error, size = self._judge(candidate, estimator, validation)
        return (1 - self.size_weight) * error + self.size_weight * size

    def _report(self, done: int) -> None:
        if self.progress:
            self.progress(done, self.budget + len(self.rows) - 1)


def _alone() -> None:
    """OpenMP keeps its limit for each thread, so each worker sets its own."""
    threadpool_limits(1, user_api="openmp")
