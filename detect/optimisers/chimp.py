"""The chimp optimisation algorithm: Khishe and Mosavi, 2020.

Equation numbers are those of the BCOA-MLID paper.
"""

import numpy as np

from wsnlab.detect.optimisers.base import CENTRE, Batches
from wsnlab.detect.optimisers.grey_wolf import GreyWolf


class Chimp(GreyWolf):
    """Chimps follow four leaders, stirred by a chaotic map; a sigmoid turns moves into bits."""

    leaders = 4  # attacker, barrier, chaser and driver

    def search(self) -> Batches:
        self.chaos = self.rng.random((self.leaders, self.population, self.dimensions))
        yield from super().search()

    def hunt(self, pack: np.ndarray, leaders: np.ndarray, progress: float) -> np.ndarray:
        self.chaos = 4 * self.chaos * (1 - self.chaos)  # (6), the logistic map
        m = self.chaos[: len(leaders)]
        f = 2.5 - 2.5 * progress
        if self.binary:
            mean = self.surround(1.0 * (pack > CENTRE), 1.0 * (leaders > CENTRE), f, m)
            chance = (1 + np.tanh(7 * (mean - 0.45))) / 2  # (12), the sigmoid of 14 (x - 0.45)
            # (11): above the centre where chance >= R. The margin ranks the bits.
            return CENTRE + (chance - self.rng.random(pack.shape)) / 2
        mean = self.surround(pack, leaders, f, m)
        mu = self.rng.random((len(pack), 1))
        return self.confine(np.where(mu < 0.5, mean, m[0]))  # (10)
