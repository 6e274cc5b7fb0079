"""The search for the best set of features at each price."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wsnlab.detect.model.fitting import Estimator
from wsnlab.detect.optimisers import Optimiser
from wsnlab.detect.optimisers.choice import OptimiserLike
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.cache import Cache
from wsnlab.detect.search.loop import Exploration, Search
from wsnlab.detect.search.objective import Model

# Added to the position of what was best under the last limit. It is then seldom given up, so
# that a short search improves on that set, and does not start again.
HEAD_START = 0.9


@dataclass(frozen=True)
class Tariff:
    """What the columns of a matrix cost. A measurement is paid for once, however many need it."""

    needs: Sequence[frozenset[str]]  # the measurements of each column
    prices: Mapping[str, float]

    def measurements(self, columns: Iterable[int]) -> frozenset[str]:
        return frozenset().union(*(self.needs[k] for k in columns))

    def price(self, measurements: Iterable[str]) -> float:
        return sum(self.prices[name] for name in sorted(measurements))

    def columns(self, measurements: frozenset[str]) -> Candidate:
        """All the columns that these measurements give."""
        return tuple(k for k, needs in enumerate(self.needs) if needs <= measurements)


class FrontSearch(Search):
    """Finds the columns with the lowest error under each of several rising `limits` on price.

    The optimiser spends `budget` evaluations under each limit. A position ranks the purchases,
    each of which is the measurements of some column, and they are made in that order while the
    limit allows. The `finalists` of each limit are judged again, as in `Selector`.

    After `fit`, `errors_` has the validation error of each finalist and of all columns together.
    """

    metric, size_weight = "macro_f1", 0.0

    def __init__(
        self,
        estimator: Estimator,
        tariff: Tariff,
        limits: Sequence[float],
        *,
        draft: Estimator | None,
        optimiser: OptimiserLike,
        budget: int,
        population: int,
        rows: Sequence[int],
        finalists: int,
        random_state: Any = None,
        n_jobs: int | None = None,
        progress: Callable[[int, int], None] | None = None,
    ) -> None:
        self.estimator = estimator
        self.tariff = tariff
        self.limits = limits
        self.draft = draft
        self.optimiser = optimiser
        self.budget = budget
        self.population = population
        self.rows = rows
        self.finalists = finalists
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: Any, groups: Any = None) -> "FrontSearch":
        self._purchases = list(dict.fromkeys(self.tariff.needs))
        _, costs = self._search(self.samples(X, y, groups))
        self.errors_ = {columns: cost.value for columns, cost in costs.items() if columns}
        return self

    def _cube(self, kind: type[Optimiser]) -> tuple[int, bool]:
        return len(self._purchases), True

    def _decode(self, position: np.ndarray, binary: bool) -> Candidate:
        held = np.array([each <= self._best for each in self._purchases])
        bought = frozenset[str]()
        for k in np.argsort(-position - HEAD_START * held, kind="stable"):
            if self.tariff.price(more := bought | self._purchases[k]) <= self._limit:
                bought = more
        return self.tariff.columns(bought)

    def _incumbent(self) -> Candidate:
        return tuple(range(self.n_features_in_))

    def model_of(self, candidate: Candidate, estimator: Estimator) -> Model:
        return Model(estimator, candidate, 0.0)

    def explore(self, kind: type[Optimiser], known: Cache, seed: int, *_: Any) -> Exploration:
        whole = Exploration([], {})
        self._best, self._leaders = frozenset[str](), list[Candidate]()
        for stage, limit in enumerate(self.limits):
            self._stage, self._limit = stage, limit
            found = super().explore(kind, known, seed + stage)
            whole = Exploration(whole.costs + found.costs, whole.scored | found.scored)
            self._best = self.tariff.measurements(whole.best)
            self._leaders += super()._finalists(found)
        return whole

    def _finalists(self, found: Exploration) -> list[Candidate]:
        return self._leaders

    def _report(self, done: int) -> None:
        if self.progress:
            total = len(self.limits) * self.budget + len(self._rounds)
            self.progress(self._stage * self.budget + done, total)
