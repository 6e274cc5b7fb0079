"""The start of a round: the protocol names the heads, and faults strike."""

import math

from wsnlab.sim import draws
from wsnlab.sim.draws import mix, uniform
from wsnlab.sim.kernels import kernel
from wsnlab.sim.round.plugins import as_mask, blaming
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.tables import Tables


def elect(round: Round) -> None:
    """Ask the protocol for the heads."""
    protocol = round.scenario.protocol
    try:
        round.plan["is_head"][:-1] = as_mask(protocol.elect(round), round.network.size)
        round.edits.check()
    except Exception as error:
        raise blaming(protocol, "elect", error) from error


@kernel
def take_office(t: Tables, radio_loss: float, repeats: float, dying: float) -> None:
    """Each living head means to send one ADV, unless a fault strikes."""
    world, nodes, plan, tally = t.world[0], t.nodes, t.plan, t.tally
    for node in range(len(tally)):
        own = plan[node]
        own.is_head &= nodes[node].energy > 0 and not own.stands_aside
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
        own.own_adverts = own.adverts
        luck = uniform(mix(mix(world.key, draws.BREAKDOWN), node))
        if own.is_head and luck < dying:
            own.uptime, tally[node].faulty = luck / dying, True
