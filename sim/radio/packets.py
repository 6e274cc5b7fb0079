"""One packet on one link: pay, send, maybe lose, receive, acknowledge."""

import math
from typing import Any

import numpy as np

from wsnlab.sim.draws import happens, mix, uniform
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.air import BASE, table
from wsnlab.sim.radio.signals import delivery, on_curve, rssi, signal

KINDS = ("ADV", "JOIN", "SCH", "DATA", "AGGREGATE", "RELAY", "WATCH", "REPORT")
ADV, JOIN, SCH, DATA, AGGREGATE, RELAY, WATCH, REPORT = np.arange(len(KINDS))
OUTCOMES = ("broadcast", "arrived", "lost", "collided", "dropped", "unsent")
BROADCAST, ARRIVED, LOST, COLLIDED, DROPPED, UNSENT = np.arange(len(OUTCOMES))
EVERYONE = np.int64(-2)  # the receiver of a broadcast
MOST_TRIES = 8

PACKET = table(
    time=float, kind=int, sender=int, identity=int, receiver=int, frame=int, slot=int, outcome=int,
    tries=int, bytes=int,
)  # fmt: skip


@step
def pay(node: Any, joules: float) -> bool:
    """A node that cannot pay spends its last energy trying, and dies."""
    if node.energy > joules:
        node.energy -= joules
        return True
    node.energy = 0.0
    return False


@step
def pay_for(node: Any, packets: int, joules: float) -> int:
    """Pay for so many packets, and return how many were paid for."""
    if node.energy > packets * joules:
        node.energy -= packets * joules
        return packets
    paid = math.ceil(node.energy / joules) - 1 if node.energy else 0
    node.energy = 0.0
    return paid


@step
def aim(
    world: Any, nodes: np.ndarray, measured: np.ndarray, plan: np.ndarray, link: Any, data: bool
) -> None:
    """Work out a link's cost and its chances, for data or for a set-up packet at full power."""
    sender, via = link.sender, link.via
    out, quality = signal(world, nodes, measured, sender, via)
    back, back_quality = signal(world, nodes, measured, via, sender)
    link.clear = 1.0 if out <= (world.base_range if via == BASE else world.range) else 0.0
    level, out_dbm, back_dbm = link.level * link.powered, 0.0, 0.0
    if world.by_rssi:
        out_dbm, back_dbm = rssi(world, out), rssi(world, back)
        link.clear = min(on_curve(world, out_dbm, quality), on_curve(world, back_dbm, back_quality))
        # The sender judges the link by what it heard, which a loud ADV makes seem better.
        spare_db = back_dbm + plan[via].gain_db - world.target_dbm
        lowest = world.levels - 1 if data and not link.powered else 0
        while level < lowest and spare_db + world.level_db[level + 1] >= 0:
            level += 1
    link.level, link.level_db = level, world.level_db[level]
    link.delivery = link.chance * delivery(world, out_dbm + link.level_db, quality, plan[link.head])
    if not world.by_rssi:
        link.delivery *= link.clear  # a loud ADV may come from further than an answer can go
    link.reply = delivery(world, back_dbm, back_quality, plan[sender])
    link.cost = world.control_out
    if data:
        squared = (nodes[sender].x - nodes[via].x) ** 2 + (nodes[sender].y - nodes[via].y) ** 2
        if via == BASE and not world.by_rssi:
            squared = min(squared, world.base_range)  # no radio can try harder
        law = world.free_space if squared < world.crossover**2 else world.multipath * squared
        link.cost = world.level_joules[level] + law * squared


@step
def start(world: Any, link: Any, purpose: int) -> None:
    """Give a link its luck for this round's packets of one kind."""
    link.key = mix(mix(world.key, purpose), link.identity)
    link.luck, link.latest = uniform(link.key), -1
    link.sent = link.resent = link.received = link.acks = 0


@step
def _crosses(world: Any, link: Any, attempt: int) -> bool:
    """In a burst, a packet meets the luck of the one before. That leaves the mean as it is."""
    if link.delivery >= 1:
        return True
    bits = mix(link.key, attempt)
    if uniform(bits >> 32) >= world.burst:
        link.luck = uniform(bits)
    return link.luck < link.delivery


@step
def send(
    world: Any,
    link: Any,
    sender: Any,
    receiver: Any,
    packet: int,
    audible: bool,
    joules_in: float,
    retries: int | None,
) -> Any:
    """Send one packet, which is not `audible` if it collides or its receiver is down."""
    if not pay(sender, link.cost):
        return UNSENT
    link.sent += 1
    heard = _crosses(world, link, packet * MOST_TRIES) and audible and pay(receiver, joules_in)
    if retries is not None:
        heard = _until_acknowledged(
            world, link, sender, receiver, packet, audible, joules_in, heard
        )
    if not heard:
        return LOST
    link.received, link.latest = link.received + 1, packet
    return ARRIVED


@step
def _until_acknowledged(
    world: Any,
    link: Any,
    sender: Any,
    receiver: Any,
    packet: int,
    audible: bool,
    joules_in: float,
    heard: bool,
) -> bool:
    """Follow up a first try, and return whether any try was heard."""
    ever, attempt = heard, packet * MOST_TRIES
    while pay(sender, world.ack_in):  # it listens, whether or not an answer comes
        if heard and pay(receiver, world.ack_out):
            link.acks += 1
            if happens(link.reply, ~link.key, attempt):
                break
        attempt += 1
        if attempt > packet * MOST_TRIES + world.retries or not pay(sender, link.cost):
            break
        link.resent += 1
        heard = _crosses(world, link, attempt) and audible and pay(receiver, joules_in)
        ever |= heard
    return ever


@step
def log_packet(
    world: Any, log: np.ndarray, time: float, kind: int, sender: int, name: int, fate: int
) -> Any:
    """Add a broadcast to the trace, and return its row. Past its end, packets are only counted."""
    row = log[min(world.logged, len(log) - 1)]
    row.time, row.kind, row.sender, row.identity, row.outcome = time, kind, sender, name, fate
    row.receiver, row.frame, row.slot, row.tries, row.bytes = EVERYONE, 0, 0, 1, 0
    world.logged += 1
    return row
