"""Listening ahead of the set-up, and making noise: what attacks do in the channel itself."""

import math
from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.radio.air import BASE, NOISE_FLOOR_DB
from wsnlab.sim.radio.signals import broadcast, rssi, signal
from wsnlab.sim.round.state import Round


def strongest(round: Round, senders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the row of the sender that it hears best, or -1; and the power of them all.

    The power is a multiple of the noise floor. It is known only under kind rssi. Both arrays
    have a last entry for the base.
    """
    network, air = round.network, round.network.air
    best, power = np.full(network.size + 1, -1), np.zeros(network.size + 1)
    senders = np.ascontiguousarray(senders, int)
    _strongest(
        air.world,
        network.rows,
        air.measured,
        air.listeners,
        air.signals,
        senders,
        best,
        power,
    )
    return best, power


@kernel
def _strongest(
    worlds: np.ndarray,
    nodes: np.ndarray,
    measured: np.ndarray,
    listeners: np.ndarray,
    signals: np.ndarray,
    senders: np.ndarray,
    best: np.ndarray,
    power: np.ndarray,
) -> None:
    world = worlds[0]
    for ear in listeners:
        ear.apparent = math.inf
    nearest_to_base = world.base_range
    for row in range(len(senders)):
        count = broadcast(
            world, nodes, measured, listeners, signals, senders[row], 1.0, world.range
        )
        for heard in signals[:count]:
            ear = listeners[heard.listener]
            if heard.apparent < ear.apparent:
                ear.apparent, best[ear.node] = heard.apparent, row
            power[ear.node] += _over_floor(world, heard.apparent)
        apparent = signal(world, nodes, measured, senders[row], np.int64(BASE))[0]
        if apparent <= world.base_range:
            power[BASE] += _over_floor(world, apparent)
        if apparent <= nearest_to_base:
            nearest_to_base, best[BASE] = apparent, row


@step
def _over_floor(world: Any, apparent: float) -> float:
    if not world.by_rssi:
        return 0.0
    return 10.0 ** ((rssi(world, apparent) - world.sensitivity - NOISE_FLOOR_DB) / 10)


def make_noise(
    round: Round, nodes: np.ndarray, seconds: np.ndarray, watts: float, power: float
) -> np.ndarray:
    """Charge these nodes for noise at a share `power` of `watts`. Returns the share afforded."""
    energy, wanted = round.network.energy, seconds * watts * power
    paid = np.minimum(wanted, energy[nodes])
    energy[nodes] -= paid
    share = np.divide(paid, wanted, out=(wanted == 0) * 1.0, where=wanted > 0)
    round.tally["noise_s"][nodes] += seconds * share
    round.tally["noise_joules"][nodes] += paid
    round.tally["noise_power"][nodes] = power
    return share
