"""The set-up of a round: advertise, join, schedule."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix, uniform
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio import packets
from wsnlab.sim.radio.air import zeros
from wsnlab.sim.radio.packets import (
    ARRIVED,
    BROADCAST,
    aim,
    log_packet,
    pay,
    pay_for,
    send,
    start,
)
from wsnlab.sim.radio.signals import broadcast, delivery, rssi, stretch
from wsnlab.sim.round.state import Links, Round
from wsnlab.sim.round.tables import ADVERT, LINK

FIRST, HEARD = np.int64(0), np.True_  # typed, so that numba compiles a step only once


def advertise(round: Round) -> None:
    """Heads broadcast, and every other node that hears one chooses the strongest."""
    network, air = round.network, round.network.air
    world, nodes, plan, tally = air.world, network.rows, round.plan, round.tally
    replayers, replayed = round.replays
    adverts = zeros(network.size + len(replayers), ADVERT)
    adverts = adverts[
        : _send_adverts(world, nodes, plan, tally, replayers, replayed, adverts, round.log)
    ]
    _hear_adverts(world, nodes, air.measured, air.listeners, air.signals, plan, adverts)
    links = zeros(network.size, LINK)
    links = links[
        : _choose_heads(world, nodes, air.listeners, plan, tally, round.clusters, adverts, links)
    ]
    round.links, round.members = Links(links, network.size, round.edits), links["sender"].copy()


def join(round: Round) -> None:
    """Members send their JOINs, and each head plans a slot for every one that it hears."""
    network, links = round.network, round.links.close()
    tables = network.rows, network.air.measured, round.plan, round.tally, round.clusters
    _join(network.world, *tables, links, round.scenario.channel.retries or None, round.log)


def schedule(round: Round) -> None:
    """Heads send their schedules. Whoever misses its own stays silent for the round."""
    network, links = round.network, round.links.close()
    world, nodes, tally, clusters = network.world, network.rows, round.tally, round.clusters
    round.order, senders = np.empty(len(links), np.uint32), np.empty(network.size, int)
    count = _send_schedules(world, nodes, round.plan, tally, clusters, senders, round.log)
    _hear_schedules(world, nodes, tally, clusters, links, round.order, np.zeros(len(links), int))
    round.senders = senders[:count]


@step
def _time(world: Any, kind: int, packet: int) -> float:
    """ADVs, JOINs and SCHs each go at random times in their third of the set-up."""
    return (kind + uniform(mix(mix(world.key, draws.TIME), 3 * packet + kind))) * world.setup_s / 3


@step
def _log_broadcasts(
    world: Any, log: np.ndarray, kind: int, sender: int, name: int, copies: int
) -> None:
    for _ in range(copies):
        log_packet(world, log, _time(world, kind, world.logged), kind, sender, name, BROADCAST)


@kernel
def _send_adverts(
    worlds: np.ndarray,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    replayers: np.ndarray,
    replayed: np.ndarray,
    adverts: np.ndarray,
    log: np.ndarray | None,
) -> int:
    """Fill `adverts` in a random order of arrival, and return how many there are."""
    world = worlds[0]
    count, size, key = 0, len(tally), mix(world.key, draws.ARRIVAL)
    for row in range(size + len(replayers)):
        if row < size:
            sender, head, copies = row, row, int(plan[row].adverts)
            pay(nodes[sender], world.setup_listening)
        else:
            sender, head, copies = replayers[row - size], replayed[row - size], 1
        if not copies:
            continue
        gain_db = plan[sender].gain_db
        louder = world.control_amplifier * (10.0 ** (gain_db / 10) - 1) if gain_db else 0.0
        copies = pay_for(nodes[sender], copies, world.control_out + louder)
        if copies:
            tally[sender].adv_s += copies
            tally[sender].adv_power = gain_db
            if log is not None:
                _log_broadcasts(world, log, packets.ADV, sender, head, copies)
            place = int(uniform(mix(key, row)) * (count + 1))
            adverts[count] = adverts[place]
            adverts[place].sender, adverts[place].head, adverts[place].copies = sender, head, copies
            count += 1
    return count


@kernel
def _hear_adverts(
    worlds: np.ndarray,
    nodes: np.ndarray,
    measured: np.ndarray,
    listeners: np.ndarray,
    signals: np.ndarray,
    plan: np.ndarray,
    adverts: np.ndarray,
) -> None:
    world = worlds[0]
    for ear in listeners:
        ear.strongest, ear.apparent, ear.signals, ear.copies = -1, math.inf, 0, 0
        ear.reception = plan[ear.node].reception
    by_rssi = world.by_rssi
    for row in range(len(adverts)):
        sender, head, copies = adverts[row].sender, adverts[row].head, adverts[row].copies
        key = mix(mix(mix(world.key, draws.ADVERT), sender), head)
        loudness, trusted = stretch(world, plan[sender].gain_db), not plan[head].shunned
        count = broadcast(world, nodes, measured, listeners, signals, sender, loudness, world.range)
        for signal in signals[:count]:
            ear = listeners[np.uint64(signal.listener)]
            chance, heard = ear.reception, copies
            if by_rssi:
                chance = delivery(
                    world, rssi(world, signal.apparent), signal.quality, plan[ear.node]
                )
            if chance < 1:
                heard = 0
                for copy in range(copies):
                    heard += uniform(mix(key, (copy << 32) + ear.node)) < chance
            ear.copies += heard
            ear.signals += heard > 0
            # A shunned head's ADVs are received, and paid for, but never answered.
            better = (heard > 0) & trusted & (signal.apparent < ear.apparent)
            ear.strongest = row if better else ear.strongest
            ear.apparent = signal.apparent if better else ear.apparent


@kernel
def _choose_heads(
    worlds: np.ndarray,
    nodes: np.ndarray,
    listeners: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    adverts: np.ndarray,
    links: np.ndarray,
) -> int:
    """Give each node that answers an ADV a row of `links`, and return how many do."""
    world = worlds[0]
    count = 0
    for number in range(len(tally)):
        node, did = nodes[number], tally[number]
        ear = listeners[node.listener]
        did.adv_r = pay_for(node, min(ear.copies, world.most_adverts), world.control_in)
        did.adv_repeats = ear.copies - ear.signals if did.adv_r else 0
        if ear.strongest >= 0 and node.energy > 0 and not plan[number].is_head:
            link, advert = links[count], adverts[ear.strongest]
            link.sender, link.identity, link.head, link.via = (
                number,
                number,
                advert.head,
                advert.sender,
            )
            link.chance, link.kept, link.slot = 1.0, True, 1
            did.member, did.head = True, advert.head
            did.advert, did.advert_apparent = ear.strongest, ear.apparent
            head, cluster = nodes[advert.head], clusters[advert.head]
            did.to_head = metres = math.sqrt((node.x - head.x) ** 2 + (node.y - head.y) ** 2)
            cluster.farthest = max(cluster.farthest, metres)
            cluster.total_metres += metres
            cluster.chosen += 1
            count += 1
    return count


@kernel
def _join(
    worlds: np.ndarray,
    nodes: np.ndarray,
    measured: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    links: np.ndarray,
    retries: int | None,
    log: np.ndarray | None,
) -> None:
    world = worlds[0]
    for link in links:
        sender, head = link.sender, link.head
        aim(world, nodes, measured, plan, link, False)
        start(world, link, draws.JOIN)
        outcome = send(
            world, link, nodes[sender], nodes[head], FIRST, HEARD, world.control_in, retries
        )
        tally[sender].join_s += link.sent
        tally[sender].airtime += (link.sent + link.resent) * world.control_s
        tally[head].airtime += link.acks * world.ack_s
        if outcome == ARRIVED:
            tally[head].join_r += 1
            clusters[head].size += 1
            link.joined, link.slot, plan[head].schedules = True, clusters[head].size, 1
        if log is not None and link.sent:
            time = _time(world, packets.JOIN, link.identity)
            row = log_packet(world, log, time, packets.JOIN, sender, link.identity, outcome)
            row.receiver, row.tries = head, 1 + link.resent


@kernel
def _send_schedules(
    worlds: np.ndarray,
    nodes: np.ndarray,
    plan: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    senders: np.ndarray,
    log: np.ndarray | None,
) -> int:
    """Also divide the round into frames for all who send to the base, and list them."""
    world = worlds[0]
    count = places = 0
    for number in range(len(tally)):
        did, cluster = tally[number], clusters[number]
        if plan[number].schedules:
            sent = pay_for(nodes[number], int(plan[number].schedules), world.control_out)
            did.sch_s = sent
            if log is not None:
                _log_broadcasts(world, log, packets.SCH, number, number, sent)
        cluster.first = cluster.last = places
        places += cluster.size
        if nodes[number].energy > 0 and not did.member:
            cluster.slots = (cluster.size or world.direct_slots) + world.spare_slots
            cluster.frames = world.frames or int((world.steady_slots + 1e-9) / cluster.slots)
            senders[count], did.hops = number, 1
            count += 1
    return count


@kernel
def _hear_schedules(
    worlds: np.ndarray,
    nodes: np.ndarray,
    tally: np.ndarray,
    clusters: np.ndarray,
    links: np.ndarray,
    order: np.ndarray,
    holders: np.ndarray,
) -> None:
    """`holders` counts those who were given each slot of each cluster."""
    world = worlds[0]
    key = mix(world.key, draws.SCHEDULE)
    for row in range(len(links)):
        link = links[row]
        did, cluster = tally[link.sender], clusters[link.head]
        sent = link.joined and tally[link.head].sch_s and nodes[link.head].energy > 0
        if not (sent and happens(link.reply, key, link.sender)):
            continue
        if not did.sch_r:  # one SCH serves all of a node's identities
            did.sch_r = pay(nodes[link.sender], world.control_in)
        if did.sch_r:
            link.scheduled, link.slot = True, min(link.slot, cluster.size)
            did.rank = link.slot if link.identity == link.sender else did.rank
            holders[np.int64(cluster.first) + link.slot - 1] += 1
            order[cluster.last] = row
            cluster.last += np.uint64(1)
    for link in links:
        link.collided = (
            link.scheduled and holders[np.int64(clusters[link.head].first) + link.slot - 1] > 1
        )
