"""Which records go to the published training set, and which to the test set."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from wsnlab.sim import Scenario
from wsnlab.sim.scenario.provenance import held_out_nodes

EVERY = 5  # one run in so many is for testing
SIDES = ("train", "test")
SPLIT_FORMATS = ("parquet", "arff")


@dataclass(frozen=True)
class Part:
    """One side, as the dataset's card describes it."""

    name: str
    runs: list[int]
    classes: dict[str, int]
    nodes: list[int] | None  # None: all


class Split:
    """It is decided before a run is played, so that both sides are written as records come."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, self._nodes = scenario, held_out_nodes(scenario, 1 / EVERY, scenario.seed)
        self._planned = Counter(map(self._attacks, range(min(scenario.fewest_runs, 10_000))))
        self._rng, self._played = np.random.default_rng(scenario.seed), Counter[tuple[str, ...]]()
        self._turns: dict[tuple[str, ...], int] = {}
        self._tested: list[bool] = []  # by run
        self._counts = np.zeros((len(SIDES), len(scenario.labels)), int)

    def sides(self, run: np.ndarray, node: np.ndarray, label: np.ndarray) -> list[np.ndarray]:
        """For some records in order, a mask of each side's. They are counted too."""
        while len(self._tested) <= run[-1]:
            self._tested.append(self._is_tested(self._attacks(len(self._tested))))
        tested = np.array(self._tested[run[0] :])[run - run[0]]
        masks = [~tested, tested]
        if self._nodes is not None:
            masks = [~tested & ~self._nodes[node], tested & self._nodes[node]]
        for counts, mask in zip(self._counts, masks, strict=True):
            counts += np.bincount(label[mask], minlength=len(counts))
        return masks

    def parts(self) -> list[Part]:
        """Both sides, or none if one of them is empty."""
        return [
            Part(
                name,
                [run for run, tested in enumerate(self._tested) if tested == side],
                dict(zip(self._scenario.labels, self._counts[side].tolist(), strict=True)),
                None if self._nodes is None else np.flatnonzero(self._nodes == side).tolist(),
            )
            for side, name in enumerate(SIDES)
            if self._counts.any(axis=1).all()
        ]

    def _attacks(self, run: int) -> tuple[str, ...]:
        return tuple(attack.label for attack in self._scenario.attacks_in(run).values())

    def _is_tested(self, attacks: tuple[str, ...]) -> bool:
        """Of the runs with these attacks, one in every five. A lone run is for training."""
        played, planned = self._played[attacks], self._planned[attacks]
        self._played[attacks] += 1
        if played % EVERY == 0:
            among = EVERY if played else min(planned, EVERY)
            self._turns[attacks] = int(self._rng.integers(among)) if among > 1 else 1
        return played % EVERY == self._turns[attacks]
