"""The Sybil attack (Newsome, Shi, Song and Perrig, 2004)."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share, Whole


class Sybil(Attack):
    """A member that joins under many identities and uses all their slots."""

    kind = "sybil"
    label = "Sybil"
    ranges = {"identities": (1, 10)}
    as_head = False

    eagerness: Share = Field(default=0.0, description=Attack.model_fields["eagerness"].description)
    identities: Whole = Field(default=5, le=100, description="False identities, beside its own")

    def join(self, round: Round, attackers: Attackers) -> None:
        members = round.members
        rows = round.among(attackers.acting)[members].nonzero()[0]
        attackers.acting = members[rows]
        round.links.forge(rows.repeat(self.identities))

    def link(self, round: Round, attackers: Attackers) -> None:
        links, sybil = round.links, round.among(attackers.acting)
        forged = (links.identity != links.sender) & sybil[links.sender]
        crowded = round.among(links.head[forged & links.joined])
        honest = links.scheduled & ~sybil[links.sender]
        round.blame(links.sender[forged], links.sender[crowded[links.head] & honest])
