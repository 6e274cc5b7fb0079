"""Genetic sacrificial whale optimisation: section 4.2 of the GSWO-CatBoost paper."""

import numpy as np

from wsnlab.detect.optimisers.base import CENTRE, Batches
from wsnlab.detect.optimisers.genetic import mutate
from wsnlab.detect.optimisers.whale import Whale


class GSWO(Whale):
    """Whales in three groups, a genetic branch, and removal of the most similar."""

    @classmethod
    def per_iteration(cls, population: int) -> int:
        """The whales and their children: the paper has 20 children to 30 whales."""
        return population + round(2 * population / 3)

    def search(self) -> Batches:
        whales = self.scatter()
        costs = yield whales
        for progress in self.schedule():
            spread = costs.max() - costs.min()  # (11)
            poor = costs > costs.max() - spread / 3  # (12)
            good = costs < costs.min() + spread / 3
            moved = self.swim(whales, progress, explores=poor[:, None], exploits=good[:, None])
            # Where all costs are equal both groups are empty, and any whale may be a parent.
            parents = (whales[group] if group.any() else whales for group in (good, poor))
            pool = np.vstack([moved, self.breed(*parents, progress=progress)])
            costs = yield pool
            alive = self.survivors(pool, costs)
            whales, costs = pool[alive], costs[alive]

    def breed(self, good: np.ndarray, poor: np.ndarray, *, progress: float) -> np.ndarray:
        """Children of a good whale, each with k genes of a poor one, and then mutated."""
        count = self.per_iteration(self.population) - self.population
        k = round(0.5 * self.dimensions - 0.4 * self.dimensions * progress)  # (14)
        mothers = good[self.rng.integers(len(good), size=count)]
        fathers = poor[self.rng.integers(len(poor), size=count)]
        crosses = self.rng.random(mothers.shape).argsort(axis=1) < k
        return mutate(np.where(crosses, fathers, mothers), self.binary, self.rng)

    def survivors(self, pool: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Who is left when one of each most similar pair has gone, but never the best."""
        from scipy.spatial.distance import pdist  # slow to load, and `list` needs only our name

        # (15), inverted. Between bits, the city-block distance is Hamming's.
        genes = pool > CENTRE if self.binary else pool
        unlikeness = pdist(genes, "cityblock") + pdist(costs[:, None], "cityblock")
        pairs = np.column_stack(np.triu_indices(len(pool), 1))
        pairs = pairs[np.argsort(unlikeness, kind="stable")]
        alive, best = np.ones(len(pool), dtype=bool), costs.argmin()
        for side in self.rng.integers(2, size=len(pool) - self.population):
            pair = pairs[alive[pairs].all(axis=1).argmax()]
            alive[pair[side] if pair[side] != best else pair[1 - side]] = False
        return alive
