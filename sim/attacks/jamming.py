"""Jamming, in three of the styles of Xu, Trappe, Zhang and Wood (2005)."""

from typing import Literal

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.radio.hearing import Heard, Signals
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Share

BURSTS = 20  # parts of a round, in each of which a random jammer sends or rests


class Jamming(Attack):
    """A node whose noise destroys packets for every receiver around it."""

    kind = "jamming"
    label = "Jamming"
    as_head = False

    eagerness: Share = Field(default=0.0, description=Attack.model_fields["eagerness"].description)
    mode: Literal["constant", "random", "reactive"] = Field(
        default="constant",
        description="`constant`, `random` bursts, or `reactive`: only against data",
    )
    strength: Share = Field(
        default=0.8, description="Chance that noise destroys a packet that it meets"
    )
    radius: Amount = Field(default=20.0, description="Metres within which receivers are jammed")
    duty: Share = Field(default=0.3, description="Mean share of the time that random bursts fill")
    watts: Amount = Field(default=0.005, description="What the noise costs at full strength")

    def advertise(self, round: Round, attackers: Attackers) -> None:
        if self.mode != "reactive":
            on = np.ones(len(attackers.acting))
            if self.mode == "random":
                on = attackers.dice.thin(attackers.acting, BURSTS * on, self.duty * on) / BURSTS
            self._jam(round, attackers, self._reach(round, attackers), on, on)

    def link(self, round: Round, attackers: Attackers) -> None:
        links = round.links
        if self.mode == "reactive":
            reach, timing = self._reach(round, attackers), round.scenario.timing
            rows = links.scheduled & (reach.signals[links.head] > 0)
            heads = links.head[rows]
            slots = np.bincount(reach.strongest[heads], round.frames[heads], len(attackers.acting))
            busy = np.minimum(slots * timing.slot_s / timing.round_s, 1)
            spared = self._jam(round, attackers, reach, busy, np.sign(busy))
            links.chance *= spared[links.head]
            for relayed in round.levels[1:]:
                round.hop_chance[relayed] *= spared[round.next_hop[relayed]]
        jammed = round.reception < 1 - round.scenario.channel.loss
        noisy = attackers.acting[round.tally.noise_s[attackers.acting] > 0]
        runs_with = round.network.runs_with
        hurt = jammed & (round.tally.rank == 0) & runs_with(round.is_head)  # a head, or slotless
        hurt[links.sender[jammed[links.head]]] = True
        round.blame(noisy, hurt & runs_with(attackers.acting))

    def _reach(self, round: Round, attackers: Attackers) -> Heard:
        ones = np.ones(len(attackers.acting))
        signals = Signals(attackers.acting, round.network.place[attackers.acting], ones, ones)
        return round.network.ground.listen(signals, self.radius)

    def _jam(
        self, round: Round, attackers: Attackers, reach: Heard, on: np.ndarray, meets: np.ndarray
    ) -> np.ndarray:
        """Make noise for the share `on` of the round. Returns each node's chance to be spared."""
        seconds = on * round.scenario.timing.round_s * (self.strength > 0) * (self.radius > 0)
        afforded = round.make_noise(attackers.acting, seconds, self.watts * self.strength)
        destroys = self.strength * meets * afforded * (seconds > 0)
        spared = 1 - destroys[reach.strongest] * (reach.signals > 0)  # the nearest jammer counts
        round.reception *= spared
        return spared
