"""What all optimisers share: ask and tell, the bounds, the budget and the best so far."""

import math
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from wsnlab.detect.errors import DataError
from wsnlab.detect.own_code import described

Batches = Generator[np.ndarray, np.ndarray, None]
"""Yields positions, one a row, and is sent their costs."""

CENTRE = 0.5
"""The threshold of a bit, and the origin of every equation that multiplies a position.

Such equations pull toward their origin. At the cube's corner that would be the empty subset.
"""


def gap(
    leader: np.ndarray, follower: np.ndarray, c: np.ndarray, m: np.ndarray | float = 1.0
) -> np.ndarray:
    """The distance |c X* - m X| by which whales, wolves, chimps and sine-cosine move."""
    return np.abs(c * (leader - CENTRE) - m * (follower - CENTRE))


def fittest(positions: np.ndarray, costs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` cheapest positions and their costs, best first. Earlier rows win ties."""
    order = np.argsort(costs, kind="stable")[:count]
    return positions[order], costs[order]


class Optimiser(ABC):
    """Minimises a cost over the unit cube, in exactly `budget` evaluations.

    A subclass writes `search`, in which `costs = yield positions` evaluates a batch.
    Where `binary` is true, the cost reads each coordinate as a bit: 1 above 0.5.
    A cost that is infinite or NaN marks a candidate that failed.

    Parameters
    ----------
    dimensions, budget : int
        The coordinates of a position, and the number of positions to evaluate.
    population : int
        The size of a batch, for an optimiser that has a population.
    binary : bool
        Whether the coordinates are read as bits.
    seed : int, optional
        Fixes `rng`, from which `search` draws every random number.

    Examples
    --------
    >>> class Guess(Optimiser):
    ...     def search(self):
    ...         while True:
    ...             yield self.rng.random((self.population, self.dimensions))
    """

    needs: tuple[str, ...] = ()  # the optional libraries that it uses

    def __init__(
        self,
        dimensions: int,
        budget: int,
        *,
        population: int = 30,
        binary: bool = False,
        seed: int | None = None,
    ) -> None:
        for name, value, least in (
            ("dimensions", dimensions, 1),
            ("budget", budget, 1),
            ("population", population, 2),
        ):
            if value < least:
                raise DataError(f"an optimiser's {name} must be at least {least}, not {value}")
        self.dimensions = dimensions
        self.budget = budget
        self.population = population
        self.binary = binary
        self.rng = np.random.default_rng(seed)
        self.evaluations = 0
        self.best = np.full(dimensions, np.nan)
        self.best_cost = np.inf
        self._worst_cost = -np.inf
        self._batches: Batches | None = None
        self._batch: np.ndarray | None = None

    @abstractmethod
    def search(self) -> Batches:
        """Yield batches inside the unit cube, for at least the whole budget."""

    @classmethod  # noqa: B027
    def check_installed(cls) -> None:
        """Refuse now if a library is missing, and not when an earlier search is done."""

    @classmethod
    def per_iteration(cls, population: int) -> int:
        """The evaluations that one iteration costs."""
        return population

    @classmethod
    def budget_for(cls, population: int, iterations: int) -> int:
        """The evaluations that a first population and `iterations` updates of it cost."""
        return population + iterations * cls.per_iteration(population)

    @property
    def iterations(self) -> int:
        """The updates that the budget pays for, the last perhaps in part."""
        return math.ceil((self.budget - self.population) / self.per_iteration(self.population))

    @property
    def done(self) -> bool:
        """Whether the budget is spent."""
        return self.evaluations >= self.budget

    def ask(self) -> np.ndarray:
        """The next candidates. The last batch is cut to fit the budget."""
        if self._batch is None:
            self._batch = self._next_batch(None)
        return self._batch[: self.budget - self.evaluations].copy()

    def tell(self, costs: np.ndarray) -> None:
        """Take the costs of the candidates last asked for."""
        positions, costs = self.ask(), np.array(costs, dtype=float)
        if len(costs) != len(positions):
            raise ValueError(f"got {len(costs)} costs for {len(positions)} candidates")
        failed = ~np.isfinite(costs)
        costs[failed] = np.inf
        if costs.min() < self.best_cost or not self.evaluations:
            self.best, self.best_cost = positions[costs.argmin()], float(costs.min())
        self.evaluations += len(costs)
        # Updates subtract costs, so a failure is passed on as just worse than any cost seen.
        self._worst_cost = costs[~failed].max(initial=self._worst_cost)
        stand_in = self._worst_cost if np.isfinite(self._worst_cost) else 1e30
        costs[failed] = np.nextafter(stand_in, np.inf)
        if self.done:
            self.close()
        else:
            self._batch = self._next_batch(costs)

    def close(self) -> None:
        """End the search, and free what it holds."""
        if self._batches is not None:
            self._batches.close()

    def _next_batch(self, costs: Any) -> np.ndarray:
        """Whatever `search` does wrong becomes one message."""
        try:
            self._batches = self._batches or self.search()
            if not isinstance(self._batches, Generator):
                raise self._fault("has a `search` with no `yield`. Write costs = yield positions")
            batch = np.array(self._batches.send(costs), dtype=float)
        except StopIteration:
            raise self._fault(
                f"stopped after {self.evaluations:,} of {self.budget:,} evaluations. "
                "Let `search` go on until the budget is spent, as in `while True:`"
            ) from None
        except DataError:
            raise
        except Exception as error:
            raise self._fault(f"failed with {described(error).rstrip('.')}. Mend it") from error
        if batch.ndim != 2 or batch.shape[1] != self.dimensions or not len(batch):
            raise self._fault(
                f"yielded the shape {batch.shape}. Yield one or more rows, "
                f"each of self.dimensions ({self.dimensions}) numbers"
            )
        if (outside := batch[~((batch >= 0) & (batch <= 1))]).size:
            fix = "Look for 0 / 0" if np.isnan(outside[0]) else "Yield self.confine(positions)"
            raise self._fault(f"yielded {outside[0]:g}, which is not from 0 to 1. {fix}")
        return batch

    def _fault(self, problem: str) -> DataError:
        return DataError(f"The optimiser {type(self).__name__} {problem}.")

    def schedule(self) -> Iterator[float]:
        """The papers' t / M for each iteration, with t counted from 0."""
        return (t / self.iterations for t in range(self.iterations))

    def scatter(self) -> np.ndarray:
        """A population drawn uniformly from the cube."""
        return self.rng.random((self.population, self.dimensions))

    def confine(self, positions: np.ndarray) -> np.ndarray:
        """Clip to the cube. Bits stop at random just short of a wall, so that none tie in rank."""
        margin = 1e-9 * self.rng.random(positions.shape) if self.binary else 0.0
        return np.clip(positions, margin, 1 - margin)
