"""How strong a signal arrives, who is in reach of it, and what chance that gives a packet."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import mix, uniform
from wsnlab.sim.kernels import step
from wsnlab.sim.radio.air import BASE, QUANTILES
from wsnlab.sim.radio.channel import CURVE_DB, CURVE_DELIVERY

CURVE = np.interp(np.arange(CURVE_DB[-1] + 2), CURVE_DB, CURVE_DELIVERY)  # at each whole dB
TOP_DB = float(CURVE_DB[-1])


@step
def stretch(world: Any, gain_db: float) -> float:
    """The factor on apparent squared distance that this gain amounts to."""
    return 10.0 ** (-0.2 * gain_db / world.exponent) if gain_db else 1.0


@step
def rssi(world: Any, apparent: float) -> float:
    """The dBm of a signal from this apparent squared distance."""
    return world.rssi_1m - 5 * world.exponent * math.log10(max(apparent, world.nearest))


@step
def on_curve(world: Any, dbm: float, quality: float) -> float:
    """The share of packets of this strength that arrive. A measured link has its own `quality`."""
    above = min(max(dbm - world.sensitivity, 0.0) * world.steepness, TOP_DB)
    whole = int(above)
    return min(quality * (CURVE[whole] + (above - whole) * (CURVE[whole + 1] - CURVE[whole])), 1.0)


@step
def delivery(world: Any, dbm: float, quality: float, receiver: Any) -> float:
    """The chance that a packet arrives, given the noise in the receiver's plan."""
    if not world.by_rssi:
        return receiver.reception
    chance = on_curve(world, dbm, quality)
    if receiver.noise:
        jammed = on_curve(world, dbm - 10 * math.log10(1 + receiver.noise), quality)
        chance += receiver.noise_share * (jammed - chance)
    return chance * receiver.reception


@step
def shadowing(world: Any, sender: int, receiver: int) -> float:
    """A link's own stretch. It is drawn from its two ends, so it lasts and needs no storage."""
    bits = mix(world.run_key, ~((min(sender, receiver) + 1 << 32) + max(sender, receiver)))
    lean = (bits >> 16) & QUANTILES - 1
    lean = lean if sender < receiver else QUANTILES - 1 - lean
    return world.link_stretch[bits & QUANTILES - 1] * world.direction_stretch[lean]


@step
def signal(
    world: Any, nodes: np.ndarray, measured: np.ndarray, sender: int, receiver: int
) -> tuple[float, float]:
    """The apparent squared distance and the quality of one link. Either end may be the base."""
    if not len(measured):
        here, there = nodes[sender], nodes[receiver]
        apparent = ((here.x - there.x) ** 2 + (here.y - there.y) ** 2) * here.shadow * there.shadow
        return apparent * (shadowing(world, sender, receiver) if world.shadowed else 1.0), 1.0
    sender = world.base_node if sender == BASE else sender
    receiver = world.base_node if receiver == BASE else receiver
    for row in range(nodes[sender].first_link, nodes[sender + 1].first_link):
        if measured[row].receiver == receiver:
            return measured[row].apparent, measured[row].quality
    return (0.0, 1.0) if sender == receiver else (math.inf, 0.0)


@step
def overhear(
    world: Any,
    nodes: np.ndarray,
    measured: np.ndarray,
    plan: np.ndarray,
    sender: int,
    listener: int,
    gain_db: float,
) -> tuple[float, float]:
    """The chance that a node hears a packet that is meant for another, and the packet's dBm."""
    apparent, quality = signal(world, nodes, measured, sender, listener)
    dbm = rssi(world, apparent) + gain_db
    if sender == listener or not (world.by_rssi or apparent <= world.range):
        return 0.0, dbm
    return delivery(world, dbm, quality, plan[listener]), dbm


@step
def advert_key(world: Any, sender: int, name: int) -> int:
    """The luck of one sender's ADVs in one name."""
    return mix(mix(mix(world.key, draws.ADVERT), sender), name)


@step
def copies_heard(world: Any, plan: np.ndarray, ear: Any, found: Any, key: int, copies: int) -> int:
    """How many copies of a broadcast reach a listener, at the strength that `broadcast` found."""
    chance, heard = ear.reception, copies
    if world.by_rssi:
        chance = delivery(world, rssi(world, found.apparent), found.quality, plan[ear.node])
    if chance < 1:
        heard = 0
        for copy in range(copies):
            heard += uniform(mix(key, (copy << 32) + ear.node)) < chance
    return heard


@step
def _listed_from(listeners: np.ndarray, order: float) -> int:
    """The first listener that is not listed before this place."""
    low, high = 0, len(listeners)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if listeners[middle].order < order else (low, middle)
    return low


@step
def broadcast(
    world: Any,
    nodes: np.ndarray,
    measured: np.ndarray,
    listeners: np.ndarray,
    signals: np.ndarray,
    sender: int,
    loudness: float,
    reach: float,
) -> int:
    """Put in `signals` all to whom `sender` seems within `reach`, and return how many they are.

    Only the strips near the sender are searched, so the cost does not grow with the field.
    """
    here, count = nodes[sender], 0
    if len(measured):
        for row in range(here.first_link, nodes[sender + 1].first_link):
            found, link = signals[count], measured[row]
            found.listener, found.quality = nodes[link.receiver].listener, link.quality
            found.apparent = link.apparent * loudness
            count += found.apparent <= reach
        return count
    x, y, own, itself = here.x, here.y, here.shadow * loudness, here.listener
    shadowed = world.shadowed
    metres = math.sqrt(reach / (own * world.least_stretch)) + 1e-6
    lowest = max((y - world.bottom - metres) / world.strip_height, 0.0)
    highest = min((y - world.bottom + metres) / world.strip_height, world.strips - 1.0)
    for strip in range(int(lowest), int(highest) + 1):
        # As far along the strip as the circle of its reach goes.
        middle = world.bottom + (strip + 0.5) * world.strip_height
        across = max(abs(y - middle) - world.strip_height / 2, 0.0)
        along = math.sqrt(max(metres**2 - across**2, 0.0))
        left = max(x - world.left - along, 0.0)
        right = min(x - world.left + along, world.strip_width - 1)
        first = _listed_from(listeners, strip * world.strip_width + left - 0.25)
        last = _listed_from(listeners, strip * world.strip_width + right + 0.25)
        for listener in range(np.uint64(first), np.uint64(last)):  # unsigned indices need no wrap
            there, found = listeners[listener], signals[np.uint64(count)]
            apparent = ((there.x - x) ** 2 + (there.y - y) ** 2) * own * there.shadow
            if shadowed:
                apparent *= shadowing(world, sender, there.node)
            found.listener, found.apparent, found.quality = listener, apparent, 1.0
            count += (apparent <= reach) & (np.int64(listener) != itself)
    return count
