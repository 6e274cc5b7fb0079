"""The firefly algorithm: Yang, 2008. Equation numbers are those of the FA-ML paper."""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser


class Firefly(Optimiser):
    """Each firefly flies toward every brighter one, the more so the nearer it is."""

    def search(self) -> Batches:
        flies = self.scatter()
        costs = yield flies
        for progress in self.schedule():
            flies = self.fly(flies, costs, alpha=1 - progress)
            costs = yield flies

    def fly(self, flies: np.ndarray, costs: np.ndarray, alpha: float) -> np.ndarray:
        """The pulls of the brighter flies, dimmest first, and then one random step."""
        absorption = 1 / self.dimensions  # gamma; squared distances grow with D
        moved = flies.copy()
        for j in np.argsort(-costs, kind="stable"):
            dimmer = costs > costs[j]
            toward = flies[j] - moved[dimmer]  # (5) as printed has the other sign, and repels
            attraction = np.exp(-absorption * np.sum(toward**2, axis=1))  # (4), (6); beta0 = 1
            moved[dimmer] += attraction[:, None] * toward  # (5)
        return self.confine(moved + alpha * (self.rng.random(flies.shape) - 0.5))  # (5)
