"""The whale optimisation algorithm: Mirjalili and Lewis, 2016.

Equation numbers are those of the GSWO-CatBoost paper.
"""

import numpy as np

from wsnlab.detect.optimisers.base import Batches, Optimiser, gap


class Whale(Optimiser):
    """Whales encircle the best, spiral in on it, or search around one another."""

    def search(self) -> Batches:
        whales = self.scatter()
        yield whales
        for progress in self.schedule():
            whales = self.swim(whales, progress)
            yield whales

    def swim(
        self,
        whales: np.ndarray,
        progress: float,
        explores: np.ndarray | bool = False,
        exploits: np.ndarray | bool = False,
    ) -> np.ndarray:
        """One move of each whale. One that `explores` only searches; one that `exploits`, never."""
        count = len(whales)
        a = 2 - 2 * progress  # (4)
        step = 2 * a * self.rng.random(whales.shape) - a  # (2), A
        c = 2 * self.rng.random(whales.shape)  # (3)
        turn = self.rng.uniform(-1, 1, (count, 1))  # l
        rho = self.rng.random((count, 1))
        peers = whales[self.rng.integers(count, size=count)]

        encircling = self.best - step * gap(self.best, whales, c)  # (5), (6)
        searching = peers - step * gap(peers, whales, c)  # (7), (8)
        spiral = np.exp(turn) * np.cos(2 * np.pi * turn)  # b = 1
        attacking = self.best + spiral * np.abs(self.best - whales)  # (9), (10)

        hesitant = np.where(np.abs(step) <= 1, encircling, searching)  # (1)
        moved = np.where(rho > 0.5, attacking, np.where(exploits, encircling, hesitant))  # (13)
        return self.confine(np.where(explores, searching, moved))
