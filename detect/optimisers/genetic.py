"""A genetic algorithm, with the operators of section 4.1.2 of the GSWO-CatBoost paper."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser, fittest

CROSSOVER_RATE = 0.9


def mutate(genes: np.ndarray, binary: bool, rng: np.random.Generator) -> np.ndarray:
    """With chance 1 / D, flip each bit or draw each number anew."""
    mutates = rng.random(genes.shape) < 1 / max(genes.shape[1], 2)
    return np.where(mutates, 1 - genes if binary else rng.random(genes.shape), genes)


class Genetic(Optimiser):
    """Tournaments, one-point crossover and mutation; the fittest of both generations live on."""

    def search(self) -> Batches:
        parents = self.scatter()
        costs = yield parents
        while True:
            children = self.breed(parents, costs)
            child_costs = yield children
            parents, costs = fittest(
                np.vstack([children, parents]), np.append(child_costs, costs), self.population
            )

    def breed(self, parents: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """A child for each place in the population, from the winners of two duels."""
        count = len(parents)
        first, second = self.rng.integers(count, size=(2, 2, count))
        mothers, fathers = parents[np.where(costs[first] <= costs[second], first, second)]
        cut = self.rng.integers(1, max(self.dimensions, 2), size=(count, 1))
        crosses = self.rng.random((count, 1)) < CROSSOVER_RATE
        children = np.where(crosses & (np.arange(self.dimensions) >= cut), fathers, mothers)
        return mutate(children, self.binary, self.rng)
