"""The set-up of a round: advertise, join, schedule."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix, uniform
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio import packets
from wsnlab.sim.radio.packets import ADV, JOIN, SCH, aim, log_packet, pay, pay_for, send, start
from wsnlab.sim.radio.signals import advert_key, broadcast, copies_heard, stretch
from wsnlab.sim.round.bans import knows, trusts
from wsnlab.sim.round.tables import Log, Tables

FIRST = np.int64(0)  # typed, so that numba compiles a step only once


@kernel
def advertise(
    t: Tables, replays: tuple[np.ndarray, np.ndarray], adverts: np.ndarray, log: Log
) -> int:
    """Heads broadcast, and every other node chooses the strongest. Returns how many chose one."""
    count = 0
    for node in range(len(t.tally)):
        pay(t.nodes[node], t.world[0].setup_listening)
        if t.plan[node].adverts:
            count += _send_advert(
                t, adverts, count, node, node, int(t.plan[node].adverts), node, log
            )
    for row, (sender, head) in enumerate(zip(replays[0], replays[1])):  # noqa: B905
        count += _send_advert(t, adverts, count, sender, head, FIRST + 1, len(t.tally) + row, log)

    for ear in t.listeners:
        ear.strongest, ear.apparent, ear.signals, ear.copies, ear.banned = -1, math.inf, 0, 0, 0
        ear.reception = t.plan[ear.node].reception
    t.world[0].adverts = count
    for row in range(count):
        _hear_advert(t, adverts[row], row)

    members = 0
    for node in range(len(t.tally)):
        members += _choose_head(t, adverts, node, t.links[members])
    return members


@step
def _send_advert(
    t: Tables,
    adverts: np.ndarray,
    count: int,
    sender: int,
    head: int,
    copies: int,
    luck: int,
    log: Log,
) -> bool:
    """Pay for ADVs in the name of `head`, and give them a random place among those so far."""
    world, gain_db = t.world[0], t.plan[sender].gain_db
    louder = world.control_amplifier * (10.0 ** (gain_db / 10) - 1) if gain_db else 0.0
    copies = pay_for(t.nodes[sender], copies, world.control_out + louder)
    if copies:
        t.tally[sender].adv_s += copies
        t.tally[sender].adv_power = gain_db
        place = int(uniform(mix(mix(world.key, draws.ARRIVAL), luck)) * (count + 1))
        adverts[count] = adverts[place]
        adverts[place].sender, adverts[place].head, adverts[place].copies = sender, head, copies
        _log_broadcasts(world, log, ADV, sender, head, copies)
    return copies > 0


@step
def _hear_advert(t: Tables, advert: Any, row: int) -> None:
    world, sender, copies = t.world[0], advert.sender, advert.copies
    key = advert_key(world, advert.sender, advert.head)
    loud = stretch(world, t.plan[sender].gain_db)
    doubtful = t.plan[advert.head].verdict > 0 or sender != advert.head
    count = broadcast(world, t.nodes, t.measured, t.listeners, t.signals, sender, loud, world.range)
    for place in range(np.uint64(count)):
        signal = t.signals[place]
        ear, apparent = t.listeners[np.uint64(signal.listener)], signal.apparent
        heard = copies_heard(world, t.plan, ear, signal, key, copies)
        ear.copies += heard
        ear.signals += heard > 0
        if doubtful and not trusts(t, ear, advert):  # it is paid for, but never answered
            ear.banned += heard
        elif (apparent < ear.apparent) & (heard > 0):
            ear.strongest, ear.apparent = row, apparent


@step
def _choose_head(t: Tables, adverts: np.ndarray, number: int, link: Any) -> bool:
    """A node pays for the ADVs that it heard. If it answers one, `link` becomes its own."""
    world, node, did = t.world[0], t.nodes[number], t.tally[number]
    ear = t.listeners[node.listener]
    joules = world.control_in
    if world.excludes and ear.banned:  # it stops receiving once it has read such a name
        joules *= 1 - (1 - world.named_after) * ear.banned / ear.copies
    did.adv_r = pay_for(node, min(ear.copies, world.most_adverts), joules)
    did.adv_repeats = ear.copies - ear.signals if did.adv_r else 0
    did.member = ear.strongest >= 0 and node.energy > 0 and not t.plan[number].is_head
    if world.excludes and not node.compromised and knows(t, number, t.plan[number].verdict):
        did.member = False  # it would be refused
    if did.member:
        advert = adverts[ear.strongest]
        link.sender, link.identity, link.head, link.via = number, number, advert.head, advert.sender
        link.chance, link.kept, link.slot = 1.0, True, 1
        did.head, did.advert, did.advert_apparent = advert.head, ear.strongest, ear.apparent
    return did.member


@kernel
def join(t: Tables, order: np.ndarray, retries: int | None, log: Log) -> None:
    """Members send their JOINs, and each head plans a slot for every one that it hears."""
    world = t.world[0]
    for row in order:
        link = t.links[row]
        member, head, cluster = t.nodes[link.sender], t.nodes[link.head], t.clusters[link.head]
        aim(world, t.nodes, t.measured, t.plan, link, False)
        start(world, link, draws.JOIN)
        outcome = send(world, link, member, head, FIRST, np.True_, world.control_in, retries)
        t.tally[link.sender].join_s += link.sent
        t.tally[link.sender].airtime += (link.sent + link.resent) * world.control_s
        t.tally[link.head].airtime += link.acks * world.ack_s
        t.tally[link.head].join_r += link.received
        if link.received and not link.barred:
            cluster.size += 1
            link.joined, t.plan[link.head].schedules = True, 1
            link.slot = link.place = cluster.size
        if log is not None and link.sent:
            time = _time(world, JOIN, link.identity)
            logged = log_packet(world, log, time, JOIN, link.sender, link.identity, outcome)
            logged.receiver, logged.tries = link.head, 1 + link.resent


@kernel
def schedule(t: Tables, order: np.ndarray, log: Log) -> None:
    """Heads send their schedules. Whoever misses its own stays silent for the round."""
    world, places = t.world[0], 0
    for node in range(len(t.tally)):
        did, cluster = t.tally[node], t.clusters[node]
        if t.plan[node].schedules:
            did.sch_s = pay_for(t.nodes[node], int(t.plan[node].schedules), world.control_out)
            _log_broadcasts(world, log, SCH, node, node, np.int64(did.sch_s))
        cluster.first = cluster.last = places
        places += cluster.size
        if t.nodes[node].energy > 0 and not did.member:  # a head, or a node without one
            cluster.slots, did.hops = (cluster.size or world.direct_slots) + world.spare_slots, 1
            cluster.frames = world.frames or int((world.steady_slots + 1e-9) / cluster.slots)

    for row in order:
        link = t.links[row]
        did, cluster = t.tally[link.sender], t.clusters[link.head]
        sent = link.joined and t.tally[link.head].sch_s and t.nodes[link.head].energy > 0
        if sent and happens(link.reply, mix(world.key, draws.SCHEDULE), link.sender):
            # One SCH serves all of a node's identities.
            did.sch_r = link.scheduled = did.sch_r > 0 or pay(
                t.nodes[link.sender], world.control_in
            )
        if link.scheduled:
            link.slot = min(link.slot, cluster.size)
            did.rank = link.slot if link.identity == link.sender else did.rank
            t.order[cluster.last].link, cluster.last = row, cluster.last + np.uint64(1)
            _slot_of(t, link).holders += 1
    for link in t.links:
        link.collided = link.scheduled and _slot_of(t, link).holders > 1


@step
def _slot_of(t: Tables, link: Any) -> Any:
    return t.order[np.int64(t.clusters[link.head].first) + link.slot - 1]


@step
def _time(world: Any, kind: int, packet: int) -> float:
    """ADVs, JOINs and SCHs each go at random times in their third of the set-up."""
    return (kind + uniform(mix(mix(world.key, draws.TIME), 3 * packet + kind))) * world.setup_s / 3


@step
def _log_broadcasts(world: Any, log: Log, kind: int, sender: int, name: int, copies: int) -> None:
    if log is not None:
        for _ in range(copies):
            time = _time(world, kind, world.logged)
            log_packet(world, log, time, kind, sender, name, packets.BROADCAST)
