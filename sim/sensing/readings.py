"""The sensors of one run, and their readings in one round."""

from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.tables import Tables
from wsnlab.sim.sensing.field import Field
from wsnlab.sim.sensing.settings import Sensing


class Sensors:
    """A faulty sensor begins to fail at a random time in the run."""

    def __init__(self, network: Network, sensing: Sensing) -> None:
        self.network, self.settings, self.field = network, sensing, Field(network, sensing)
        self._round_s, self._rng = network.scenario.timing.round_s, network.rng("sensors")
        self._progress = np.linspace(0, 1, sensing.samples(self._round_s) + 1)
        order, stuck = self._rng.permutation(network.size), round(sensing.stuck * network.size)
        self._faulty = order[: stuck + round(sensing.drifting * network.size)]
        count, run_s = len(self._faulty), network.scenario.rounds * self._round_s
        self._onset = self._rng.uniform(0, run_s, (count, 1))
        self._drift = self._rng.choice([-1, 1], (count, 1)) * sensing.drift / 3600
        self._drift[:stuck], self._stuck_at = 0, np.full(stuck, np.nan)
        self._latest: np.ndarray | None = None

    def read(self, number: int, t: Tables) -> "Readings":
        """Sample the field through one round."""
        network, sensing = self.network, self.settings
        times, places = (number - 1 + self._progress) * self._round_s, network.place[:, None]
        if network.scenario.mobility:
            places = places + (network.end_place[:, None] - places) * self._progress
        event = self.field.events(places, times)
        true = self.field.background(network.nodes, places, times) + sensing.event_size * event
        sensed = true + sensing.sample_noise * self._rng.standard_normal(true.shape)
        if len(self._faulty):
            self._fail(sensed, times, t.tally)
        if self._latest is not None:  # one round's last sample is the next one's first
            sensed[:, 0] = self._latest
        self._latest = sensed[:, -1]
        return Readings(self, t, times, places, true, sensed, event)

    def _fail(self, sensed: np.ndarray, times: np.ndarray, tally: np.ndarray) -> None:
        since, stuck = times - self._onset, self._faulty[: len(self._stuck_at)]
        sensed[self._faulty] += self._drift * np.maximum(since, 0)
        tally["faulty"][self._faulty] = failing = since[:, -1] > 0
        now = failing[: len(stuck)] & np.isnan(self._stuck_at)
        self._stuck_at[now] = sensed[stuck[now], 0]
        sensed[stuck[failing[: len(stuck)]]] = self._stuck_at[failing[: len(stuck)], None]


class Readings:
    """A row for each node, and a column for each sample. Between samples, values change evenly.

    Attributes
    ----------
    times
        The seconds since the run began, from the start of the round to its end.
    true, sensed
        The field where the node is, and what its sensor says.
    reported
        What it sends. An attack may edit this.
    forged
        For each node: as head, it shifts the whole aggregate as far as it has shifted its reading.
    """

    __slots__ = (
        *("_places", "_reported", "_sensors", "_tables", "event", "forged", "received"),
        *("sensed", "settings", "times", "true", "unaltered"),
    )
    received: np.ndarray  # once the round has ended: what came of `reported`
    unaltered: np.ndarray  # and what would have come of `sensed`

    def __init__(
        self,
        sensors: Sensors,
        t: Tables,
        times: np.ndarray,
        places: np.ndarray,
        true: np.ndarray,
        sensed: np.ndarray,
        event: np.ndarray,
    ) -> None:
        self._sensors, self._tables, self._places, self.times = sensors, t, places, times
        self.true, self.sensed, self.event, self.settings = true, sensed, event, sensors.settings
        self._reported, self.forged = sensed.copy(), np.zeros(len(true), bool)

    @property
    def reported(self) -> np.ndarray:
        return self._reported

    @reported.setter
    def reported(self, values: np.ndarray) -> None:
        self._reported[:] = values

    def earlier(self, nodes: np.ndarray, seconds: float) -> np.ndarray:
        """What these nodes' sensors would have said so long ago."""
        field, places, times = self._sensors.field, self._places[nodes], self.times - seconds
        events = self.settings.event_size * field.events(places, times)
        error = self.sensed[nodes] - self.true[nodes]
        return field.background(nodes, places, times) + events + error

    def by_frame(self) -> np.ndarray:
        """`reported` with a column for each frame, once those are known. NaN past a node's last."""
        t = self._tables
        values = np.full((len(t.tally), max(t.clusters["frames"].max(), 1)), np.nan)
        _by_frame(t, self._reported, values)
        return values


@step
def moment(world: Any, cluster: Any, frame: int, samples: int) -> tuple[int, float]:
    """The last sample before the middle of a frame, and how far that is towards the next."""
    seconds = world.setup_s + (frame + 0.5) * cluster.slots * world.slot_s
    place = min(seconds / world.round_s, 1.0) * (samples - 1)
    sample = min(int(place), samples - 2)
    return sample, place - sample


@step
def between(values: np.ndarray, node: int, sample: int, onwards: float) -> float:
    return values[node, sample] + onwards * (values[node, sample + 1] - values[node, sample])


@kernel
def _by_frame(t: Tables, samples: np.ndarray, values: np.ndarray) -> None:
    for node, did in enumerate(t.tally):
        cluster = t.clusters[did.head if did.member else node]
        for frame in range(cluster.frames):
            sample, onwards = moment(t.world[0], cluster, frame, samples.shape[1])
            values[node, frame] = between(samples, node, sample, onwards)
