"""A base station that shuns the nodes which some function suspects."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from wsnlab.sim.observer.ideal import Table, record
from wsnlab.sim.records.columns import COLUMNS
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Count, Settings

Suspects = Callable[[Table], np.ndarray]
"""Given one round's records, without labels or ground truth, it returns the nodes to flag."""

KNOWN = tuple(column.name for column in COLUMNS if column.role in ("identifier", "feature"))
MOST_DOUBLINGS = 20  # longer than any run


class Shunning(Settings):
    """When a flagged node is shunned, and for how long."""

    flags: Count = Field(default=1, le=1_000_000, description="The flags that it takes")
    rounds: Count = Field(
        default=20, le=1_000_000, description="For how long. Each further flag doubles it"
    )


class Guard:
    """One run's defence. `flagged` and `shunned` gain an array of node numbers each round."""

    def __init__(self, suspects: Suspects, shunning: Shunning, nodes: int) -> None:
        self.suspects, self.shunning = suspects, shunning
        self.flagged: list[np.ndarray] = []
        self.shunned: list[np.ndarray] = []
        self._flags, self._until = np.zeros((2, nodes), int)
        self._news = 0

    def announce(self, round: Round) -> None:
        """Spread the last round's verdicts: every node receives each one, and repeats it once."""
        network = round.network
        if self._news:
            network.pay(self._news * network.alive, network.control_in + network.control_out)
        round.shunned = np.flatnonzero((self._until >= round.number) & round.alive)
        self.shunned.append(round.shunned)

    def judge(self, round: Round) -> None:
        """Ask for the suspects of a round that has ended."""
        network = round.network
        records = record(
            network, 0, np.zeros(network.size, bool), round.number, [round.tally]
        ).records
        flagged = np.unique(self.suspects({name: records[name] for name in KNOWN})).astype(int)
        self.flagged.append(flagged)
        self._flags[flagged] += 1
        guilty = flagged[self._flags[flagged] >= self.shunning.flags]
        doublings = np.minimum(self._flags[guilty] - self.shunning.flags, MOST_DOUBLINGS)
        self._news = len(guilty)
        self._until[guilty] = round.number + (self.shunning.rounds << doublings)
