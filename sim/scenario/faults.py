"""Benign faults. They resemble attacks, and their rows are labelled Normal."""

from pydantic import Field

from wsnlab.sim.scenario.section import Amount, Section, Share


class Faults(Section):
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
