"""Members who leave their head in mid-round, because the base says that their readings are lost."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.air import BASE, USABLE
from wsnlab.sim.radio.packets import aim, pay, send, start
from wsnlab.sim.round.tables import Tables


@step
def send_receipts(t: Tables, cluster: Any, retries: int | None) -> None:
    """The base tells a cluster how many of each member's readings it has had in this round."""
    world, place = t.world[0], cluster.first
    while place < cluster.last:
        link = t.links[t.order[place].link]
        heeds = link.identity == link.sender and pay(t.nodes[link.sender], world.control_in)
        lost = link.sent - (link.received - link.wasted) * link.kept
        if heeds and lost > world.leave_loss * link.sent and _leaves(t, link.sender, cluster):
            _send_straight(t, link.sender, 1 - cluster.frame / cluster.frames, retries)
            cluster.last -= np.uint64(1)
            t.order[place].link = t.order[cluster.last].link
        else:
            place += np.uint64(1)


@step
def _leaves(t: Tables, node: int, cluster: Any) -> bool:
    """It must hear the receipt, and be able to reach the base itself."""
    world, uplink = t.world[0], t.uplinks[node]
    uplink.sender, uplink.identity, uplink.via, uplink.chance = node, node, BASE, 1.0
    aim(world, t.nodes, t.measured, t.plan, uplink, True)
    start(world, uplink, draws.UPLINK)
    return uplink.clear >= USABLE and happens(uplink.reply, uplink.key + 2, cluster.frame)


@step
def _send_straight(t: Tables, node: int, share: float, retries: int | None) -> None:
    """For this share of the round, it has the few slots of a node without a head."""
    world, uplink, did = t.world[0], t.uplinks[node], t.tally[node]
    frames = world.frames or int(world.steady_slots / (world.direct_slots + world.spare_slots))
    for packet in range(int(share * frames + 0.5)):
        if happens(t.plan[node].transmits, uplink.key + 1, packet):
            send(world, uplink, t.nodes[node], t.nodes[BASE], packet, np.True_, 0.0, retries)
        else:
            uplink.unsent += t.nodes[node].energy > 0
    did.sent_up = did.readings_forwarded = uplink.sent
    did.readings_delivered = did.readings_arrived = uplink.received
    did.readings_due, did.hops = uplink.sent + uplink.unsent, 1
