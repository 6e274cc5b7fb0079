"""Benign faults. They resemble attacks, and their rows are labelled Normal."""

import numpy as np
from pydantic import Field

from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Settings, Share


class Faults(Settings):
    """The `[faults]` table."""

    failing_radios: Share = Field(
        default=0.0, description="Share of nodes whose transmitter is failing"
    )
    radio_loss: Share = Field(
        default=0.5,
        description="Chance that such a radio fails to send a data packet, like a grayhole",
    )
    radio_repeats: Amount = Field(
        default=1.0, le=1000, description="Mean extra ADVs that it sends as head, like a flooder"
    )
    dying_heads: Share = Field(
        default=0.0,
        description="Chance that a head goes down at a random frame, until the next round",
    )


class Breakdowns:
    """The faults under way."""

    def __init__(self, network: Network) -> None:
        self.faults = network.scenario.faults
        self.dice, order = network.dice("faults"), network.nodes.copy()
        self.dice.shuffle(order)
        count = round(self.faults.failing_radios * network.run_size)
        self.failing = network.per_run(order)[:, :count].ravel()

    def strike(self, round: Round) -> None:
        """Act once the heads are known. As much is drawn whoever they are, to keep runs alike."""
        faults, failing = self.faults, self.failing
        if len(failing):
            round.transmits[failing] = 1 - faults.radio_loss
            repeats = self.dice.draw(failing, lambda rng, n: rng.poisson(faults.radio_repeats, n))
            round.adverts[failing] += repeats * round.is_head[failing]
            round.tally.faulty[failing] = 1
        if faults.dying_heads:
            luck = self.dice.draw(round.network.nodes) / faults.dying_heads
            dying = np.flatnonzero(round.is_head & (luck < 1))
            round.uptime[dying] = luck[dying]
            round.tally.faulty[dying] = 1
