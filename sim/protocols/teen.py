"""TEEN, the threshold-sensitive protocol (Manjeshwar and Agrawal, 2001)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.kernels import kernel
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Coordinate


class Teen(Leach):
    """As LEACH, but a node sends only a reading that is high enough, and has changed enough."""

    kind = "teen"
    needs_sensing = True

    hard_threshold: Coordinate = Field(
        default=21.0, description="A reading below this is never sent"
    )
    soft_threshold: Amount = Field(
        default=0.1, description="The least change from the last that it sent in this round"
    )

    def wants_to_send(self, round: Round) -> np.ndarray:
        # Each head announces the thresholds with its schedule, in a packet of their own.
        network, tally = round.network, round.tally
        network.pay(tally["sch_s"] > 0, network.world["control_out"].item())
        network.pay(tally["sch_r"], network.world["control_in"].item())
        readings = round.readings.by_frame()
        due = np.zeros(readings.shape, bool)
        _past_thresholds(readings, self.hard_threshold, self.soft_threshold, due)
        return due


@kernel
def _past_thresholds(readings: np.ndarray, hard: float, soft: float, due: np.ndarray) -> None:
    for node in range(len(readings)):
        sent = np.inf
        for frame, value in enumerate(readings[node]):
            if np.isnan(value):  # its cluster has no more frames
                break
            if value >= hard and abs(value - sent) >= soft:
                due[node, frame], sent = True, value
