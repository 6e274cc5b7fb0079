"""Selective forwarding (Karlof and Wagner, 2003)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share, Whole


class SelectiveForwarding(Attack):
    """A head that forwards on time, but leaves chosen sources out of its aggregates."""

    kind = "selective-forwarding"
    label = "SelectiveForwarding"
    ranges = {"sources": (0.0, 1.0)}

    sources: Share = Field(
        default=0.5, description="Share of all nodes that it silences, fixed for a run"
    )
    targets: tuple[Whole, ...] | None = Field(
        default=None, description="The nodes that it silences. Replaces `sources`"
    )

    def named_nodes(self) -> tuple[int, ...]:
        return super().named_nodes() + (self.targets or ())

    def forward(self, round: Round, attackers: Attackers) -> None:
        if (chosen := attackers.memory.get("chosen")) is None:
            luck = attackers.rng.random(round.network.size)
            chosen = (
                luck < self.sources
                if self.targets is None
                else round.among(np.array(self.targets, int))
            )
            attackers.memory["chosen"] = chosen
        links, acting = round.links, round.among(attackers.acting)
        links.kept[acting[links.head] & chosen[links.sender]] = False
        if round.scenario.protocol.multi_hop:  # as a relay, it drops what the chosen heads hand it
            relay = round.next_hop
            round.refused[(relay >= 0) & acting[relay] & chosen] = True
