"""A base station that shuns the nodes which some function suspects."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from wsnlab.sim.records.blocks import Columns
from wsnlab.sim.records.recorder import Recorder
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.section import Count, ScenarioError, Section

Suspects = Callable[[Columns], np.ndarray]
"""Given one round's records, without labels or ground truth, it returns the nodes to flag:
as their numbers, or as true or false for each record."""

MOST_DOUBLINGS = 20  # longer than any run


class Shunning(Section):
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
        self._nodes = nodes
        self._flags, self._until = np.zeros((2, nodes), int)  # by name
        self._news = 0
        self._recorder: Recorder | None = None

    def announce(self, round: Round) -> None:
        """Spread the last round's verdicts: every node receives each one, and repeats it once."""
        network = round.network
        if self._news:
            radio = round.scenario.radio
            network.pay(
                self._news, radio.receiving(radio.control_bytes) + network.world["control_out"]
            )
        round.plan["shunned"][:-1] = shunned = (
            self._until[: self._nodes] >= round.number
        ) & round.alive
        round.shunned = np.flatnonzero(shunned)
        self.shunned.append(round.shunned)

    def again(self) -> "Guard":
        """A guard that gives this one's verdicts once more, without asking for them."""
        return Guard.repeating(self.flagged, self.shunning, self._nodes)

    @classmethod
    def repeating(cls, flagged: list[np.ndarray], shunning: Shunning, nodes: int) -> "Guard":
        """A guard whose verdicts are known: the nodes flagged in each round."""
        return cls(lambda records: flagged[records["round"][0] - 1], shunning, nodes)

    def judge(self, round: Round) -> None:
        """Ask for the suspects of a round that has ended."""
        self._recorder = self._recorder or Recorder(round.network, round.engine.observation, 1)
        self._recorder.add(round)
        records = self._recorder.take().records
        try:
            answer = self.suspects({name: records[name] for name in round.scenario.observer.known})
        except Exception as error:
            if type(error).__module__.startswith("wsnlab."):
                raise
            raise ScenarioError(f"The guard's function failed with {error!r}. Mend it.") from error
        names = len(round.network.names.owner)
        if more := names - len(self._flags):
            self._flags, self._until = np.pad([self._flags, self._until], ((0, 0), (0, more)))
        flagged = _as_nodes(answer, records["node"], names)
        self.flagged.append(flagged)
        self._flags[flagged] += 1
        guilty = flagged[self._flags[flagged] >= self.shunning.flags]
        doublings = np.minimum(self._flags[guilty] - self.shunning.flags, MOST_DOUBLINGS)
        self._news = len(guilty)
        self._until[guilty] = round.number + (self.shunning.rounds << doublings)


def _as_nodes(answer: Any, recorded: np.ndarray, nodes: int) -> np.ndarray:
    try:
        given = np.atleast_1d(list(answer) if isinstance(answer, set) else answer)
    except ValueError:  # lists of several lengths
        given = np.array([None])
    if given.dtype.kind in "biuf" and given.ndim == 1:
        # Three numbers or more that are all 0 or 1 cannot be meant as different nodes.
        ones = len(given) > 2 and given.max() <= 1 and np.isin(given, (0, 1)).all()
        if len(given) == len(recorded) and (given.dtype == bool or ones):
            return recorded[given.astype(bool)].astype(int)
        if (
            not ones
            and given.dtype != bool
            and ((given >= 0) & (given < nodes) & (given % 1 == 0)).all()
        ):
            return np.unique(given).astype(int)
    raise ScenarioError(
        f"The guard's function returned {answer!r:.40}. It must return node numbers from 0 to "
        f"{nodes - 1}, or true or false for each of the round's {len(recorded)} records."
    )
