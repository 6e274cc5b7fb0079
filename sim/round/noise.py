"""Listening ahead of the set-up, and making noise: what attacks do in the channel itself."""

import math

import numpy as np

from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import NOISE_FLOOR_DB
from wsnlab.sim.radio.signals import broadcast, rssi
from wsnlab.sim.round.state import Round


def strongest(round: Round, senders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the row of the sender that it hears best, or -1; and the power of them all.

    The power is a multiple of the noise floor. It is known only under kind rssi.
    """
    network, air = round.network, round.network.air
    best, power = np.full(network.size, -1), np.zeros(network.size)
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
    for row in range(len(senders)):
        count = broadcast(
            world, nodes, measured, listeners, signals, senders[row], 1.0, world.range
        )
        for signal in signals[:count]:
            ear = listeners[signal.listener]
            if signal.apparent < ear.apparent:
                ear.apparent, best[ear.node] = signal.apparent, row
            if world.by_rssi:
                above_floor = rssi(world, signal.apparent) - world.sensitivity - NOISE_FLOOR_DB
                power[ear.node] += 10.0 ** (above_floor / 10)


def make_noise(round: Round, nodes: np.ndarray, seconds: np.ndarray, watts: float) -> np.ndarray:
    """Charge these nodes for noise, and return the share of it that each could afford."""
    energy, wanted = round.network.energy, seconds * watts
    paid = np.minimum(wanted, energy[nodes])
    energy[nodes] -= paid
    share = np.divide(paid, wanted, out=(wanted == 0) * 1.0, where=wanted > 0)
    round.tally["noise_s"][nodes] += seconds * share
    return share
