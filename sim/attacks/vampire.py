"""The vampire attack, as a stretched route (Vasserman and Hopper, 2013)."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.routing import stretch_routes
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Whole


class Vampire(Attack):
    """A head that sends its packets on a detour through its neighbours, who pay to pass them on."""

    kind = "vampire"
    label = "Vampire"
    ranges = {"detour": (1, 20)}

    detour: Whole = Field(
        default=5, le=100, description="Members that each packet passes through, the nearest first"
    )

    def link(self, round: Round, attackers: Attackers) -> None:
        attackers.acting = attackers.acting[round.cluster_size[attackers.acting] > 0]
        stretch_routes(round.tables, attackers.acting, self.detour)
