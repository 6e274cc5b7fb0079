"""Messages that a protocol sends beside ADV, JOIN and SCH, and what they cost."""

from dataclasses import dataclass

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import happens, mix
from wsnlab.sim.kernels import kernel
from wsnlab.sim.radio.air import table
from wsnlab.sim.radio.packets import pay
from wsnlab.sim.radio.signals import broadcast, delivery, rssi
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.tables import Tables

MOST_RECEPTIONS = 20_000_000
RECEPTION = table(node=int, sender=int, metres=float)


@dataclass(frozen=True)
class Heard:
    """A row for each broadcast that a node received.

    Attributes
    ----------
    node
        The listener.
    sender
        The name in the packet.
    metres
        How far away the sender seems, by the strength of its signal.
    """

    node: np.ndarray
    sender: np.ndarray
    metres: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray) -> "Heard":
        """From a kernel's table, as copies that the reader may change."""
        return cls(rows["node"].copy(), rows["sender"].copy(), rows["metres"].copy())


def tell_neighbours(network: Network, t: Tables, senders: np.ndarray, metres: float) -> Heard:
    """Each living node of the mask `senders` broadcasts a set-up packet so far."""
    if not metres > 0:
        raise ValueError(f"a broadcast must cross more than 0 metres, not {metres}")
    radio, room = network.scenario.radio, network.memory.get("receptions", 0)
    known = network.memory.setdefault("broadcast joules", {})
    if (joules := known.get(metres)) is None:
        joules = known[metres] = float(radio.sending(radio.control_bytes, metres))
    while True:
        rows = np.empty(room, RECEPTION)
        if (count := _broadcast_all(t, senders, float(metres), joules, rows)) <= room:
            return Heard.of(rows[:count])
        if count > MOST_RECEPTIONS:
            raise ValueError(
                f"its broadcasts would be received {count:,} times, and the limit is "
                f"{MOST_RECEPTIONS:,}. Send fewer, or less far"
            )
        room = network.memory["receptions"] = count + count // 4


def exchange_with_base(network: Network) -> None:
    """Each living node sends the base a set-up packet, and receives one."""
    radio, metres = network.scenario.radio, network.scenario.channel.base_range or np.inf
    sending = radio.sending(radio.control_bytes, np.minimum(network.to_base, metres))
    network.pay(1, sending + radio.receiving(radio.control_bytes))


@kernel
def _broadcast_all(
    t: Tables, senders: np.ndarray, metres: float, joules: float, rows: np.ndarray
) -> int:
    """Returns the rows that it needs. If they do not fit, nothing has been sent."""
    world, count = t.world[0], 0
    key, reach = mix(mix(world.key, draws.MESSAGE), world.messages), min(metres**2, world.range)
    for sender in range(len(senders)):
        if not (senders[sender] and t.nodes[sender].energy > joules):
            continue
        near = broadcast(world, t.nodes, t.measured, t.listeners, t.signals, sender, 1.0, reach)
        for found in t.signals[:near]:
            node = t.listeners[found.listener].node
            dbm = rssi(world, found.apparent) if world.by_rssi else 0.0
            chance = delivery(world, dbm, found.quality, t.plan[node])
            if t.nodes[node].energy > 0 and happens(chance, key, (sender << 32) + node):
                if count < len(rows):
                    row = rows[count]
                    row.node, row.sender, row.metres = node, sender, found.apparent**0.5
                count += 1
    if count <= len(rows):
        world.messages += 1
        for sender in range(len(senders)):
            if senders[sender] and pay(t.nodes[sender], joules):
                t.tally[sender].airtime += world.control_s
        for row in rows[:count]:
            pay(t.nodes[row.node], world.control_in)
    return count
