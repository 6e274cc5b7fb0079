"""The scheduling attack, which WSN-DS labels TDMA."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share


class Scheduling(Attack):
    """A head that gives its members the same slot, so that their packets collide."""

    kind = "scheduling"
    label = "TDMA"
    ranges = {"overlap": (0.0, 1.0)}

    overlap: Share = Field(
        default=1.0,
        description="Chance that a member gets a schedule of its own, with the first slot",
    )
    separate: bool = Field(
        default=False,
        description="Members that keep their slot get a schedule of their own too, as in WSN-DS",
    )
    listens: bool = Field(
        default=True,
        description="It pays to listen when every slot collides. In WSN-DS it does not",
    )

    def schedule(self, round: Round, attackers: Attackers) -> None:
        links, size = round.links, round.cluster_size
        attackers.acting = heads = attackers.acting[size[attackers.acting] > 0]
        if not len(heads):
            return
        rows = (round.among(heads)[links.head] & links.joined).nonzero()[0]
        if self.overlap < 1:
            rows = rows[attackers.draw(links.identity[rows]) < self.overlap]
        links.slot[rows] = 1
        own = size[heads] if self.separate else round.total(links.head[rows])[heads]
        round.schedules[heads] = own + (own < size[heads])  # the rest share the usual broadcast

    def forward(self, round: Round, attackers: Attackers) -> None:
        links, heads = round.links, attackers.acting
        collided = round.total(links.head, links.collided)[heads]
        victims = links.sender[links.collided & round.among(heads)[links.head]]
        round.blame(heads[np.logical_or(collided, round.tally["sch_s"][heads] > 1)], victims)
        deaf = heads[collided == round.cluster_size[heads]]
        round.forward[deaf] = 0  # there is nothing to fuse
        if not self.listens:
            round.listening[deaf] = 0
