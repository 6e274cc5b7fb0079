"""Jamming, in three of the styles of Xu, Trappe, Zhang and Wood (2005)."""

from typing import Literal

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.radio.air import BASE
from wsnlab.sim.round.noise import make_noise, strongest
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Share

BURSTS = 20  # parts of a round, in each of which a random jammer sends or rests


class Jamming(Attack):
    """A node whose noise destroys packets for every receiver around it."""

    kind = "jamming"
    label = "Jamming"
    ranges = {
        "mode": ("constant", "random", "reactive"),
        "strength": (0.0, 1.0),
        "follows": (0.0, 1.0),
    }
    as_head = False

    eagerness: Share = Field(default=0.0, description=Attack.model_fields["eagerness"].description)
    mode: Literal["constant", "random", "reactive"] = Field(
        default="constant",
        description="`constant`, `random` bursts, or `reactive`: only against data",
    )
    strength: Share = Field(
        default=0.8,
        description="Chance that noise destroys a packet; under `rssi`, its share of full power",
    )
    radius: Amount = Field(
        default=20.0, description="Metres within which it jams, unless under `rssi`"
    )
    duty: Share = Field(default=0.3, description="Mean share of the time that random bursts fill")
    watts: Amount = Field(default=0.005, description="What the noise costs at full strength")
    follows: Share = Field(
        default=0.0, description="Chance that it finds the channel to which a defence has hopped"
    )

    def advertise(self, round: Round, attackers: Attackers) -> None:
        if round.channel and attackers.draw(attackers.nodes[:1])[0] >= self.follows:
            attackers.acting = attackers.acting[:0]
        elif self.mode != "reactive":
            on = np.ones(len(attackers.acting))
            if self.mode == "random":
                bursts = attackers.acting[:, None] * BURSTS + np.arange(BURSTS)
                on = (attackers.draw(bursts.ravel()) < self.duty).reshape(-1, BURSTS).mean(axis=1)
            self._jam(round, attackers, self._reach(round, attackers.acting), on, on)

    def link(self, round: Round, attackers: Attackers) -> None:
        links, jammers = round.links, attackers.acting
        if self.mode == "reactive":
            reach, timing = self._reach(round, jammers), round.scenario.timing
            heads = links.head[links.scheduled & (reach[0][links.head] >= 0)]
            slots = np.bincount(reach[0][heads], round.frames[heads], len(jammers))
            if reach[0][BASE] >= 0:
                slots[reach[0][BASE]] += round.frames.sum()
            busy = np.minimum(slots * timing.slot_s / timing.round_s, 1)
            self._jam(round, attackers, reach, busy, np.sign(busy))
        # Noise hurts a head, its members, and a node that it left without a slot.
        source, at_base = attackers.memory["source"][:BASE], attackers.memory["source"][BASE]
        needed = round.is_head | ((round.tally["rank"] == 0) & (self.mode != "reactive"))
        hurt = (source >= 0) & needed & round.alive & round.is_head.any()
        culprits = jammers[source[hurt]]
        if at_base >= 0:  # where every packet is bound
            hurt[round.senders] = True
            culprits = np.append(culprits, jammers[at_base])
        hurt[links.sender[hurt[links.head]]] = True
        round.blame(culprits, hurt)

    def _reach(self, round: Round, jammers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each node and the base, the row of its loudest jammer, or -1; and the noise."""
        if round.scenario.channel.kind == "rssi":
            return strongest(round, jammers)
        source = round.network.nearest(jammers, self.radius)
        return np.append(source, -1), np.zeros(0)  # only under `rssi` is the base jammed

    def _jam(
        self,
        round: Round,
        attackers: Attackers,
        reach: tuple[np.ndarray, np.ndarray],
        on: np.ndarray,
        meets: np.ndarray,
    ) -> None:
        """Make noise for the share `on` of the round. The share `meets` of packets fall in it."""
        jammers, (source, power) = attackers.acting, reach
        by_rssi = round.scenario.channel.kind == "rssi"
        heard = self.strength > 0 and (by_rssi or self.radius > 0)
        seconds = on * round.scenario.timing.round_s * heard
        afforded = make_noise(round, jammers, seconds, self.watts, self.strength)
        share = (meets * afforded * (seconds > 0))[source] * (source >= 0)  # the nearest's counts
        if by_rssi:
            round.plan["noise"] += self.strength * power * (share > 0)
            round.plan["noise_share"] = np.maximum(round.plan["noise_share"], share)
        else:
            round.reception *= 1 - self.strength * share[:BASE]
        attackers.memory["source"] = np.where(share > 0, source, -1)
