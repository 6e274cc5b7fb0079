"""Choosing each head's watchdogs (Marti, Giuli, Lai and Baker, 2000) among those who chose it."""

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import mix, uniform
from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import table
from wsnlab.sim.round.tables import Tables

# For each head, where the rows of its links stand in a list that is sorted by head.
ROLL = table(first=int, last=int)


@kernel
def appoint(t: Tables, wanted: int, rolls: np.ndarray, rows: np.ndarray) -> None:
    """List the links by head in `rows`, each cluster's watchdogs first, and chain those together.

    The choice is by lot, from a number that the head does not know. False names take part.
    """
    key, start = mix(t.world[0].key, draws.WATCH), 0
    for roll in rolls:
        roll.last = 0
    for link in t.links:
        rolls[link.head].last += 1
    for roll in rolls:
        size, roll.first, roll.last = roll.last, start, start
        start += size
    for row, link in enumerate(t.links):
        rows[rolls[link.head].last] = row
        rolls[link.head].last += 1

    for head, roll in enumerate(rolls):
        for place in range(roll.first, min(roll.first + wanted, roll.last)):
            drawn = place + int(
                uniform(mix(mix(key, head), place - roll.first)) * (roll.last - place)
            )
            rows[place], rows[drawn] = rows[drawn], rows[place]
            t.links[rows[place]].watchdog = t.clusters[head].watchdog
            t.clusters[head].watchdog = rows[place] + 1
