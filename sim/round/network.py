"""The nodes of one run: what lasts from round to round."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from wsnlab.sim.draws import ELECTION, Draws
from wsnlab.sim.radio.air import BASE, Air
from wsnlab.sim.round.names import Names
from wsnlab.sim.round.tables import NODE, Tables

if TYPE_CHECKING:
    from wsnlab.sim.scenario.scenario import Scenario

# Their numbers never change, so that a seed places the same nodes and attackers in every release.
_STREAMS = {"placement": 0, "packets": 2, "faults": 4, "names": 5, "attack": 6}
_STREAMS |= {"mobility": 7, "field": 8, "sensors": 9}


class Network:
    """Arrays with an entry for each node.

    Attributes
    ----------
    nodes, x, y, place
        Each node's number, and its position as the round begins. `place` is x + iy, so `abs` of a
        difference is a distance.
    energy, rated_energy
        The joules that it has now, and those that it was deployed with.
    election_dice
        `election_dice.draw(nodes)` gives a protocol a random number for each node.
    memory
        A dictionary in which a protocol keeps its state between rounds.
    """

    def __init__(self, scenario: Scenario, run: int) -> None:
        self.scenario, self.run, self.size = scenario, run, scenario.network.nodes
        layout, channel, rng = scenario.network, scenario.channel, self.rng("placement")
        self.nodes = np.arange(self.size)
        self.x, self.y = layout.positions_for(rng).T
        self.place = self.end_place = self.x + 1j * self.y
        self.to_base = np.abs(self.place - complex(*layout.base))
        self.rated_energy = layout.charge(rng)
        # Each end of a link adds half of the nodes' share of its variance.
        gain_db = rng.normal(0, channel.shadowing_db * (channel.node_share / 2) ** 0.5, self.size)

        self.rows = np.zeros(self.size + 1, NODE)
        rows, base = self.rows[:BASE], self.rows[BASE]
        rows["x"], rows["y"], rows["to_base"] = self.x, self.y, self.to_base
        rows["energy"] = rows["rated_energy"] = rows["initial_energy"] = self.rated_energy
        rows["shadow"], rows["honest"] = channel.stretch(gain_db), True
        (base["x"], base["y"]), base["shadow"], base["energy"] = layout.base, 1, np.inf
        failing = self.rng("faults").permutation(self.size)
        rows["failing"][failing[: round(scenario.faults.failing_radios * self.size)]] = True
        self._energy = rows["energy"]

        self.air = Air(scenario, self.rows)
        self.world = self.air.world
        self.world["run_key"] = self.rng("packets").integers(2**63)
        self.election_dice = Draws(self.world, ELECTION)
        self.names = Names(self.size, self.rng("names"))
        self.memory: dict[str, Any] = {}
        self.last_tables: Tables | None = None

    @property
    def energy(self) -> np.ndarray:
        return self._energy

    @energy.setter
    def energy(self, joules: np.ndarray) -> None:
        self._energy[:] = joules

    @property
    def alive(self) -> np.ndarray:
        """Whether each node has energy now."""
        return self._energy > 0

    @property
    def usual_energy(self) -> np.ndarray:
        """Its energy, but no more than it was deployed with: all that others would believe."""
        return np.minimum(self._energy, self.rated_energy)

    def move(self, start: np.ndarray, end: np.ndarray) -> None:
        """Take the places of the nodes, and last of the base, at both ends of a round."""
        rows, self.place, self.end_place = self.rows, start[:BASE].copy(), end[:BASE].copy()
        self.x, self.y, self.to_base = (
            self.place.real,
            self.place.imag,
            abs(self.place - start[BASE]),
        )
        rows["x"], rows["y"], rows["end_x"], rows["end_y"] = (
            start.real,
            start.imag,
            end.real,
            end.imag,
        )
        rows["to_base"][:BASE] = self.to_base
        self.air.list_nodes(rows[:BASE])

    def rng(self, purpose: str, index: int = 0) -> np.random.Generator:
        """A generator that depends only on the seed, the run and the purpose."""
        return np.random.default_rng([self.scenario.seed, self.run, _STREAMS[purpose], index])

    def nearest(self, sources: np.ndarray, metres: float = np.inf) -> np.ndarray:
        """For each node, the row of the nearest other of `sources` within `metres`, or -1."""
        from scipy.spatial import KDTree

        points = np.column_stack([self.x, self.y])
        two = KDTree(points[sources]).query(points, 2, distance_upper_bound=metres + 1e-9)[1]
        itself = np.append(sources, -1)[two[:, 0]] == self.nodes
        rows = np.where(itself, two[:, 1], two[:, 0])
        return np.where(rows < len(sources), rows, -1)

    def pay(self, packets: np.ndarray | int, joules: np.ndarray | float) -> None:
        """Charge each node for so many packets. One that cannot pay dies."""
        np.maximum(self._energy - packets * joules, 0, out=self._energy)
