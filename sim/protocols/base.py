"""What a protocol is: a rule for choosing heads."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Plugin, Share


class Protocol(Plugin):
    """The `[protocol]` table. A subclass sets `kind` and supplies `elect`."""

    clusters: ClassVar[bool] = True  # whether nodes listen for ADVs at all

    head_share: Share = Field(
        default=0.05, ge=1e-6, description="Heads wanted, as a share of all nodes"
    )
    multi_hop: bool = Field(
        default=False, description="Heads relay for one another, by least energy"
    )

    def elect(self, round: Round) -> np.ndarray:
        """Whether each node is head in this round. Keep state in `round.network.memory`."""
        raise NotImplementedError
