"""Random numbers by counter: each is a hash of what it is for, and no generator keeps a state.

So a packet meets the same luck whatever else happens in its run, with an attack or without.
"""

from typing import Any

import numpy as np

from wsnlab.sim.kernels import kernel, step

# What a draw is for. A round's key is mixed with one of these, and then with a node.
ARRIVAL, ADVERT, JOIN, SCHEDULE, READING, UPLINK, DROP, FAULT, BREAKDOWN, TIME = np.arange(10)
WATCH, MEASURE, REPORT, VERDICT, PROBE, MESSAGE, WAYPOINT = np.arange(7) + 2**32
ELECTION, ATTACK = 10, 11  # each further attack takes the next number

_GOLDEN, _FIRST, _SECOND = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)


@step
def mix(key: int, value: int) -> Any:
    """64 random bits from a key and a number: SplitMix64 (Steele, Lea and Flood, 2014)."""
    bits = np.uint64(key) + np.uint64(value + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND
    return np.int64(bits ^ (bits >> np.uint64(31)))


@step
def uniform(bits: int) -> float:
    """The low half of these bits as a number from 0 up to 1."""
    return (bits & 0xFFFFFFFF) / 2.0**32


@step
def happens(chance: float, key: int, value: int) -> bool:
    """Draw an event. One that is certain either way costs no draw."""
    return chance >= 1 or (chance > 0 and uniform(mix(key, value)) < chance)


@kernel
def _draw(
    worlds: np.ndarray, purpose: int, call: int, nodes: np.ndarray, drawn: np.ndarray
) -> None:
    world = worlds[0]
    key = mix(mix(world.key, purpose), call)
    for row in range(len(nodes)):
        drawn[row] = uniform(mix(key, nodes[row]))


class Draws:
    """Random numbers for nodes, which depend on the seed, the run, the round and the purpose."""

    def __init__(self, world: np.ndarray, purpose: int) -> None:
        self._number = world["round"]
        self._world, self.purpose, self._round, self._calls = world, purpose, 0, 0

    def draw(self, nodes: np.ndarray) -> np.ndarray:
        """A number from 0 up to 1 for each of these nodes. Each call in a round gives others."""
        number = self._number.item()
        self._round, self._calls = number, self._calls + 1 if number == self._round else 0
        drawn = np.empty(len(nodes))
        _draw(self._world, self.purpose, self._calls, np.array(nodes, int), drawn)
        return drawn
