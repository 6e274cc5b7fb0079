"""LEACH (Heinzelman, Chandrakasan and Balakrishnan, 2000 and 2002)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.round.state import Round


class Leach(Protocol):
    """Nodes take turns as head, each electing itself once in an epoch."""

    kind = "leach"

    share_of_living: bool = Field(
        default=False, description="Want fewer heads as nodes die, as the paper of 2000 does"
    )

    def elect(self, round: Round) -> np.ndarray:
        network, memory = round.network, round.network.memory
        if not memory:
            memory.update(waiting=np.ones(network.size, bool), epoch_start=1)
        waiting = network.per_run(memory["waiting"])
        # Columns, with a row for each run. Shunned nodes cannot serve.
        alive = network.per_run(round.alive).sum(axis=1, keepdims=True)
        living = np.maximum(alive - len(round.shunned), 1)
        wanted = self.head_share * (living if self.share_of_living else network.run_size)
        into_epoch = round.number - memory["epoch_start"]
        into_epoch *= into_epoch < np.floor(living / wanted + 1e-9)
        memory["epoch_start"] = round.number - into_epoch
        waiting |= into_epoch == 0
        threshold = wanted / (living - wanted * into_epoch)
        heads = waiting & (network.per_run(network.election_dice.draw(network.nodes)) < threshold)
        waiting ^= heads
        return heads.ravel()
