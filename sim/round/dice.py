"""Random numbers for runs that are played side by side."""

from __future__ import annotations

from collections.abc import Callable
from itertools import accumulate

import numpy as np

FEW = 12  # draws that cost no more one by one than checking an array of arguments does
Rows = slice | np.ndarray


def by_run(nodes: np.ndarray, run_size: int) -> list[tuple[int, Rows, int]]:
    """For each run that has some of these nodes: its place, their rows in order, and how many."""
    place = nodes // run_size
    counts = np.bincount(place).tolist()
    parts = enumerate(zip(accumulate(counts), counts, strict=True))
    slices = [(run, slice(end - count, end), count) for run, (end, count) in parts if count]
    if len(slices) < 2 or (place[1:] >= place[:-1]).all():
        return list(slices)
    order = place.argsort(kind="stable")
    return [(run, order[rows], count) for run, rows, count in slices]


class Dice:
    """A generator for each run, so that a run draws the same whichever runs are beside it."""

    def __init__(self, generators: list[np.random.Generator], run_size: int) -> None:
        self.generators, self.run_size = generators, run_size

    def draw(
        self,
        nodes: np.ndarray,
        sample: Callable[[np.random.Generator, int], np.ndarray] = lambda rng, n: rng.random(n),
    ) -> np.ndarray:
        """A number for each of these nodes: from 0 to 1, or from `sample(generator, count)`."""
        if len(self.generators) == 1:
            return sample(self.generators[0], len(nodes))
        drawn = np.empty(len(nodes))
        for run, rows, count in by_run(nodes, self.run_size):
            drawn[rows] = sample(self.generators[run], count)
        return drawn

    def shuffle(self, nodes: np.ndarray) -> None:
        """Shuffle these nodes, which must come in order, within each run."""
        if len(self.generators) == 1:
            return self.generators[0].shuffle(nodes)
        for run, rows, _ in by_run(nodes, self.run_size):
            self.generators[run].shuffle(nodes[rows])

    def thin(self, nodes: np.ndarray, packets: np.ndarray, chance: np.ndarray) -> np.ndarray:
        """How many of each row's packets pass, given its node and its chance."""
        if not len(chance) or chance[chance.argmin()] == 1:
            return packets
        passed = packets * chance
        unsure = (passed * (packets - passed)).nonzero()[0]
        nodes, tries, chance = nodes[unsure], packets[unsure].astype(int), chance[unsure]
        if len(unsure) <= FEW * len(self.generators):  # the same draws either way
            each = zip(*(a.tolist() for a in (nodes // self.run_size, tries, chance)), strict=True)
            passed[unsure] = [self.generators[run].binomial(n, p) for run, n, p in each]
        else:
            for run, rows, _ in by_run(nodes, self.run_size):
                passed[unsure[rows]] = self.generators[run].binomial(tries[rows], chance[rows])
        return passed
