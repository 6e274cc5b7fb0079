"""One run. SimPy keeps the clock; each event acts on all nodes at once."""

import math
from collections.abc import Collection, Generator, Iterator

import numpy as np
import simpy

from wsnlab.sim.adversary import Adversary
from wsnlab.sim.defence import Guard
from wsnlab.sim.faults import Breakdowns
from wsnlab.sim.network import Network
from wsnlab.sim.recording import Block, Table, record
from wsnlab.sim.routing import route
from wsnlab.sim.scenario import Scenario
from wsnlab.sim.setup_phase import advertise, elect, join, schedule
from wsnlab.sim.state import Round, Tally
from wsnlab.sim.steady_phase import transmit

TICKS_PER_SECOND = 1_000_000  # whole ticks, so that events meant to coincide do
BLOCK_ROWS = 8_000


class Engine:
    """Run number `run` of a scenario. Attacks of the kinds in `without` are left out."""

    def __init__(
        self,
        scenario: Scenario,
        run: int = 0,
        without: Collection[str] = (),
        guard: Guard | None = None,
    ) -> None:
        self.scenario, self.guard = scenario, guard
        self.network = Network(scenario, run)
        self.adversary = Adversary(self.network, without)
        self.breakdowns = Breakdowns(self.network)
        self.initial_energy = self.network.energy.copy()
        self.clock = simpy.Environment()
        self._round_ticks = math.ceil(scenario.timing.round_s * TICKS_PER_SECOND)
        self._setup_ticks = int(scenario.timing.setup_s * TICKS_PER_SECOND)
        self._finished: list[Round] = []
        self.adversary.start(self.clock, self._round_ticks)
        self._process = self.clock.process(self._live())

    def _live(self) -> Generator[simpy.Event, None, None]:
        scenario, hook = self.scenario, self.adversary.act
        for number in range(1, scenario.rounds + 1):
            round = Round(self.network, number)
            if self.guard:
                self.guard.announce(round)
                # Only an honest node obeys a verdict against itself.
                elect(round, hook, round.shunned[self.adversary.code[round.shunned] == 0])
            else:
                elect(round, hook)
            self.breakdowns.strike(round)
            join(round, hook, *advertise(round, hook))
            schedule(round, hook)
            if scenario.protocol.multi_hop:
                route(round)
            yield self.clock.timeout(self._setup_ticks)

            transmit(round, hook)
            self.adversary.label(round)
            if self.guard:
                self.guard.judge(round)
            self._finished.append(round)
            yield self.clock.timeout(self._round_ticks - self._setup_ticks)
            if np.count_nonzero(self.network.energy) < scenario.min_alive:
                return

    def rounds(self) -> Iterator[Round]:
        """Each round as it ends. The next does not begin until it is asked for."""
        while self._process.is_alive:
            self.clock.step()
            if self._finished:
                yield self._finished.pop()
        if isinstance(failure := self._process.value, BaseException):
            raise failure

    def blocks(self, rows: int = BLOCK_ROWS) -> Iterator[Block]:
        """The records, in whole rounds and about so many rows at a time."""
        tallies: list[Tally] = []
        first, compromised = 1, self.adversary.code > 0
        for round in self.rounds():
            tallies.append(round.tally)
            if len(tallies) * self.network.size >= rows:
                yield record(self.network, compromised, first, tallies)
                first, tallies = round.number + 1, []
        if tallies:
            yield record(self.network, compromised, first, tallies)

    def nodes(self) -> Table:
        """A row for each node. `attack` holds places in the scenario's labels."""
        network = self.network
        return {
            "run": np.full(network.size, network.run),
            "node": network.nodes,
            "x": network.x,
            "y": network.y,
            "initial_energy": self.initial_energy,
            "attack": self.adversary.code,
        }
