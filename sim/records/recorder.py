"""Gathers finished rounds into blocks of records."""

import numpy as np

from wsnlab.sim.kernels import kernel
from wsnlab.sim.observer.columns import FEATURES, MEASUREMENTS
from wsnlab.sim.observer.ideal import RECORD, ROUND, SPREAD, record_exactly
from wsnlab.sim.observer.reports import KNOWN
from wsnlab.sim.radio.air import BASE, zeros
from wsnlab.sim.records.blocks import TRUE, Block
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.scenario import Scenario

FREE = np.zeros(len(MEASUREMENTS))
BLANK = zeros(1, RECORD)


class Recorder:
    """Holds up to `rounds` rounds: what really happened, and beside it what was observed.

    They may be of several runs, if those have the scenario's nodes and observer.
    """

    def __init__(self, scenario: Scenario, rounds: int) -> None:
        self._most, self._uncollected = rounds, scenario.collection.uncollected
        self._observed = scenario.observer.kind != "ideal"
        self._names = [column.name for column in scenario.columns]
        unused = ["squared_error"] * (not scenario.sensing)
        unused += ["base_x", "base_y"] * (not scenario.mobility)
        self._totalled = [name for name in ROUND.names or () if name not in unused]
        self._spreads, self.rounds = np.empty(scenario.network.nodes, SPREAD), 0

    def add(self, round: Round) -> int:
        """Add a round that has ended. Returns how many records it has."""
        owners, observation = round.network.names.owner, round.engine.observation
        if not self.rounds:
            self._exact, self._known = np.empty(0, RECORD), np.empty(0, KNOWN)
            self._totals, self._rows, self._spent = zeros(self._most, ROUND), 0, FREE
            self._added: list[np.ndarray] = []
        if self._rows + len(owners) > len(self._exact):  # at first, and if names are invented
            self._make_room(self._rows + (self._most - self.rounds) * len(owners))
        exact, totals = self._exact[self._rows :], self._totals[self.rounds :]
        rows = record_exactly(round.tables, self._spreads, exact, totals, *round.engine.origin)
        if observation:
            known, self._spent = self._known[self._rows :], self._spent + observation.spent
            rows = _add_known(round.tally, owners, observation.known, BLANK, exact, known, rows)
        if added := round.engine.added:
            self._added_names = added.names
            self._added.append(added.values[:, (known if observation else exact)["node"][:rows]])
        self._rows += rows
        self.rounds += 1
        return rows

    def _make_room(self, rows: int) -> None:
        exact, known = self._exact[: self._rows], self._known[: self._rows]
        self._exact = np.empty(rows, RECORD)
        self._known = np.empty(rows if self._observed else 0, KNOWN)
        if self._rows:
            self._exact[: len(exact)], self._known[: len(known)] = exact, known

    def take(self) -> Block:
        """The rounds so far. The next one starts a new block."""
        exact, totals, self.rounds = self._exact[: self._rows], self._totals[: self.rounds], 0
        observed = {}
        if self._observed:
            known = self._known[: self._rows]
            observed = {name: known[name] for name in ("node", "head", *FEATURES)}
        if self._added:
            observed |= zip(self._added_names, np.concatenate(self._added, axis=1), strict=True)
        for name in self._uncollected:
            observed[name][:] = np.nan
        records = {
            name: observed[name] if name in observed else exact[name.removeprefix(TRUE)]
            for name in self._names
        }
        rounds = {name: totals[name] for name in self._totalled}
        return Block(records, rounds, self._spent / max(self._rows, 1))


@kernel
def _add_known(
    tally: np.ndarray,
    owners: np.ndarray,
    known: np.ndarray,
    blank: np.ndarray,
    exact: np.ndarray,
    records: np.ndarray,
    rows: int,
) -> int:
    """Put what is known beside each exact row, and add a row for each false name that was heard.

    Its exact counts are 0, since its owner's row has them. Returns how many rows there are then.
    """
    for row in range(rows):
        records[row] = known[exact[row].node]
        records[row].node = exact[row].node
    real = exact[:rows]
    for name in range(len(tally), len(owners)):
        if known[name].heard_of and tally[owners[name]].energy_before:
            low, high = 0, len(real)
            while high - low > 1:  # the owner's row
                middle = (low + high) // 2
                low, high = (middle, high) if real[middle].node <= owners[name] else (low, middle)
            exact[rows], records[rows] = blank[0], known[name]
            owner, false, records[rows].node = real[low], exact[rows], name
            false.network, false.site, false.run = owner.network, owner.site, owner.run
            false.round, false.time, false.x, false.y = owner.round, owner.time, owner.x, owner.y
            false.node, false.head, false.label = owner.node, BASE, owner.label
            false.delay = np.nan
            false.compromised, false.effective = owner.compromised, owner.effective
            rows += 1
    return rows
