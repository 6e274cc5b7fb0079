"""How a report travels to the base: what it costs, and whether it arrives."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.air import BASE, HEADER_BYTES, USABLE
from wsnlab.sim.radio.packets import REPORT, UNSENT, aim, log_packet, send, start
from wsnlab.sim.round.tables import Log, Tables

LEAST_PAYLOAD = 16


@step
def deliver(
    t: Tables, w: Any, node: int, name: int, kind: int, retries: int | None, log: Log
) -> bool:
    """Send a report of this `kind` whose contents take `w.sizes` bytes, and book its cost.

    It goes straight to the base if that link is usable, and otherwise the way that data go.
    """
    rules, payload = w.rules[0], w.sizes.sum()
    packets = max(math.ceil(payload / max(rules.data_bytes - HEADER_BYTES, LEAST_PAYLOAD)), 1)
    w.sizes[kind] = packets * (HEADER_BYTES + rules.preamble_bytes)
    total = payload + w.sizes[kind]
    share = total / packets / (rules.data_bytes + rules.preamble_bytes)  # of a data packet

    world, link, holder, joules = t.world[0], w.link[0], node, 0.0
    purpose, arrived = draws.REPORT + (kind << 8), False
    while _willing(t, holder, node, mix(mix(world.key, purpose), name)):
        _aim_onwards(t, link, holder)
        link.identity, link.cost = name, link.cost * share
        start(world, link, purpose + (holder << 36))
        sender, receiver = t.nodes[holder], t.nodes[link.head]
        had, other_had = sender.energy, receiver.energy
        up, joules_in = t.plan[link.head].uptime >= 1, world.data_in * share
        for packet in range(packets):
            resent = link.resent
            outcome = send(world, link, sender, receiver, packet, up, joules_in, retries)
            if log is not None and outcome != UNSENT:
                row = log_packet(world, log, world.round_s, REPORT, holder, name, outcome)
                row.receiver, row.tries = link.head, 1 + link.resent - resent
                row.bytes = math.ceil(payload / packets) + HEADER_BYTES
        joules += _book(t, holder, had)
        t.tally[holder].airtime += (link.sent + link.resent) * share * world.data_s
        if link.head != BASE:
            joules += _book(t, link.head, other_had)
        if link.received < packets or link.head == BASE:
            arrived = link.received == packets
            break
        holder = link.head
    for measurement in range(len(w.sizes)):
        w.spent[measurement] += joules / total * w.sizes[measurement]
        w.sizes[measurement] = 0
    return arrived


@step
def _willing(t: Tables, holder: int, source: int, key: int) -> bool:
    """A failing radio keeps some reports to itself. An attacker drops others' as it does data."""
    own = t.plan[holder]
    chance = own.transmits * (1.0 if holder == source else own.relay)
    return own.uptime >= 1 and happens(chance, key, holder)


@step
def _aim_onwards(t: Tables, link: Any, holder: int) -> None:
    did = t.tally[holder]
    link.sender, link.chance = holder, 1.0
    joined = did.member and not t.plan[holder].relays
    for towards in (np.int64(BASE), np.int64(did.head) if joined else t.uplinks[holder].head):
        link.head = link.via = towards
        _swap_places(t, link)
        aim(t.world[0], t.nodes, t.measured, t.plan, link, True)
        _swap_places(t, link)
        if link.clear >= USABLE:
            return


@step
def _swap_places(t: Tables, link: Any) -> None:
    """Reports tell of the set-up, but are sent from where the nodes are when the round ends."""
    if t.world[0].moving:
        for number in (link.sender, link.head):
            node = t.nodes[number]
            node.x, node.y, node.end_x, node.end_y = node.end_x, node.end_y, node.x, node.y


@step
def _book(t: Tables, node: int, had: float) -> float:
    joules = had - t.nodes[node].energy
    t.tally[node].observing += joules
    return joules
