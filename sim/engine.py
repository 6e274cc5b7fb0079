"""The rounds of a run. SimPy keeps the clock; each event acts on all nodes at once."""

import math
from collections.abc import Collection, Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np
import simpy

from wsnlab.sim.attacks.adversary import Adversary
from wsnlab.sim.defence import Guard
from wsnlab.sim.observer.ideal import Block, Table, record
from wsnlab.sim.round.faults import Breakdowns
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.routing import route
from wsnlab.sim.round.setup import advertise, elect, join, schedule
from wsnlab.sim.round.state import Round, Tally
from wsnlab.sim.round.steady import transmit
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError

TICKS_PER_SECOND = 1_000_000  # whole ticks, so that events meant to coincide do
BLOCK_ROWS = 8_000


@dataclass(frozen=True)
class RunStream:
    """One run. Read its blocks to the end before asking for the next run."""

    nodes: Table
    blocks: Iterable[Block]


class Engine:
    """Run number `run` of a scenario. Attacks of the kinds in `without` are left out.

    A range of runs is played side by side, for speed.
    """

    def __init__(
        self,
        scenario: Scenario,
        run: int | range = 0,
        without: Collection[str] = (),
        guard: Guard | None = None,
    ) -> None:
        if isinstance(run, range) and len(run) > 1 and (guard or not scenario.shares_arrays):
            raise ScenarioError("A guard or a plug-in takes one run at a time. Give its number.")
        self.scenario, self.guard = scenario, guard
        self.network = Network(scenario, run if isinstance(run, range) else range(run, run + 1))
        self.adversary = Adversary(self.network, without)
        self.breakdowns = Breakdowns(self.network)
        self.initial_energy = self.network.initial_energy
        self.clock = simpy.Environment()
        self._round_ticks = math.ceil(scenario.timing.round_s * TICKS_PER_SECOND)
        self._setup_ticks = int(scenario.timing.setup_s * TICKS_PER_SECOND)
        self._finished: list[Round] = []
        self.adversary.start(self.clock, self._round_ticks)
        self._process = self.clock.process(self._live())

    def _live(self) -> Generator[simpy.Event, None, None]:
        scenario, network, hook = self.scenario, self.network, self.adversary.act
        for number in range(1, scenario.rounds + 1):
            round = Round(network, number)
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
            if np.count_nonzero(network.energy) < network.size:
                ended = (network.per_run(network.energy) > 0).sum(axis=1) < scenario.min_alive
                if ended.all():
                    return
                network.per_run(network.energy)[ended] = 0

    def rounds(self) -> Iterator[Round]:
        """Each round as it ends. The next does not begin until it is asked for."""
        while self._process.is_alive:
            self.clock.step()
            if self._finished:
                yield self._finished.pop()
        if isinstance(failure := self._process.value, BaseException):
            raise failure

    def runs(self) -> Iterator[RunStream]:
        """Each run. One alone is played as its blocks are read; several are played first."""
        tallies: Iterable[Tally] = (round.tally for round in self.rounds())
        if len(self.network.runs) > 1:
            tallies = list(tallies)
        for place in range(len(self.network.runs)):
            yield RunStream(self.nodes(place), self._blocks(place, tallies))

    def blocks(self) -> Iterator[Block]:
        """The records of the first run, some whole rounds at a time."""
        return iter(next(self.runs()).blocks)

    def _blocks(self, place: int, tallies: Iterable[Tally]) -> Iterator[Block]:
        network, first, compromised = self.network, 1, self.adversary.code > 0
        part = network.part(place)
        lived = takewhile(lambda tally: np.count_nonzero(tally.energy_before[part]), tallies)
        while some := list(islice(lived, math.ceil(BLOCK_ROWS / network.run_size))):
            yield record(network, place, compromised, first, some)
            first += len(some)

    def nodes(self, place: int = 0) -> Table:
        """A row for each node of a run. `attack` holds places in the scenario's labels."""
        network, part = self.network, self.network.part(place)
        return {
            "run": np.full(network.run_size, network.runs[place]),
            "node": network.number[part],
            "x": network.x[part],
            "y": network.y[part],
            "initial_energy": self.initial_energy[part],
            "attack": self.adversary.code[part],
        }
