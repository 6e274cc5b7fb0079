"""Grid search, on a grid sized to the budget."""

import math
from collections.abc import Iterator

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser


class GridSearch(Optimiser):
    """The cells of the coarsest even grid that fills the budget, in random order."""

    def search(self) -> Batches:
        levels = [2] * self.dimensions
        while not self.binary and math.prod(levels) < self.budget:
            levels[levels.index(min(levels))] += 1
        cells = self.cells(levels)
        while True:
            batch = np.array([next(cells) for _ in range(self.population)])
            # Anywhere in its cell is the same bit, and random places do not tie in rank.
            yield (batch + (self.rng.random(batch.shape) if self.binary else 0.5)) / levels

    def cells(self, levels: list[int]) -> Iterator[np.ndarray]:
        """Every cell once before any twice, without listing what may be 2 ** 80 of them."""
        while True:
            seen: set[bytes] = set()
            while len(seen) < math.prod(levels):
                cell = self.rng.integers(levels)
                if cell.tobytes() not in seen:
                    seen.add(cell.tobytes())
                    yield cell
