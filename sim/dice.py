"""Random numbers for runs that are played side by side."""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np

FEW = 12  # draws that cost no more one by one than checking an array of arguments does
Rows = slice | np.ndarray


def by_run(nodes: np.ndarray, run_size: int, runs: int) -> Iterator[tuple[int, Rows]]:
    """The place of each run that has some of these nodes, and their rows, in order."""
    if runs == 1:
        yield 0, slice(len(nodes))
        return
    place = nodes // run_size
    order = place.argsort(kind="stable") if (place[1:] < place[:-1]).any() else None
    ends = [0, *np.bincount(place).cumsum().tolist()]
    for run, (start, end) in enumerate(pairwise(ends)):
        if end > start:
            yield run, slice(start, end) if order is None else order[start:end]


class Dice:
    """A generator for each run, so that a run draws the same whichever runs are beside it."""

    def __init__(self, generators: list[np.random.Generator], run_size: int) -> None:
        self.generators, self.run_size = generators, run_size

    def _by_run(self, nodes: np.ndarray) -> Iterator[tuple[np.random.Generator, Rows]]:
        for run, rows in by_run(nodes, self.run_size, len(self.generators)):
            yield self.generators[run], rows

    def draw(
        self,
        nodes: np.ndarray,
        sample: Callable[[np.random.Generator, int], np.ndarray] = np.random.Generator.random,
    ) -> np.ndarray:
        """A number for each of these nodes: from 0 to 1, or from `sample(generator, count)`."""
        drawn = np.empty(len(nodes))
        for rng, rows in self._by_run(nodes):
            drawn[rows] = sample(rng, len(nodes[rows]))
        return drawn

    def shuffle(self, nodes: np.ndarray) -> None:
        """Shuffle these nodes, which must come in order, within each run."""
        for rng, rows in self._by_run(nodes):
            rng.shuffle(nodes[rows])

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
            for rng, rows in self._by_run(nodes):
                passed[unsure[rows]] = rng.binomial(tries[rows], chance[rows])
        return passed
