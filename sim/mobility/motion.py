"""Where every node and the base are, from round to round and within each."""

import math
from typing import Any

import numpy as np

from wsnlab.sim import draws
from wsnlab.sim.draws import mix, uniform
from wsnlab.sim.kernels import kernel, step
from wsnlab.sim.mobility.settings import Mobility
from wsnlab.sim.radio.air import BASE, table
from wsnlab.sim.round.network import Network

WALK = table(
    node=int,
    place=complex,
    target=complex,
    pace=float,  # this leg's speed, over the mean
    waiting=float,  # seconds
    legs=int,
)
RULES = table(key=int, corner=complex, width=float, height=float, spread=float)


class Motion:
    """Moves a network. It is made before anything depends on where the nodes stand.

    `path` has a row of places, x + iy, for each of `times` in the present round: its start, the
    middle of each step, and its end. The base is in the last column.
    """

    def __init__(self, network: Network, mobility: Mobility) -> None:
        self._network, self._mobility, self._series = network, mobility, mobility.series
        self._round_s, steps = network.scenario.timing.round_s, mobility.steps
        self.times = np.array([0, *np.arange(0.5, steps), steps]) * self._round_s / steps
        start = np.append(network.place, complex(*network.scenario.network.base))
        self.path = np.tile(start, (len(self.times), 1))

        moving = round(mobility.share * network.size) * (mobility.kind == "random-waypoint")
        nodes = np.sort(network.rng("mobility").permutation(network.size)[:moving])
        self._walks, self._rules = np.zeros(moving, WALK), np.zeros(1, RULES)
        self._walks["node"] = nodes
        self._walks["place"] = self._walks["target"] = start[nodes]
        left, bottom, width, height = network.scenario.network.bounds
        key = network.world["run_key"].item()
        self._rules[0] = key, complex(left, bottom), width, height, mobility.speed_spread
        _walk(self._rules, self._walks, np.array([mobility.warm_up]), 1.0, 0.0, self.path)
        network.world["moving"] = True
        self.begin(1)

    def begin(self, number: int) -> None:
        """Work out the next round's path, and put everyone at its start."""
        mobility, path, times = self._mobility, self.path, self.times + (number - 1) * self._round_s
        _walk(self._rules, self._walks, self.times, mobility.speed, mobility.pause_s, path)
        if self._series:
            x, y = self._series.at(times)
            path[:, self._series.nodes] = (x + 1j * y).T
        if mobility.base_path:
            points = np.array([complex(*at) for at in (*mobility.base_path, mobility.base_path[0])])
            along = np.append(0, np.abs(np.diff(points)).cumsum())
            path[:, BASE] = np.interp(times * mobility.base_speed % (along[-1] or 1), along, points)
        self._network.move(path[0], path[-1])


@kernel
def _walk(
    rules: np.ndarray,
    walks: np.ndarray,
    times: np.ndarray,
    speed: float,
    pause_s: float,
    path: np.ndarray,
) -> None:
    """Random waypoint (Johnson and Maltz, 1996). Note each node's place at these times from now."""
    for walk in walks:
        now = 0.0
        for row, time in enumerate(times):
            seconds, now = time - now, time
            while seconds > walk.waiting and speed > 0:
                seconds, walk.waiting = seconds - walk.waiting, 0.0
                ahead = walk.target - walk.place
                metres, could = (
                    math.sqrt(ahead.real**2 + ahead.imag**2),
                    seconds * speed * walk.pace,
                )
                if could < metres:
                    walk.place, seconds = walk.place + ahead * (could / metres), 0.0
                else:
                    seconds -= metres / (speed * walk.pace) if metres else 0.0
                    walk.place, walk.waiting = walk.target, pause_s if walk.legs else 0.0
                    _next_leg(rules[0], walk)
            walk.waiting = max(walk.waiting - seconds, 0.0)
            path[row, walk.node] = walk.place


@step
def _next_leg(rules: Any, walk: Any) -> None:
    bits = mix(mix(mix(rules.key, draws.WAYPOINT), walk.node), walk.legs)
    across, up = uniform(bits) * rules.width, uniform(bits >> 32) * rules.height
    walk.target, walk.legs = rules.corner + complex(across, up), walk.legs + 1
    walk.pace = 1 + rules.spread * (2 * uniform(mix(bits, walk.legs)) - 1)
