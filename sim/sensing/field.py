"""The quantity that is measured, at any place and time of one run."""

import numpy as np

from wsnlab.sim.round.network import Network
from wsnlab.sim.sensing.settings import Sensing

DAY_S = 86_400
WAVES = 64  # half of them stand still


def rise_and_fall(progress: np.ndarray) -> np.ndarray:
    """An event's strength: from 0 to 1 and back, as its progress goes from 0 to 1."""
    return np.where((progress > 0) & (progress < 1), np.sin(np.pi * progress), 0)


class Field:
    """A recording or the model, with real events added. Times count from the start of the run.

    The model is a daily cycle, and a sum of plane waves with random directions, wavelengths and
    frequencies. Their sum is nearly a Gaussian process, and costs the same for each node.
    """

    def __init__(self, network: Network, sensing: Sensing) -> None:
        self._sensing, self._series, rng = sensing, sensing.series, network.rng("field")
        scenario = network.scenario
        run_s, luck = scenario.rounds * scenario.timing.round_s, rng.random()
        start_s = luck * DAY_S
        if self._series:  # at one of its samples
            interval_s = self._series.interval_s
            start_s = luck * (self._series.seconds - run_s) // interval_s * interval_s
        self._start_s = max(start_s, 0) if sensing.start_s is None else sensing.start_s

        # These wavelengths give a correlation of exp(-metres / correlation_m).
        size = np.sqrt((1 - rng.random(WAVES)) ** -2 - 1) / sensing.correlation_m
        waves = size * np.exp(2j * np.pi * rng.random(WAVES))
        self._waves = np.array([waves.real, waves.imag])
        passing = np.arange(WAVES) % 2
        self._frequencies = passing * rng.standard_t(2, WAVES) / sensing.correlation_s
        self._heights = np.sqrt(np.where(passing, 1 - sensing.lasting, sensing.lasting) * 4 / WAVES)
        self._phases = 2 * np.pi * rng.random(WAVES)

        left, bottom, width, height = scenario.network.bounds
        self._corner, rng = complex(left, bottom), network.rng("field", 1)
        still = not (scenario.mobility or self._series)
        self._fixed = self._in_space(network.place).astype(float) if still else None
        count = rng.poisson(sensing.events_an_hour * (run_s + sensing.event_s) / 3600)
        self._event_starts = np.sort(rng.uniform(-sensing.event_s, run_s, count))
        self._event_places = self._corner + rng.random((count, 2)) @ [width, 1j * height]

    def background(self, nodes: np.ndarray, places: np.ndarray, times: np.ndarray) -> np.ndarray:
        """A row for each node, and a column for each time. `places` may have just one column."""
        sensing, times = self._sensing, times + self._start_s
        if self._series:  # before its start, the file runs backwards
            return self._series.at(np.where(times < 0, -times % self._series.seconds, times))[0][
                nodes
            ]
        daylight = np.maximum(-np.cos(2 * np.pi / DAY_S * times), 0)
        spread = sensing.night_spread + (sensing.noon_spread - sensing.night_spread) * daylight
        angles = times[:, None] * self._frequencies + self._phases
        in_time = (self._heights * np.exp(1j * angles)).view(float)
        if self._fixed is None:
            local = (self._in_space(places) * in_time).sum(axis=2)
        else:
            local = (self._fixed @ in_time.T)[nodes]
        return sensing.level + sensing.daily_rise * daylight + spread * local

    def _in_space(self, places: np.ndarray) -> np.ndarray:
        """The cosine and the sine of each wave at these places."""
        angles = ((places - self._corner)[..., None].view(float) @ self._waves).astype(np.float32)
        both = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
        return both.reshape(*places.shape, 2 * WAVES)

    def events(self, places: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The strength of the events under way, as a share of one's peak."""
        sensing, strength = self._sensing, np.zeros((len(places), len(times)))
        first, last = self._event_starts.searchsorted((times[0] - sensing.event_s, times[-1]))
        for start, centre in zip(
            self._event_starts[first:last], self._event_places[first:last], strict=True
        ):
            nearness = np.exp(-0.5 * (np.abs(places - centre) / sensing.event_m) ** 2)
            strength += nearness * rise_and_fall((times - start) / sensing.event_s)
        return strength
