"""LEACH (Heinzelman, Chandrakasan and Balakrishnan, 2000 and 2002)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.state import Round


class Leach(Protocol):
    """Nodes take turns as head, each electing itself once in an epoch."""

    kind = "leach"

    share_of_living: bool = Field(
        default=False, description="Want fewer heads as nodes die, as the paper of 2000 does"
    )

    def elect(self, round: Round) -> np.ndarray:
        network, memory = round.network, round.network.memory
        living = max(int(np.count_nonzero(round.alive)) - len(round.shunned), 1)  # able to serve
        wanted = self.head_share * (living if self.share_of_living else network.size)
        into_epoch = round.number - memory.get("epoch_start", round.number)
        if not 0 < into_epoch < int(living / wanted + 1e-9):
            memory.update(epoch_start=round.number, waiting=np.ones(network.size, bool))
            into_epoch = 0
        threshold = wanted / (living - wanted * into_epoch)
        heads = (network.election_rng.random(network.size) < threshold) & memory["waiting"]
        memory["waiting"] ^= heads
        return heads
