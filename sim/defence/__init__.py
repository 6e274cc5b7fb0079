"""A base station that bans the names which it suspects, and the network's other responses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import Field

from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.records.blocks import Columns
from wsnlab.sim.records.recorder import Recorder
from wsnlab.sim.round.bans import BAN, bar_names, spread_verdicts
from wsnlab.sim.round.state import NOBODY, Round
from wsnlab.sim.scenario.section import Count, Decibels, ScenarioError, Section, Share, Whole

Suspects = Callable[[Columns], np.ndarray]
"""Given one round's records, without labels or ground truth, it returns the nodes to flag:
as their numbers, or as true or false for each record."""

MOST_DOUBLINGS = 20  # longer than any run


class Shunning(Section):
    """When a flagged node is shunned, and for how long."""

    flags: Count = Field(default=1, le=1_000_000, description="The flags that it takes for a ban")
    rounds: Count = Field(
        default=20, le=1_000_000, description="How long a ban lasts. Each further flag doubles it"
    )


class Response(Shunning):
    """All that a network does to defend itself. By default it only shuns."""

    exclude: bool = Field(default=False, description="A banned name gets no slot as a member")
    twin_db: Decibels = Field(
        default=0.0,
        description="Flag a name whose fingerprint stays this near another's. 0: never",
    )
    refuse_replays: bool = Field(
        default=False, description="A node that hears one name twice answers only the first ADV"
    )
    check_links: bool = Field(
        default=False, description="A member checks that its head can hear it, before it joins"
    )
    receipt_frames: Whole = Field(
        default=0, le=1_000_000, description="Frames between the base's receipts. 0: no receipts"
    )
    leave_loss: Share = Field(
        default=0.8, description="A member leaves its head if a receipt shows more loss than this"
    )
    channels: Count = Field(
        default=1, le=16, description="The network hops to one of so many channels in each round"
    )


class Guard:
    """One run's defence. `flagged` and `shunned` gain an array of names each round.

    Without `suspects`, whoever plays the rounds calls `flag` after each.
    """

    def __init__(self, suspects: Suspects | None, shunning: Shunning, nodes: int) -> None:
        self.suspects, self.response = suspects, Response(**dict(shunning))
        self.flagged: list[np.ndarray] = []
        self.shunned: list[np.ndarray] = []
        self._nodes, self._bans = nodes, zeros(nodes, BAN)
        self._plan: np.ndarray | None = None  # the last round's
        self._recorder: Recorder | None = None

    def announce(self, round: Round) -> np.ndarray:
        """Spread the verdicts as a round begins. Returns the names whose ban is announced now."""
        world, response = round.network.world, self.response
        if self._plan is None:
            world["excludes"], world["channels"] = response.exclude, response.channels
            world["refuses_replays"] = response.refuse_replays
            world["leave_loss"], self._plan = response.leave_loss, round.plan
        news, self._plan = spread_verdicts(round.tables, self._plan, self._bans), round.plan
        round.shunned = round.plan["shunned"][:BASE].nonzero()[0]
        self.shunned.append(round.shunned)
        return np.flatnonzero(self._bans["verdict"] > world["verdicts"] - news) if news else NOBODY

    def admit(self, round: Round) -> None:
        """Once all have asked to join: mark the names that heads refuse."""
        if more := len(round.network.names.owner) - len(self._bans):
            self._bans = np.append(self._bans, zeros(more, BAN))
        if self.response.exclude:
            bar_names(round.tables, self._bans)

    def judge(self, round: Round) -> None:
        """Ask for the suspects of a round that has ended."""
        if self.suspects is None:
            return
        self._recorder = self._recorder or Recorder(round.scenario, 1)
        self._recorder.add(round)
        records = self._recorder.take().records
        try:
            answer = self.suspects(
                {name: records[name] for name in round.scenario.collection.known}
            )
        except Exception as error:
            if type(error).__module__.startswith("wsnlab."):
                raise
            raise ScenarioError(f"The guard's function failed with {error!r}. Mend it.") from error
        self.flag(_as_nodes(answer, records["node"], len(self._bans)))

    def flag(self, names: np.ndarray) -> None:
        """Take the suspects of the round that has just ended."""
        self.flagged.append(names)
        if len(names):
            flags, response = self._bans["flags"], self.response
            flags[names] += 1
            guilty = names[flags[names] >= response.flags]
            doublings = np.minimum(flags[guilty] - response.flags, MOST_DOUBLINGS)
            self._bans["until"][guilty] = len(self.flagged) + (response.rounds << doublings)

    def again(self) -> "Guard":
        """A guard that gives this one's verdicts once more, without asking for them."""
        return Guard.repeating(self.flagged, self.response, self._nodes)

    @classmethod
    def repeating(cls, flagged: list[np.ndarray], shunning: Shunning, nodes: int) -> "Guard":
        """A guard whose verdicts are known: the nodes flagged in each round."""
        return cls(lambda records: flagged[records["round"][0] - 1], shunning, nodes)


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
