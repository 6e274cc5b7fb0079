"""What each node remembers of the round before."""

import numpy as np

from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.tables import LINK, PLAN, TALLY, Tables


class LastRound:
    """Arrays with an entry for each node. In the first round, nothing has happened yet.

    Attributes
    ----------
    head
        The head that it chose, or -1.
    was_head, scheduled
        Whether it was head, and whether it heard its slot.
    sent, received
        The data packets of its own that it sent, and the readings that it received as head.
    watched, forwarded
        As a watchdog: the frames in which it listened, and those in which its head forwarded.
    energy_spent
        In joules.
    """

    def __init__(self, network: Network, t: Tables | None) -> None:
        size = network.size
        tally, plan = (t.tally, t.plan) if t else (zeros(size, TALLY), zeros(size + 1, PLAN))
        links = t.links if t else zeros(0, LINK)
        self._network, self._delivered, self._paid = network, tally["readings_delivered"], not t
        self.head = np.where(tally["member"], tally["head"], BASE)
        self.was_head, self.scheduled = plan["is_head"][:BASE].copy(), tally["sch_r"] > 0
        self.sent, self.received = tally["data_s"] + tally["sent_up"], tally["data_r"].copy()
        self.watched, self.forwarded = (
            np.bincount(links["sender"], links[name], size) for name in ("listened", "forwarded")
        )
        self.energy_spent = tally["energy_before"] - tally["energy_left"]

    def delivered(self) -> np.ndarray:
        """The readings of its own that arrived. The base must say, so each node pays to listen."""
        if not self._paid:
            self._paid = True
            self._network.pay(1, self._network.world["control_in"].item())
        return self._delivered.copy()
