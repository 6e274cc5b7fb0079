"""SEP, the stable election protocol (Smaragdakis, Matta and Bestavros, 2004)."""

import numpy as np

from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.round.network import Network


class Sep(Leach):
    """As LEACH, but a node's turns come more often the larger its battery was."""

    kind = "sep"

    def weights(self, network: Network) -> np.ndarray:
        # With two sizes of battery this gives the paper's p / (1 + am) and p (1 + a) / (1 + am).
        return network.rated_energy / network.rated_energy.min()
