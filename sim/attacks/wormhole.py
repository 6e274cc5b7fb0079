"""The wormhole attack (Hu, Perrig and Johnson, 2003)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.noise import strongest
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Share


class Wormhole(Attack):
    """Pairs of nodes that each replay the ADV of the head nearest to the other."""

    kind = "wormhole"
    label = "Wormhole"
    ranges = {"rate": (0.0, 1.0), "drop": (0.0, 1.0)}
    as_head = False
    team = 2

    eagerness: Share = Field(default=0.0, description=Attack.model_fields["eagerness"].description)
    rate: Share = Field(default=1.0, description="Share of rounds in which a pair opens its tunnel")
    drop: Share = Field(default=0.5, description="Chance that the tunnel drops a reading")

    def advertise(self, round: Round, attackers: Attackers) -> None:
        network, pairs = round.network, attackers.nodes.reshape(-1, 2)
        opened = attackers.draw(pairs[:, 0]) < self.rate
        pairs = pairs[opened & network.alive[pairs].all(axis=1)]
        ends, far_ends = pairs.ravel(), pairs[:, ::-1].ravel()
        heads = round.is_head.nonzero()[0]
        heard = strongest(round, heads)[0][far_ends]
        ends, replayed = ends[heard >= 0], heads[heard[heard >= 0]]
        attackers.acting = ends[ends != replayed]
        round.replays = (
            np.concatenate([round.replays[0], attackers.acting]),
            np.concatenate([round.replays[1], replayed[ends != replayed]]),
        )

    def link(self, round: Round, attackers: Attackers) -> None:
        links = round.links
        tunnelled = round.among(attackers.acting)[links.via] & (links.via != links.head)
        links.chance[tunnelled] *= 1 - self.drop
        round.blame(attackers.acting, links.sender[tunnelled])
