"""The optimal whale sine algorithm: section 3.1 of the WS-AWRE paper.

The paper's listing is the plain whale algorithm, so this follows its prose.
"""

import numpy as np

from wsnlab.detect.optimisers.base import Batches
from wsnlab.detect.optimisers.sine_cosine import SineCosine
from wsnlab.detect.optimisers.whale import Whale


class OWSA(Whale, SineCosine):
    """A whale's move, then a sine-cosine move from there, keeping the better of the two."""

    @classmethod
    def per_iteration(cls, population: int) -> int:
        """Each whale is scored after either move."""
        return 2 * population

    def search(self) -> Batches:
        whales = self.scatter()
        yield whales
        for progress in self.schedule():
            swum = self.swim(whales, progress)  # (1) to (4)
            swung = self.swing(swum, progress)  # (7), (8)
            swum_costs, swung_costs = np.split((yield np.vstack([swum, swung])), 2)
            whales = np.where((swung_costs < swum_costs)[:, None], swung, swum)  # (9)
