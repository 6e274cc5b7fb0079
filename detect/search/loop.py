"""The one search loop. It owns the budget, the cache, the workers and the trace.

An optimiser explores with a cheap model on a small sample. Its best candidates then race with a
better model on growing samples, against the choice that needs no search.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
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
from wsnlab.detect.model.fitting import Estimator, for_numbers, prepared
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.optimisers.choice import OptimiserLike, optimiser_class
from wsnlab.detect.optimisers.random_search import RandomSearch
from wsnlab.detect.search import Candidate, Trace, race
from wsnlab.detect.search.cache import Cache, file_for
from wsnlab.detect.search.objective import Cost, Model, Objective
from wsnlab.detect.search.validation import Samples


@dataclass(frozen=True)
class Exploration:
    """What one optimiser tried."""

    costs: list[float]  # of each evaluation, in order
    scored: dict[Candidate, float]

    @property
    def best(self) -> Candidate:
        return min(self.scored, key=self.scored.__getitem__)


class Search(MetaEstimatorMixin, BaseEstimator, ABC):
    """What the selector and the tuner share. A subclass says what a position means."""

    _exploring_folds = 2

    estimator: Estimator
    draft: Estimator | None
    optimiser: OptimiserLike
    budget: int
    population: int
    rows: Sequence[int] | None
    finalists: int
    metric: str
    size_weight: float
    random_state: Any
    n_jobs: int | None
    progress: Callable[[int, int], None] | None
    patience: int | None = None  # these have defaults here, since older saved models lack them
    resume: bool = False

    @abstractmethod
    def _cube(self, kind: type[Optimiser]) -> tuple[int, bool]:
        """The dimensions of a position, and whether they are bits."""

    @abstractmethod
    def _decode(self, position: np.ndarray, binary: bool) -> Candidate:
        """The candidate that a position stands for."""

    @abstractmethod
    def _incumbent(self) -> Candidate | None:
        """What one would use without a search, if that is allowed."""

    @abstractmethod
    def model_of(self, candidate: Candidate, estimator: Estimator) -> Model:
        """The estimator and the columns that a candidate stands for, and its size."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = True  # if the estimator does
        return tags

    def samples(self, X: Any, y: Any, groups: Any = None) -> Samples:
        """Check the training rows and the settings. Every other step comes after this one."""
        choose("metric", self.metric, METRICS)
        X, y = validate_data(self, X, y, ensure_all_finite="allow-nan")
        check_classification_targets(y)
        check_consistent_length(y, groups)
        self.classes_, y = np.unique(y, return_inverse=True)
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        self._threads = effective_n_jobs(self.n_jobs)
        return Samples(X, y, groups, self._seed, self._threads)

    def objective(
        self, samples: Samples, estimator: Estimator, rows: int | None, folds: int = 2
    ) -> Objective:
        """The cost of a candidate for `estimator`, on a sample of `rows` rows or on all."""
        validation = samples.validation(rows, estimator, folds)
        estimator, metric = self._prepared(estimator), self.metric.lower()
        return Objective(self.model_of, estimator, validation, metric, self.size_weight)

    def cheap_objective(self, samples: Samples) -> Objective:
        """What the optimiser minimises."""
        draft = self.estimator if self.draft is None else self.draft
        return self.objective(
            samples, draft, self.rows[0] if self.rows else None, self._exploring_folds
        )

    def some(self, count: int) -> list[Candidate]:
        """Candidates drawn at random, and the same each time."""
        dimensions, binary = self._cube(RandomSearch)
        positions = np.random.default_rng(0).random((count, dimensions))
        return [self._decode(position, binary) for position in positions]

    def file_of(self, objective: Objective) -> Path | None:
        """Where the costs of `objective` are kept, if this search resumes."""
        if not self.resume:
            return None
        pricing = [getattr(self, name, None) for name in ("log_size", "space")]
        model = type(objective.estimator).__name__, objective.estimator.get_params()
        return file_for(objective.validation, model, self.metric, self.size_weight, pricing)

    def explore(
        self,
        kind: type[Optimiser],
        known: Cache,
        seed: int,
        goes_on: Callable[[Exploration], bool] = lambda _: True,
    ) -> Exploration:
        """Run an optimiser until its budget is spent, or until `goes_on` says no."""
        dimensions, binary = self._cube(kind)
        optimiser = kind(
            dimensions, self.budget, population=self.population, binary=binary, seed=seed
        )
        found = Exploration([], {})
        while not optimiser.done and goes_on(found):
            self._report(len(found.costs))
            batch = [self._decode(position, binary) for position in optimiser.ask()]
            costs = known.costs(batch)
            found.scored.update(zip(batch, costs, strict=True))
            found.costs.extend(costs)
            optimiser.tell(np.array(costs))
        optimiser.close()
        self._report(self.budget)
        return found

    @property
    def _rounds(self) -> Sequence[int]:
        """The rows of each round of the race."""
        return self.rows[1:] if self.rows else ()

    def _prepared(self, estimator: Estimator) -> Estimator:
        return prepared(for_numbers(estimator, self.classes_.tolist()), self._seed, 1)

    def _search(self, samples: Samples) -> tuple[Candidate, dict[Candidate, Cost]]:
        """The winner, and the costs in the race's last round. The record is left in `trace_`."""
        start, kind = time.process_time(), optimiser_class(self.optimiser)
        # The libraries release the interpreter's lock, so threads share the data at no cost.
        with threadpool_limits(1), ThreadPoolExecutor(self._threads, initializer=_alone) as pool:
            cheap = self.cheap_objective(samples)
            cost_of = cache(cheap) if self.patience else cheap
            known = Cache(cost_of, pool.map, self.file_of(cheap))
            defaults = cache(replace(cheap, estimator=self._prepared(self.estimator)))

            def goes_on(found: Exploration) -> bool:
                if not self.patience or len(found.costs) < self.patience:
                    return True
                return race.shows_promise(cost_of(found.best), defaults(()))

            found = self.explore(kind, known, self._seed, goes_on)
            if goes_on(found):
                last = self._race(samples, self._finalists(found), pool)
            else:
                last = {(): defaults(())}
        best = race.winner(last, self._incumbent()) if last else found.best
        cost = last[best].value if last else found.scored[best]
        earlier = sum(known.recalled[c].seconds for c in found.scored if c in known.recalled)
        spent = time.process_time() - start
        self.trace_ = Trace(found.costs, len(found.scored), cost, spent, earlier)
        self._report(self.budget + len(self._rounds))
        return best, last

    def _finalists(self, found: Exploration) -> list[Candidate]:
        return sorted(found.scored, key=found.scored.__getitem__)[: max(1, self.finalists)]

    def _race(
        self, samples: Samples, field: list[Candidate], pool: ThreadPoolExecutor
    ) -> dict[Candidate, Cost]:
        """After each round, at most half of the finalists go on. It ends early if none do."""
        incumbent, costs = self._incumbent(), dict[Candidate, Cost]()
        for stage, rows in enumerate(self._rounds, 1):
            runners = list(dict.fromkeys(field if incumbent is None else [incumbent, *field]))
            objective = self.objective(samples, self.estimator, rows)
            costs = dict(zip(runners, pool.map(objective, runners), strict=True))
            self._report(self.budget + stage)
            if not (field := race.survivors(costs, incumbent)[: max(1, self.finalists >> stage)]):
                break
        return costs

    def _report(self, done: int) -> None:
        if self.progress:
            self.progress(done, self.budget + len(self._rounds))


def _alone() -> None:
    """OpenMP keeps its limit for each thread, so each worker sets its own."""
    threadpool_limits(1, user_api="openmp")
