"""One run's nodes: what lasts from round to round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from wsnlab.sim.hearing import Tile

if TYPE_CHECKING:
    from wsnlab.sim.scenario import Scenario

BASE = -1  # the base station, where a node's number is expected
_STREAMS = ("placement", "election", "channel", "drops", "faults", "trace", "attack")


class Network:
    """Arrays with an entry for each node, and the run's random streams."""

    def __init__(self, scenario: Scenario, run: int) -> None:
        self.scenario, self.run = scenario, run
        layout, radio, channel = scenario.network, scenario.radio, scenario.channel
        self.size = layout.nodes
        self.nodes = np.arange(self.size)
        self.node_type = np.promote_types(np.min_scalar_type(-self.size), np.int16)  # sorts fastest
        self.election_rng = self.stream("election")
        self.channel_rng = self.stream("channel")
        self.drops_rng = self.stream("drops")
        self.memory: dict[str, Any] = {}  # the protocol's, between rounds

        rng = self.stream("placement")
        self.x, self.y = layout.place(rng).T
        self.place = self.x + 1j * self.y
        self.rated_energy = layout.charge(rng)  # before attackers bring their own batteries
        self.energy = self.rated_energy.copy()
        self.alive = np.ones(self.size, bool)
        # Each end of a link adds half the variance, so that a link fades alike both ways.
        self.fading = channel.stretch(rng.normal(0, channel.shadowing_db / 2**0.5, self.size))
        self.air = Tile(self.nodes, self.place, self.fading if channel.shadowing_db else None)
        self.ground = Tile(self.nodes, self.place, None)  # by plain distance

        self.to_base = np.abs(self.place - complex(*layout.base))
        base_range = channel.base_range or np.inf
        self.reaches_base = self.to_base**2 * self.fading <= base_range**2
        self.base_chance = self.reaches_base * (1 - channel.loss)
        self.base_metres = np.minimum(self.to_base, base_range)  # no radio can try harder
        self.base_cost = radio.sending(radio.data_bytes, self.base_metres)
        self.base_chance.flags.writeable = self.base_cost.flags.writeable = False
        self.data_in = radio.receiving(radio.data_bytes)
        self.fusing = 8 * radio.data_bytes * radio.aggregation
        self.control_in = radio.receiving(radio.control_bytes)
        self.control_out = float(radio.sending(radio.control_bytes, channel.range))

    def stream(self, purpose: str, index: int = 0) -> np.random.Generator:
        """Random numbers that depend only on the seed, the run and the purpose."""
        return np.random.default_rng([self.scenario.seed, self.run, _STREAMS.index(purpose), index])

    def pay(self, packets: np.ndarray, joules: np.ndarray | float) -> np.ndarray:
        """Charge each node for its packets, and return how many it could afford.

        A node that runs out spends its last energy on the packet that it cannot finish.
        """
        left = self.energy - packets * joules
        if left[left.argmin()] < 0:  # a third of the cost of min() on small arrays
            short = left < 0
            affordable = np.floor(self.energy / np.maximum(joules, 1e-200))
            packets = np.where(short, affordable, packets)
            left[short] = 0
            self.alive = self.alive & ~short
        self.energy = left
        return packets
