"""The slime mould algorithm: Li and others, 2020. Equation numbers are those of the SMA paper."""

import numpy as np

from wsnlab.detect.optimisers.base import CENTRE, Batches, Optimiser

RESTART_RATE = 0.05  # z, from Table 2


class SlimeMould(Optimiser):
    """Poor agents jump to near the best, good ones contract, and a few start afresh."""

    def search(self) -> Batches:
        mould = self.scatter()
        costs = yield mould
        # (3) is infinite at t = 0 and stops all movement at t = M, so t / M stays between them.
        for t in range(1, self.iterations + 1):
            mould = self.flow(mould, costs, t / (self.iterations + 1))
            costs = yield mould

    def flow(self, mould: np.ndarray, costs: np.ndarray, progress: float) -> np.ndarray:
        """One move of each agent."""
        count, shape = len(mould), mould.shape
        spread = np.ptp(costs) or 1.0
        upper_half = np.argsort(np.argsort(costs, kind="stable")) < count / 2  # (6)
        smell = np.where(upper_half, 1, -1) * np.log10((costs - costs.min()) / spread + 1)
        weight = 1 + self.rng.random(shape) * smell[:, None]  # (5)
        a = np.arctanh(1 - progress)  # (3)
        vb = self.rng.uniform(-a, a, shape)  # (2)
        vc = 1 - progress
        # (4), in units of the spread. Raw error rates would give p near 0, and no approach.
        p = np.tanh((costs - self.best_cost) / spread)[:, None]
        peers = self.rng.integers(count, size=(2, *shape))
        peer_a, peer_b = mould[peers, np.arange(self.dimensions)] - CENTRE

        approaching = self.best + vb * (weight * peer_a - peer_b)  # (1)
        contracting = CENTRE + vc * (mould - CENTRE)
        moved = np.where(self.rng.random(shape) < p, approaching, contracting)
        restarts = self.rng.random((count, 1)) < RESTART_RATE
        return self.confine(np.where(restarts, self.scatter(), moved))  # (7)
