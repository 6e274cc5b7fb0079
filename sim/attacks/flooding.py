"""The flooding attack of WSN-DS."""

from pydantic import Field

from wsnlab.sim.attacks.base import Attack, Attackers
from wsnlab.sim.attacks.blackhole import honest_are_dead
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Amount, Count, Decibels

SHAPE = 5  # of the negative binomial: a mean of 15 ADVs then has quartiles near 10 and 20


class Flooding(Attack):
    """A head that sends many ADVs at high power, which every node in reach pays to receive."""

    kind = "flooding"
    label = "Flooding"
    ranges = {"adverts": (0.5, 100.0), "gain_db": (0.0, 20.0)}

    adverts: Amount = Field(default=15.0, le=100_000, description="Mean extra ADVs in a round")
    gain_db: Decibels = Field(default=3.0, description="How much louder than usual a flood is")
    busy_after: Count | None = Field(
        default=None,
        description="A flooded head misses every JOIN after this many ADVs. Unset: never",
    )
    retires: bool = Field(
        default=False,
        description="Once the honest nodes are dead, it is never head again, as in WSN-DS",
    )

    def elect(self, round: Round, attackers: Attackers) -> None:
        if self.retires and honest_are_dead(round):
            round.is_head[attackers.nodes] = False
        else:
            super().elect(round, attackers)

    def advertise(self, round: Round, attackers: Attackers) -> None:
        chance, heads = SHAPE / (SHAPE + self.adverts), attackers.acting
        extra = attackers.rng.negative_binomial(SHAPE, chance, len(heads))
        round.adverts[heads] += extra
        round.gain_db[heads[extra > 0]] = self.gain_db

    def join(self, round: Round, attackers: Attackers) -> None:
        flooders = attackers.acting[round.tally["adv_s"][attackers.acting] > 1]
        if self.adverts and len(flooders):
            flooded = round.tally["adv_repeats"] > 0
            round.blame(flooders, flooded)
            if self.busy_after:
                links, busy = round.links, flooded & (round.tally["adv_r"] >= self.busy_after)
                missed = busy[links.head]
                links.chance[missed] = 0
                round.blame(flooders, links.sender[missed])
