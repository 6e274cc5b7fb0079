"""The grayhole attack of WSN-DS."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attackers
from wsnlab.sim.attacks.blackhole import Dropper
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share


class Grayhole(Dropper):
    """A head that drops some of its aggregates, at random."""

    kind = "grayhole"
    label = "Grayhole"
    ranges = {"drop": (0.0, 1.0)}

    drop: Share = Field(default=0.5, description="Chance that it drops an aggregate")
    drop_alone: Share | None = Field(
        default=None, description="The same when nobody joined it. Unset: as `drop`"
    )
    stalls: bool = Field(
        default=False, description="When nobody joined it, it stops at its first drop, as in WSN-DS"
    )

    def forward(self, round: Round, attackers: Attackers) -> None:
        heads = attackers.acting
        round.withhold(heads, self.drop)
        if self.stalls or self.drop_alone is not None:
            alone = heads[round.cluster_size[heads] == 0]
            round.gives_up[alone] = self.stalls
            round.forward[alone] = 1 - (self.drop if self.drop_alone is None else self.drop_alone)
