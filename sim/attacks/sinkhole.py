"""The sinkhole attack (Karlof and Wagner, 2003)."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Decibels, Share


class Sinkhole(Attack):
    """A head that claims to be nearer and better placed than it is, then drops a share."""

    kind = "sinkhole"
    label = "Sinkhole"
    ranges = {"gain_db": (0.0, 20.0), "drop": (0.0, 1.0)}

    gain_db: Decibels = Field(
        default=8.0, description="How much louder it advertises, and cheaper its routes seem"
    )
    drop: Share = Field(default=0.3, description="Chance that it drops an aggregate")

    def advertise(self, round: Round, attackers: Attackers) -> None:
        round.gain_db[attackers.acting] = self.gain_db
        round.route_cost[attackers.acting] = 10 ** (-self.gain_db / 10)
        if self.gain_db:
            round.blame(attackers.acting)

    def forward(self, round: Round, attackers: Attackers) -> None:
        round.withhold(attackers.acting, self.drop)
