"""SEP, the stable election protocol (Smaragdakis, Matta and Bestavros, 2004)."""

import numpy as np

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.round.state import Round


class Sep(Protocol):
    """As LEACH, but a node's turns come more often the larger its battery was."""

    kind = "sep"

    def elect(self, round: Round) -> np.ndarray:
        network = round.network
        waiting = network.memory.setdefault("waiting", np.ones(network.size, bool))
        # With two sizes of battery these are the paper's p / (1 + am) and p (1 + a) / (1 + am).
        mean = network.per_run(network.rated_energy).mean(axis=1)[network.run_of]
        chance = self.head_share * network.rated_energy / mean
        epoch = np.maximum(np.rint(1 / chance), 1)
        into_epoch = (round.number - 1) % epoch
        waiting |= into_epoch == 0
        heads = waiting & (network.election_dice.draw(network.nodes) * (epoch - into_epoch) < 1)
        waiting ^= heads
        return heads
