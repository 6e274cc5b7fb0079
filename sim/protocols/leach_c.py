"""LEACH-C (Heinzelman, Chandrakasan and Balakrishnan, 2002)."""

import numpy as np

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.round.state import Round

STEPS = 2  # of k-medoids, which stands in for the paper's simulated annealing


class LeachC(Protocol):
    """The base picks well-placed heads among the nodes with at least the mean energy."""

    kind = "leach-c"

    def elect(self, round: Round) -> np.ndarray:
        network = round.network
        round.exchange_with_base()
        living = network.energy.nonzero()[0]
        if not len(living):
            return round.among(living)
        energy = network.usual_energy[living]
        able = living[energy >= energy.mean() * (1 - 1e-12)]
        if len(trusted := able[~round.plan["shunned"][able]]):
            able = trusted
        size = network.size - network.world["excluded"].item()
        wanted = max(1, int(self.head_share * size + 0.5))
        heads = able[network.election_dice.draw(able).argsort()[:wanted]]
        x, y = network.x[living], network.y[living]
        for _ in range(STEPS):
            cluster = network.nearest(heads)
            cluster[heads] = np.arange(len(heads))
            of = cluster[living]
            centre = (np.bincount(of, x) + 1j * np.bincount(of, y)) / np.bincount(of)
            apart = np.abs(network.place[able] - centre[cluster[able]])
            inwards = able[np.argsort(-apart, kind="stable")]
            heads[cluster[inwards]] = inwards  # the last of each cluster is its most central
        return round.among(heads)
