"""The blackhole attack of WSN-DS."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share


def honest_are_dead(round: Round) -> bool:
    """Whether only attackers began this round alive."""
    return not (round.alive & round.network.rows["honest"][:-1]).any()


class Dropper(Attack):
    """What blackholes and grayholes share: how they come to be head."""

    takes_over: bool = Field(
        default=False,
        description="Once the honest nodes are dead, it is head in every round, as in WSN-DS",
    )

    def elect(self, round: Round, attackers: Attackers) -> None:
        super().elect(round, attackers)
        if self.takes_over and round.scenario.protocol.clusters and honest_are_dead(round):
            round.blame(attackers.nodes[~round.is_head[attackers.nodes]])
            round.is_head[attackers.nodes] = True


class Blackhole(Dropper):
    """A head that forwards nothing for a whole round."""

    kind = "blackhole"
    label = "Blackhole"
    ranges = {"rate": (0.0, 1.0)}

    rate: Share = Field(default=1.0, description="Share of its rounds as head in which it does so")
    listens: bool = Field(
        default=True, description="It pays for the data that it swallows. In WSN-DS most do not"
    )

    def forward(self, round: Round, attackers: Attackers) -> None:
        if self.rate < 1:
            chosen = attackers.draw(attackers.acting) < self.rate
            attackers.acting = attackers.acting[chosen]
        round.withhold(attackers.acting, 1)
        if not self.listens:
            round.listening[attackers.acting] = 0
