"""The arithmetic optimisation algorithm: Abualigah and others, 2021."""

import numpy as np

from wsnlab.detect.optimisers.base import CENTRE, Batches, Optimiser

SCALE = 0.5  # (UB - LB) mu + LB on the unit cube, with mu = 0.5
SENSITIVITY = 5  # alpha


class Arithmetic(Optimiser):
    """Each coordinate of the best is divided or multiplied early on, and nudged later."""

    def search(self) -> Batches:
        yield self.scatter()
        for progress in self.schedule():
            accelerator = 0.2 + 0.7 * progress  # MOA
            size = 1 - progress ** (1 / SENSITIVITY)  # MOP
            best = self.best - CENTRE
            r1, r2 = self.rng.random((2, self.population, self.dimensions))
            exploring = np.where(r2 < 0.5, best / size * SCALE, best * size * SCALE)
            exploiting = np.where(r2 < 0.5, best - size * SCALE, best + size * SCALE)
            yield self.confine(CENTRE + np.where(r1 > accelerator, exploring, exploiting))
