"""The grey wolf optimiser: Mirjalili, Mirjalili and Lewis, 2014.

FA-ML tunes with it and prints no equations. They are BCOA-MLID's for chimps, whose numbers
are given here, with three leaders and m = 1.
"""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser, fittest, gap


class GreyWolf(Optimiser):
    """The pack moves to the mean of three points, one near each of the best three so far."""

    leaders = 3

    def search(self) -> Batches:
        pack = self.scatter()
        leaders, leader_costs = fittest(pack, (yield pack), self.leaders)
        for progress in self.schedule():
            pack = self.hunt(pack, leaders, progress)
            costs = yield pack
            leaders, leader_costs = fittest(
                np.vstack([leaders, pack]), np.append(leader_costs, costs), self.leaders
            )

    def hunt(self, pack: np.ndarray, leaders: np.ndarray, progress: float) -> np.ndarray:
        """The pack's next positions."""
        return self.confine(self.surround(pack, leaders, reach=2 - 2 * progress))

    def surround(
        self, pack: np.ndarray, leaders: np.ndarray, reach: float, m: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """For each hunter, the mean of a point within `reach` of each leader."""
        shape = (len(leaders), *pack.shape)
        a = 2 * reach * self.rng.random(shape) - reach  # (4)
        c = 2 * self.rng.random(shape)  # (5)
        prey = leaders[:, None]
        return np.mean(prey - a * gap(prey, pack, c, m), axis=0)  # (7), (8), (9)
