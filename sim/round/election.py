"""The start of a round: the protocol names the heads, and faults strike."""

import math

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import mix, uniform
from wsnlab.sim.kernels import kernel
from wsnlab.sim.round.plugins import as_mask, blaming
from wsnlab.sim.round.state import Round


def elect(round: Round) -> None:
    """An honest node that is shunned gives up its turn. An attacker does not obey."""
    protocol = round.scenario.protocol
    try:
        round.plan["is_head"][:-1] = as_mask(protocol.elect(round), round.network.size)
        round.edits.check()
    except Exception as error:
        raise blaming(protocol, "elect", error) from error
    if len(round.shunned):
        round.is_head[round.shunned[~round.network.rows["compromised"][round.shunned]]] = False


def take_office(round: Round) -> None:
    """Each living head means to send one ADV, unless a fault strikes."""
    network, faults = round.network, round.scenario.faults
    chances = faults.radio_loss, faults.radio_repeats, faults.dying_heads
    _take_office(network.world, network.rows, round.plan, round.tally, *map(float, chances))


@kernel
def _take_office(
    worlds: np.ndarray,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    radio_loss: float,
    repeats: float,
    dying: float,
) -> None:
    world = worlds[0]
    for node in range(len(tally)):
        own = plan[node]
        own.is_head &= nodes[node].energy > 0
        own.adverts = own.is_head
        if nodes[node].failing:
            own.transmits, tally[node].faulty = 1 - radio_loss, True
            # A Poisson number of repeats: as many exponential waits as fit in their mean.
            key, waited = mix(mix(world.key, draws.FAULT), node), 0.0
            while own.is_head:
                waited -= math.log(1 - uniform(mix(key, int(own.adverts))))
                if waited >= repeats:
                    break
                own.adverts += 1
        luck = uniform(mix(mix(world.key, draws.BREAKDOWN), node))
        if own.is_head and luck < dying:
            own.uptime, tally[node].faulty = luck / dying, True
