"""Direct transmission: the yardstick that clustering is measured against."""

import numpy as np

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.round.state import Round


class Direct(Protocol):
    """There are no heads: every node sends straight to the base."""

    kind = "direct"
    clusters = False

    def elect(self, round: Round) -> np.ndarray:
        return np.zeros(round.network.size, bool)
