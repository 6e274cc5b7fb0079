"""The nodes: what lasts from round to round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from wsnlab.sim.radio.air import Air
from wsnlab.sim.round.dice import Dice
from wsnlab.sim.scenario.provenance import site_number

if TYPE_CHECKING:
    from wsnlab.sim.scenario.scenario import Scenario

BASE = -1  # the base station, where a node's number is expected
_STREAMS = ("placement", "election", "channel", "drops", "faults", "trace", "attack")


class Network:
    """Arrays with an entry for each node, and the random streams.

    Several runs may lie side by side in them, each `run_size` long. No link joins two runs.
    """

    def __init__(self, scenario: Scenario, runs: range) -> None:
        self.scenario, self.runs = scenario, runs
        layout, radio, channel = scenario.network, scenario.radio, scenario.channel
        self.run_size, self.size = layout.nodes, layout.nodes * len(runs)
        self.nodes = np.arange(self.size)
        self.run_of, self.number = np.divmod(self.nodes, self.run_size)  # its place in each
        self.node_type = np.promote_types(np.min_scalar_type(-self.size), np.int16)  # sorts fastest
        self.election_dice = self.dice("election")
        self.channel_dice = self.dice("channel")
        self.drops_dice = self.dice("drops")
        self.memory: dict[str, Any] = {}  # the protocol's, between rounds

        rngs = self.dice("placement").generators
        self.x, self.y = np.concatenate([layout.place(rng) for rng in rngs]).T
        self.place = self.x + 1j * self.y
        self.rated_energy = np.concatenate([layout.charge(rng) for rng in rngs])
        self.energy = self.rated_energy.copy()  # attackers may bring their own batteries
        self.initial_energy = self.energy.copy()
        self.site = site_number(scenario)
        self.alive = np.ones(self.size, bool)
        # Each end of a link adds half the variance, so that a link fades alike both ways.
        gain_db = [rng.normal(0, channel.shadowing_db / 2**0.5, self.run_size) for rng in rngs]
        self.fading = channel.stretch(np.concatenate(gain_db))
        place = self.per_run(self.place)
        self.air = Air(place, self.per_run(self.fading))
        self.ground = Air(place, np.ones(place.shape))  # by plain distance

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

    def dice(self, purpose: str, index: int = 0) -> Dice:
        """Random numbers that depend only on the seed, the run and the purpose."""
        seeds = ([self.scenario.seed, run, _STREAMS.index(purpose), index] for run in self.runs)
        return Dice([np.random.default_rng(seed) for seed in seeds], self.run_size)

    def part(self, place: int) -> slice:
        """The nodes of the run at this place in `runs`."""
        return slice(place * self.run_size, (place + 1) * self.run_size)

    def per_run(self, values: np.ndarray) -> np.ndarray:
        """A view of an array over all nodes, with a row for each run."""
        return values.reshape(-1, self.run_size)

    def runs_with(self, nodes: np.ndarray) -> np.ndarray:
        """A mask over all nodes that is true throughout each run that has one of these."""
        return (np.bincount(self.run_of[nodes], minlength=len(self.runs)) > 0)[self.run_of]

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
