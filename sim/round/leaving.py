"""Members who leave their head in mid-round, because the base says that their readings are lost."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.air import BASE, USABLE
from wsnlab.sim.radio.packets import ARRIVED, aim, pay, send, start
from wsnlab.sim.round.tables import Frames, Tables


@step
def is_due(f: Frames, node: int, frame: int) -> bool:
    """Whether the protocol wants this reading sent."""
    return not len(f.due) or f.due[node, min(frame, f.due.shape[1] - 1)]


@step
def send_receipts(t: Tables, f: Frames, cluster: Any, retries: int | None) -> None:
    """The base tells a cluster how many of each member's readings it has had in this round."""
    world, place = t.world[0], cluster.first
    while place < cluster.last:
        link = t.links[t.order[place].link]
        heeds = link.identity == link.sender and pay(t.nodes[link.sender], world.control_in)
        lost = link.sent - (link.received - link.wasted) * link.kept
        if heeds and lost > world.leave_loss * link.sent and _leaves(t, link.sender, cluster):
            _send_straight(t, f, link.sender, cluster, retries)
            cluster.last -= np.uint64(1)
            t.order[place].link = t.order[cluster.last].link
        else:
            place += np.uint64(1)


@step
def _leaves(t: Tables, node: int, cluster: Any) -> bool:
    """It must hear the receipt, and be able to reach the base itself. One on a route stays."""
    world, uplink = t.world[0], t.uplinks[node]
    if t.plan[node].relays:
        return False
    uplink.sender, uplink.identity, uplink.via, uplink.chance = node, node, BASE, 1.0
    aim(world, t.nodes, t.measured, t.plan, uplink, True)
    start(world, uplink, draws.UPLINK)
    return uplink.clear >= USABLE and happens(uplink.reply, uplink.key + 2, cluster.frame)


@step
def _send_straight(t: Tables, f: Frames, node: int, cluster: Any, retries: int | None) -> None:
    """For the rest of the round, it has the few slots of a node without a head."""
    world, uplink, did = t.world[0], t.uplinks[node], t.tally[node]
    frames = world.frames or int(world.steady_slots / (world.direct_slots + world.spare_slots))
    slots, packet = int((1 - cluster.frame / cluster.frames) * frames + 0.5), 0
    for frame in range(np.int64(cluster.frame), cluster.frames):
        if packet == slots or not is_due(f, node, frame):
            continue
        if happens(t.plan[node].transmits, uplink.key + 1, packet):
            fate = send(world, uplink, t.nodes[node], t.nodes[BASE], packet, np.True_, 0.0, retries)
            if len(f.arrived):
                f.arrived[node, frame] = fate == ARRIVED
        else:
            uplink.unsent += t.nodes[node].energy > 0
        packet += 1
    did.sent_up = did.readings_forwarded = uplink.sent
    did.readings_delivered = did.readings_arrived = uplink.received
    did.readings_due, did.hops = uplink.sent + uplink.unsent, 1
