"""Selective forwarding (Karlof and Wagner, 2003)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share, Whole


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

    def _chosen(self, network: Network, attackers: Attackers) -> np.ndarray:
        """Whether each node is silenced. A run's are drawn when an attacker first acts in it."""
        if self.targets is not None:
            return np.isin(network.number, self.targets)
        luck = attackers.memory.setdefault("luck", np.full(network.size, np.nan))
        new = np.flatnonzero(np.isnan(luck) & network.runs_with(attackers.acting))
        luck[new] = attackers.dice.draw(new)
        return luck < self.sources

    def forward(self, round: Round, attackers: Attackers) -> None:
        links, acting = round.links, round.among(attackers.acting)
        chosen = self._chosen(round.network, attackers)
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
