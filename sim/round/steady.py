"""The steady phase: in each frame, members send readings, and their head sends one aggregate."""

from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio import packets
from wsnlab.sim.radio.air import BASE
from wsnlab.sim.radio.packets import (
    ARRIVED,
    COLLIDED,
    DATA,
    DROPPED,
    LOST,
    UNSENT,
    aim,
    log_packet,
    pay,
    pay_for,
    send,
    start,
)
from wsnlab.sim.round.state import Round

NEVER = 2**31 - 1


def transmit(round: Round) -> int:
    """Carry the readings towards the base, and return how many nodes are left alive."""
    network, links, scenario = round.network, round.links.close(), round.scenario
    world, nodes, plan, tally = network.world, network.rows, round.plan, round.tally
    clusters, uplinks, senders = round.clusters, round.uplinks, round.senders
    _prepare(world, nodes, network.air.measured, plan, clusters, links, uplinks, senders)
    frames = clusters["frames"][senders]
    turns = senders.repeat(frames)  # whose frame is played next
    if scenario.protocol.multi_hop or world["overhearing"][0]:
        # Clusters now draw on each other's batteries, so frames go in the order in which they end.
        frame = np.arange(1, len(turns) + 1) - (frames.cumsum() - frames).repeat(frames)
        turns = turns[(frame * clusters["slots"][turns]).argsort(kind="stable")]
    order, retries = round.order, scenario.channel.retries or None
    _play_frames(
        world, nodes, plan, tally, clusters, links, order, uplinks, turns, retries, round.log
    )
    return _finish(world, nodes, plan, tally, clusters, links, uplinks, senders)


@kernel
def _prepare(
    worlds: np.ndarray,
    nodes: np.ndarray,
    measured: np.ndarray,
    plan: np.ndarray,
    clusters: np.ndarray,
    links: np.ndarray,
    uplinks: np.ndarray,
    senders: np.ndarray,
) -> None:
    world = worlds[0]
    for link in links:
        aim(world, nodes, measured, plan, link, True)
        start(world, link, draws.READING)
        link.transmits = plan[link.sender].transmits
    for node in senders:
        link, cluster, uptime = uplinks[node], clusters[node], plan[node].uptime
        link.sender, link.identity, link.via, link.chance = node, node, link.head, 1.0
        aim(world, nodes, measured, plan, link, True)
        start(world, link, draws.UPLINK)
        link.transmits = plan[node].transmits
        cluster.frames_up = int(uptime * cluster.frames + 1e-9) if uptime < 1 else NEVER


@kernel
def _play_frames(
    worlds: np.ndarray,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    links: np.ndarray,
    order: np.ndarray,
    uplinks: np.ndarray,
    turns: np.ndarray,
    retries: int | None,
    log: np.ndarray | None,
) -> None:
    """What is None is compiled away, which keeps the usual loop short."""
    world = worlds[0]
    for head in turns:
        node, cluster, did = nodes[head], clusters[head], tally[head]
        frame, up = np.int64(cluster.frame), cluster.frame < cluster.frames_up
        listening = plan[head].listening if up else 0.0
        pay(node, listening * cluster.size * world.slot_listening)

        readings, joules = 1, listening * world.reading_in
        for place in range(cluster.first, cluster.last):  # each member's slot
            link = links[order[place]]
            member, resent = nodes[np.uint64(link.sender)], link.resent
            if not _radio_works(link, frame):
                link.unsent += member.energy > 0
                continue
            drowned = link.collided and _drowned(nodes, links, order, cluster, link)
            outcome = send(world, link, member, node, frame, up and not drowned, joules, retries)
            if link.via != link.head:  # a tunnel passes on what its own chance spares
                link.tunnelled += outcome != UNSENT and link.luck < link.chance
            readings += (outcome == ARRIVED) & link.kept
            if log is not None and outcome != UNSENT:
                fate = COLLIDED if drowned and outcome == LOST else outcome
                _log(world, log, cluster, DATA, link, link.slot, fate, 1 + link.resent - resent)

        outcome, culprit = LOST, head
        if world.overhearing and up:
            _overhear(world, node, cluster, did, listening, (frame + 1.0) * cluster.slots, readings)
        if up and pay(node, world.fusing if cluster.size else 0.0):
            outcome, culprit = _send_aggregate(
                world, nodes, plan, tally, clusters, uplinks, head, readings, retries, log
            )
        if outcome == ARRIVED:
            did.readings_delivered += 1
        else:
            _lose_readings(tally, links, order, cluster, outcome == DROPPED)
        if outcome == DROPPED:
            tally[culprit].effective = True
            did.victim |= culprit != head
        cluster.frame += 1


@step
def _radio_works(link: Any, packet: int) -> bool:
    """A failing radio keeps some packets to itself."""
    return happens(link.transmits, link.key + 1, packet)


@step
def _drowned(
    nodes: np.ndarray, links: np.ndarray, order: np.ndarray, cluster: Any, link: Any
) -> bool:
    """Whether another of the cluster's links sends in this one's slot, in this frame."""
    frame = np.int64(cluster.frame)
    for place in range(cluster.first, cluster.last):
        other = links[order[place]]
        if other.slot == link.slot and other.identity != link.identity:
            able = other.sent + other.unsent > frame or nodes[other.sender].energy > other.cost
            if able and _radio_works(other, frame):
                return True
    return False


@step
def _lose_readings(
    tally: np.ndarray, links: np.ndarray, order: np.ndarray, cluster: Any, stolen: bool
) -> None:
    """The readings of this frame are lost with their aggregate."""
    for place in range(cluster.first, cluster.last):
        link = links[order[place]]
        if link.latest == cluster.frame:
            link.wasted += 1
            tally[np.uint64(link.sender)].victim |= stolen


@step
def _send_aggregate(
    world: Any,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    uplinks: np.ndarray,
    head: int,
    readings: int,
    retries: int | None,
    log: np.ndarray | None,
) -> tuple[Any, int]:
    """From hop to hop. Returns the outcome, and the last node that had the packet."""
    cluster, holder = clusters[head], head
    packet = (head << 24) + cluster.frame
    willing = plan[head].forward
    kind = packets.AGGREGATE if plan[head].is_head else DATA
    # A node without members takes its turn among all such nodes.
    slot = cluster.size + 1 if cluster.size else head % world.direct_slots + 1
    while True:
        link, did, relay = uplinks[holder], tally[holder], uplinks[holder].head
        resent, outcome = link.resent, DROPPED
        if willing >= 1 or happens(willing, mix(mix(world.key, draws.DROP), holder), packet):
            outcome = UNSENT
            if _radio_works(link, packet):
                up = relay == BASE or clusters[relay].frame < clusters[relay].frames_up
                joules = plan[relay].listening * world.data_in
                outcome = send(
                    world, link, nodes[holder], nodes[relay], packet, up, joules, retries
                )
        elif holder == head and plan[head].gives_up:
            plan[head].forward = 0
        sent = outcome in (ARRIVED, LOST)
        due = sent or nodes[holder].energy > 0
        link.unsent += due and not sent
        world.uplinks += sent
        clusters[holder].uplinks_seen += sent
        if holder == head:
            did.readings_due += due
            did.sent_up += sent
            did.readings_forwarded += sent * readings
        else:
            did.relay_s += sent
        if log is not None and due:
            fate, tries = outcome if sent else DROPPED, sent + link.resent - resent
            _log(world, log, cluster, kind, link, slot, fate, tries)
        if outcome != ARRIVED or relay == BASE:
            return outcome, holder
        tally[relay].relay_r += 1
        clusters[relay].uplinks_seen += 1
        willing = 0.0 if plan[holder].refused else plan[relay].relay
        holder, kind, slot = relay, packets.RELAY, slot + 1


@step
def _overhear(
    world: Any, node: Any, cluster: Any, did: Any, listening: float, slots: float, readings: int
) -> None:
    """Pay for others' packets for the base, at most one in each of the `slots` that were free."""
    cluster.slots_used += readings - 1
    heard = min(world.uplinks - cluster.uplinks_seen, int(slots) - cluster.slots_used - did.relay_r)
    heard = max(heard, 0)
    cluster.uplinks_seen += heard
    cluster.slots_used += heard
    did.overheard += pay_for(node, heard, listening * world.data_in)


@step
def _log(
    world: Any,
    log: np.ndarray,
    cluster: Any,
    kind: int,
    link: Any,
    slot: int,
    fate: int,
    tries: int,
) -> None:
    seconds = world.setup_s + (cluster.frame * cluster.slots + slot - 1) * world.slot_s
    row = log_packet(
        world, log, min(seconds, world.round_s), kind, link.sender, link.identity, fate
    )
    row.receiver, row.frame, row.slot, row.tries = link.head, cluster.frame + 1, slot, tries


@kernel
def _finish(
    worlds: np.ndarray,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    links: np.ndarray,
    uplinks: np.ndarray,
    senders: np.ndarray,
) -> int:
    """Add each link's counts to its nodes', and charge for what is left of the round."""
    world = worlds[0]
    for link in links:
        member, head = tally[link.sender], tally[link.head]
        member.data_s += link.sent
        member.airtime += (link.sent + link.resent) * world.data_s
        head.data_r += link.received
        head.airtime += link.acks * world.ack_s
        if link.identity == link.sender:
            member.readings_due = link.sent + link.unsent
            member.readings_delivered = (link.received - link.wasted) * link.kept
        if link.received and not link.kept:
            head.effective = member.victim = True
        if link.via != link.head:  # a tunnel, which has its own power
            tally[link.via].relay_r += link.sent
            tally[link.via].relay_s += link.tunnelled
            tally[link.via].airtime += link.tunnelled * world.data_s
    for node in senders:
        link, cluster = uplinks[node], clusters[node]
        tally[node].airtime += (link.sent + link.resent) * world.data_s
        if link.head != BASE:
            tally[link.head].airtime += link.acks * world.ack_s
        if world.overhearing and cluster.frames_up == NEVER:
            listening, slots = plan[node].listening, world.steady_slots
            _overhear(world, nodes[node], cluster, tally[node], listening, slots, np.int64(1))
    alive = 0
    for node in range(len(tally)):
        tally[node].airtime += (tally[node].adv_s + tally[node].sch_s) * world.control_s
        alive += pay(nodes[node], world.standby)
        tally[node].energy_left = nodes[node].energy
    return alive
