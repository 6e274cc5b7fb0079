"""The steady phase: in each frame, members send readings, and their head sends one aggregate."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio import packets
from wsnlab.sim.radio.air import BASE
from wsnlab.sim.radio.packets import ARRIVED, DROPPED, LOST, UNSENT, aim, pay, pay_for, send, start
from wsnlab.sim.radio.signals import overhear
from wsnlab.sim.round.leaving import is_due, send_receipts
from wsnlab.sim.round.tables import Frames, Log, Tables

NEVER = 2**31 - 1


@kernel
def transmit(t: Tables, f: Frames, retries: int | None, receipts: int | None, log: Log) -> int:
    """Play every frame, and return how many nodes are left alive. A None is compiled away."""
    played = 0
    for stage, end in enumerate(f.ends):
        turns, played = f.turns[played:end], end
        if len(turns) or not stage:
            _stand(t, f, stage)
            _aim_links(t, stage == 0)
        for head in turns:
            _play_frame(t, f, head, retries, receipts, log)
    _stand(t, f, np.int64(0))
    return _finish(t)


@step
def _play_frame(
    t: Tables, f: Frames, head: int, retries: int | None, receipts: int | None, log: Log
) -> None:
    world, node, cluster, did = t.world[0], t.nodes[head], t.clusters[head], t.tally[head]
    up = cluster.frame < cluster.frames_up
    listening = t.plan[head].listening if up else 0.0
    pay(node, listening * cluster.size * world.slot_listening)
    readings = _send_readings(t, f, node, cluster, up, listening * world.reading_in, retries, log)
    if world.overhearing and up:
        _overhear(t, head, (cluster.frame + 1.0) * cluster.slots, readings)

    outcome, culprit, sent = LOST, head, did.sent_up
    own = is_due(f, head, np.int64(cluster.frame))
    if up and (own or readings) and pay(node, world.fusing if cluster.size else 0.0):
        outcome, culprit = _send_aggregate(t, f, head, readings, own, retries, log)
    _watch(t, f, head, head, did.sent_up > sent, log)
    did.packets_arrived += outcome == ARRIVED
    did.readings_delivered += outcome == ARRIVED and own
    did.readings_arrived += (outcome == ARRIVED) * (readings + own)
    if len(f.arrived):
        f.arrived[head, cluster.frame] = outcome == ARRIVED
    if outcome != ARRIVED and readings:
        _lose_readings(t, cluster, outcome == DROPPED)
    if outcome == DROPPED:
        t.tally[culprit].effective = True
        did.victim |= culprit != head
    cluster.frame += 1
    if receipts is not None and cluster.frame % receipts == 0:
        send_receipts(t, f, cluster, retries)


@step
def _stand(t: Tables, f: Frames, stage: int) -> None:
    """Put whatever moves where it is in this stage."""
    for node in range(f.path.shape[1]):
        t.nodes[node].x, t.nodes[node].y = f.path[stage, node].real, f.path[stage, node].imag


@step
def _aim_links(t: Tables, first: bool) -> None:
    """Work out each link's cost and chance, now that the attacks have had their say."""
    for link in t.links:
        _aim(t, link, draws.READING, first)
    for node, cluster in enumerate(t.clusters):
        if cluster.slots or t.plan[node].relays:
            link, uptime = t.uplinks[node], t.plan[node].uptime
            link.sender, link.identity, link.via, link.chance = node, node, link.head, 1.0
            _aim(t, link, draws.UPLINK, first)
            cluster.frames_up = int(uptime * cluster.frames + 1e-9) if uptime < 1 else NEVER
            row = cluster.watchdog
            while row:
                watchdog = t.links[row - 1]
                watchdog.overhears = overhear(
                    t.world[0], t.nodes, t.measured, t.plan, node, watchdog.sender, link.level_db
                )[0]
                row = watchdog.watchdog


@step
def _aim(t: Tables, link: Any, purpose: int, first: bool) -> None:
    aim(t.world[0], t.nodes, t.measured, t.plan, link, True)
    if first:
        start(t.world[0], link, purpose)
        link.transmits, link.powered = t.plan[link.sender].transmits, True


@step
def _send_readings(
    t: Tables,
    f: Frames,
    head: Any,
    cluster: Any,
    up: bool,
    joules_in: float,
    retries: int | None,
    log: Log,
) -> int:
    """Each member has its slot. Returns how many readings the head puts in its aggregate."""
    world, frame, readings = t.world[0], np.int64(cluster.frame), 0
    for place in range(cluster.first, cluster.last):
        link = t.links[t.order[place].link]
        member, resent = t.nodes[np.uint64(link.sender)], link.resent
        if not is_due(f, link.sender, frame):
            link.skipped += 1
            continue
        if not _radio_works(link, frame):
            link.unsent += member.energy > 0
            continue
        drowned = link.collided and _drowned(t, f, cluster, link, frame)
        outcome = send(world, link, member, head, frame, up and not drowned, joules_in, retries)
        readings += (outcome == ARRIVED) & link.kept
        if len(f.taken):
            f.taken[t.order[place].link, frame] = (outcome == ARRIVED) & link.kept
        if link.via != link.head:  # a tunnel passes on what its own chance spares
            link.tunnelled += outcome != UNSENT and link.luck < link.chance
        if log is not None and outcome != UNSENT:
            fate = packets.COLLIDED if drowned else outcome
            _log(world, log, cluster, packets.DATA, link, link.slot, fate).tries += (
                link.resent - resent
            )
    return readings


@step
def _radio_works(link: Any, packet: int) -> bool:
    """A failing radio keeps some packets to itself."""
    return happens(link.transmits, link.key + 1, packet)


@step
def _drowned(t: Tables, f: Frames, cluster: Any, link: Any, frame: int) -> bool:
    """Whether another of the cluster's links sends in this one's slot, in this frame."""
    for place in range(cluster.first, cluster.last):
        other = t.links[t.order[place].link]
        if other.slot == link.slot and other.identity != link.identity:
            able = other.sent + other.unsent > frame or t.nodes[other.sender].energy > other.cost
            if able and is_due(f, other.sender, frame) and _radio_works(other, frame):
                return True
    return False


@step
def _send_aggregate(
    t: Tables, f: Frames, head: int, readings: int, own: bool, retries: int | None, log: Log
) -> Any:
    """Send so many readings, and perhaps its `own`. Returns the outcome, and the last holder."""
    world, cluster, holder, willing = t.world[0], t.clusters[head], head, t.plan[head].forward
    packet = (head << 24) + cluster.frame
    while True:
        link, did = t.uplinks[holder], t.tally[holder]
        relay, resent, outcome = link.head, link.resent, DROPPED
        if willing >= 1 or happens(willing, mix(mix(world.key, draws.DROP), holder), packet):
            outcome = UNSENT
            if _radio_works(link, packet):
                up = relay == BASE or t.clusters[relay].frame < t.clusters[relay].frames_up
                ends, joules = t.nodes, t.plan[relay].listening * world.data_in
                outcome = send(world, link, ends[holder], ends[relay], packet, up, joules, retries)
        elif holder == head and t.plan[head].gives_up:
            t.plan[head].forward = 0

        sent = outcome in (ARRIVED, LOST)
        due = sent or t.nodes[holder].energy > 0
        link.unsent += due and not sent
        link.withheld += due and outcome == DROPPED
        world.uplinks += sent
        t.clusters[holder].uplinks_seen += sent
        if holder == head:
            did.readings_due += due and own
            did.sent_up += sent
            did.readings_forwarded += sent * (readings + own)
        else:
            did.relay_s += sent
            did.relay_arrived += outcome == ARRIVED and relay == BASE
            if sent:
                _watch(t, f, holder, head, sent, log)
        if log is not None and due:
            _log_uplink(
                t, log, head, link, outcome if sent else DROPPED, sent + link.resent - resent
            )

        if outcome != ARRIVED or relay == BASE:
            return outcome, holder
        t.tally[relay].relay_r += 1
        t.clusters[relay].uplinks_seen += 1
        holder, willing = relay, 0.0 if t.plan[holder].refused else t.plan[relay].relay


@step
def _watch(t: Tables, f: Frames, head: int, source: int, sent: bool, log: Log) -> None:
    """A head's watchdogs may listen as it sends on a packet from `source`, or fails to.

    A watchdog knows that a packet is due only in a frame in which it had a reading itself.
    """
    world, cluster = t.world[0], t.clusters[head]
    row = cluster.watchdog if world.watching else 0
    while row:
        link = t.links[row - 1]
        node, row = t.nodes[link.sender], link.watchdog
        due = link.scheduled and is_due(f, link.sender, np.int64(cluster.frame))
        if not due or not happens(world.watching, link.key + 2, cluster.frame):
            continue
        packet, before = (source << 24) + t.clusters[source].frame, node.energy
        if pay(node, world.watch_frame * (source == head)):
            heard = sent and happens(link.overhears, link.key + 3, packet)
            heard = heard and pay(node, world.watch_in)
            link.listened += source == head
            link.forwarded += heard and source == head
            link.relayed += heard and source != head
            if log is not None:
                fate, slot = ARRIVED if heard else LOST if sent else DROPPED, cluster.size + 1
                logged = _log(world, log, cluster, packets.WATCH, t.uplinks[head], slot, fate)
                logged.receiver = link.sender
        t.tally[link.sender].observing += before - node.energy


@step
def _lose_readings(t: Tables, cluster: Any, stolen: bool) -> None:
    """The readings of this frame are lost with their aggregate."""
    for place in range(cluster.first, cluster.last):
        link = t.links[t.order[place].link]
        if link.latest == cluster.frame:
            link.wasted += 1
            t.tally[np.uint64(link.sender)].victim |= stolen


@step
def _overhear(t: Tables, node: int, slots: float, readings: int) -> None:
    """Pay for others' packets for the base, at most one in each of the `slots` that were free."""
    world, cluster, did = t.world[0], t.clusters[node], t.tally[node]
    free = int(slots) - cluster.slots_used - readings - did.relay_r
    heard = max(min(world.uplinks - cluster.uplinks_seen, free), 0)
    cluster.uplinks_seen += heard
    cluster.slots_used += heard + readings
    did.overheard += pay_for(t.nodes[node], heard, t.plan[node].listening * world.data_in)


@step
def _finish(t: Tables) -> int:
    """Add each link's counts to its nodes', and charge for what is left of the round."""
    world, alive = t.world[0], 0
    for link in t.links:
        member, head, tunnel = t.tally[link.sender], t.tally[link.head], t.tally[link.via]
        member.data_s += link.sent
        member.airtime += (link.sent + link.resent) * world.data_s
        head.data_r += link.received
        head.airtime += link.acks * world.ack_s
        if link.identity == link.sender:
            member.readings_due += link.sent + link.unsent
            member.readings_delivered += (link.received - link.wasted) * link.kept
        if link.received and not link.kept:
            head.effective = member.victim = True
        if link.via != link.head:  # a tunnel has its own power
            tunnel.relay_r += link.sent
            tunnel.relay_s += link.tunnelled
            tunnel.airtime += link.tunnelled * world.data_s
    for node, did in enumerate(t.tally):
        link = t.uplinks[node]
        did.airtime += (link.sent + link.resent) * world.data_s
        did.airtime += (did.adv_s + did.sch_s) * world.control_s
        if link.head != BASE:
            t.tally[link.head].airtime += link.acks * world.ack_s
        if world.overhearing and t.clusters[node].frames_up == NEVER and not did.member:
            _overhear(t, node, world.steady_slots, np.int64(0))
        alive += pay(t.nodes[node], world.standby)
        did.energy_left = t.nodes[node].energy
    return alive


@step
def _log_uplink(t: Tables, log: np.ndarray, head: int, link: Any, fate: int, tries: int) -> None:
    world, cluster = t.world[0], t.clusters[head]
    own = packets.AGGREGATE if t.plan[head].is_head else packets.DATA
    # A node without members takes its turn among all such nodes. Each hop takes one more slot.
    slot = (
        (cluster.size or head % world.direct_slots)
        + 1
        + t.tally[head].hops
        - t.tally[link.sender].hops
    )
    _log(
        world, log, cluster, own if link.sender == head else packets.RELAY, link, slot, fate
    ).tries = tries


@step
def _log(
    world: Any, log: np.ndarray, cluster: Any, kind: int, link: Any, slot: int, fate: int
) -> Any:
    time = min(
        world.setup_s + (cluster.frame * cluster.slots + slot - 1) * world.slot_s, world.round_s
    )
    row = packets.log_packet(world, log, time, kind, link.sender, link.identity, fate)
    row.receiver, row.frame, row.slot = link.head, cluster.frame + 1, slot
    return row
