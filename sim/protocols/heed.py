"""HEED, hybrid energy-efficient distributed clustering (Younis and Fahmy, 2004)."""

from typing import Literal

import numpy as np
from pydantic import Field

from wsnlab.sim.protocols.base import Protocol
from wsnlab.sim.round.messages import Heard
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Positive, Share


class Heed(Protocol):
    """Nodes with more energy volunteer sooner, and neighbours settle on the cheapest of them."""

    kind = "heed"

    cluster_range: Positive | None = Field(
        default=None, description="Metres that a cluster reaches. Unset: to suit `head_share`"
    )
    least_chance: Share = Field(
        default=1e-4, ge=1e-9, description="The least chance of volunteering, however low a battery"
    )
    cost: Literal["power", "degree"] = Field(
        default="power",
        description="A head's cost: the mean `power` to reach it, or its neighbours, `degree`",
    )

    def elect(self, round: Round) -> np.ndarray:
        network, going, metres = round.network, round.able, self._metres(round)
        able, rank = going.copy(), self._ranks(round, metres)
        full = network.usual_energy / network.rated_energy.max()
        chance = np.maximum(self.head_share * full, self.least_chance)
        none = np.full(network.size, network.size)
        best, best_final = none, none.copy()  # the lowest rank among the heads that it knows of
        final = np.zeros(network.size, bool)
        while going.any():
            lucky = network.election_dice.draw(network.nodes) < chance
            speaks = going & np.where(best < none, best == rank, lucky)
            going &= chance < 1
            final |= speaks & ~going
            heard = round.broadcast(speaks, metres)
            ranks = rank[heard.sender]
            if (said_final := final[heard.sender]).any():
                np.minimum.at(best_final, heard.node[said_final], ranks[said_final])
            best = np.minimum(np.where(speaks, rank, none), best_final)  # the silent have resigned
            np.minimum.at(best, heard.node, ranks)
            chance *= 2
        return able & (final | (best_final == none))

    def rate_heads(self, round: Round, adverts: Heard) -> np.ndarray:
        """The cheapest head in range. If a node hears none in range, the nearest."""
        rank, beyond = round.network.memory["heed rank"], adverts.metres > self._metres(round)
        return np.where(beyond, len(rank) + adverts.metres, rank[adverts.sender])

    def _ranks(self, round: Round, metres: float) -> np.ndarray:
        """Each node's place in the order of cost. Neighbours greet only when they have changed."""
        memory, able = round.network.memory, round.able
        if round.scenario.mobility or memory.get("heed able") != able.tobytes():
            near = round.broadcast(able, metres)
            degree = round.total(near.node)
            power = round.total(near.node, near.metres**2) / np.maximum(degree, 1)
            cost = np.where(degree > 0, power, metres**2) if self.cost == "power" else degree
            memory["heed able"] = able.tobytes()
            memory["heed rank"] = cost.argsort(kind="stable").argsort()
        return memory["heed rank"]

    def _metres(self, round: Round) -> float:
        """Unset, each head has a square of this side."""
        layout, memory = round.scenario.network, round.network.memory
        if "heed range" not in memory:
            area = layout.bounds.width * layout.bounds.height / (self.head_share * layout.nodes)
            memory["heed range"] = self.cluster_range or area**0.5
        return memory["heed range"]
