"""What all optimisers share: ask and tell, the bounds, the budget and the best so far."""

from abc import ABC, abstractmethod
from collections.abc import Generator

import numpy as np

Batches = Generator[np.ndarray, np.ndarray, None]
"""Yields positions, one a row, and is sent their costs."""


class Optimiser(ABC):
    """Minimises a cost over the unit cube, in exactly `budget` evaluations.

    A subclass writes `search`, in which `costs = yield positions` evaluates a batch.
    Where `binary` is true, the cost reads each coordinate as a bit: 1 above 0.5.
    """

    def __init__(
        self,
        dimensions: int,
        budget: int,
        *,
        population: int = 30,
        binary: bool = False,
        seed: int | None = None,
    ) -> None:
        self.dimensions = dimensions
        self.budget = budget
        self.population = population
        self.binary = binary
        self.rng = np.random.default_rng(seed)
        self.evaluations = 0
        self.best = np.full(dimensions, np.nan)
        self.best_cost = np.inf
        self._batches = self.search()
        self._batch: np.ndarray | None = None

    @abstractmethod
    def search(self) -> Batches:
        """Yield batches inside the unit cube, without end."""

    @property
    def done(self) -> bool:
        """Whether the budget is spent."""
        return self.evaluations >= self.budget

    def ask(self) -> np.ndarray:
        """The next candidates. The last batch is cut to fit the budget."""
        if self._batch is None:
            self._batch = next(self._batches)
        return self._batch[: self.budget - self.evaluations].copy()

    def tell(self, costs: np.ndarray) -> None:
        """Take the costs of the candidates last asked for."""
        positions, costs = self.ask(), np.array(costs, dtype=float)
        if len(costs) != len(positions):
            raise ValueError(f"got {len(costs)} costs for {len(positions)} candidates")
        self.evaluations += len(costs)
        if costs.min() < self.best_cost:
            self.best, self.best_cost = positions[costs.argmin()], float(costs.min())
        if not self.done:
            self._batch = self._batches.send(costs)
