"""Selective forwarding (Karlof and Wagner, 2003)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.settings import Share, Whole
from wsnlab.sim.state import Round


class SelectiveForwarding(Attack):
    """A head that forwards on time, but leaves chosen sources out of its aggregates."""

    kind = "selective-forwarding"
    label = "SelectiveForwarding"

    sources: Share = Field(
        default=0.5, description="Share of all nodes that it silences, fixed for a run"
    )
    targets: tuple[Whole, ...] | None = Field(
        default=None, description="The nodes that it silences. Replaces `sources`"
    )

    def named_nodes(self) -> tuple[int, ...]:
        return super().named_nodes() + (self.targets or ())

    def forward(self, round: Round, attackers: Attackers) -> None:
        links, acting = round.links, round.among(attackers.acting)
        if self.targets is None:
            chosen = attackers.luck < self.sources
        else:
            chosen = round.among(np.array(self.targets, int))
        left_out = acting[links.head] & chosen[links.sender] & (links.sent > 0)
        links.kept &= ~left_out
        round.blame(links.head[left_out], links.sender[left_out])
        # As a relay, it drops the packets of the chosen heads that hand theirs to it.
        for heads in round.levels[1:]:
            cut = heads[acting[round.next_hop[heads]] & chosen[heads]]
            round.refused[cut] = True
            round.blame(
                round.next_hop[cut], np.union1d(cut, links.sender[np.isin(links.head, cut)])
            )
