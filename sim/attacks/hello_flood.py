"""The HELLO flood (Karlof and Wagner, 2003)."""

import numpy as np
from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Decibels


class HelloFlood(Attack):
    """A head with one very loud ADV, which cannot hear the distant nodes that answer it."""

    kind = "hello-flood"
    label = "HelloFlood"
    ranges = {"gain_db": (0.0, 20.0)}

    gain_db: Decibels = Field(
        default=15.0, description="How much louder it advertises. At 0 it is honest"
    )
    hearing: Amount = Field(default=20.0, description="Metres from which it can hear a JOIN")

    def advertise(self, round: Round, attackers: Attackers) -> None:
        round.gain_db[attackers.acting] = self.gain_db
        if self.gain_db:
            round.hearing[attackers.acting] = self.hearing

    def join(self, round: Round, attackers: Attackers) -> None:
        if not self.gain_db:
            return
        links, place = round.links, round.network.place
        far = np.abs(place[links.sender] - place[links.head]) > self.hearing
        unheard = far & round.among(attackers.acting)[links.head]
        links.chance[unheard] = 0
        round.blame(attackers.acting, links.sender[unheard])
