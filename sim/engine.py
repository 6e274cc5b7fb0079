"""The rounds of one run. SimPy keeps the clock, and each phase plays every packet."""

import math
from collections.abc import Collection, Generator, Iterator

import numpy as np
import simpy

from wsnlab.sim.attacks.adversary import Adversary
from wsnlab.sim.defence import Guard, Response
from wsnlab.sim.mobility.motion import Motion
from wsnlab.sim.observer.added import AddedFeatures
from wsnlab.sim.observer.observation import Observation
from wsnlab.sim.radio.air import zeros
from wsnlab.sim.records.blocks import Block, Columns, RunStream
from wsnlab.sim.records.recorder import Recorder
from wsnlab.sim.round.choice import choose
from wsnlab.sim.round.election import elect, take_office
from wsnlab.sim.round.frames import plan_frames
from wsnlab.sim.round.network import Network
from wsnlab.sim.round.routing import route
from wsnlab.sim.round.setup import advertise, join, schedule
from wsnlab.sim.round.state import Round
from wsnlab.sim.round.steady import transmit
from wsnlab.sim.round.tables import ADVERT
from wsnlab.sim.scenario.provenance import network_number, site_number
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.sensing.aggregation import aggregate
from wsnlab.sim.sensing.readings import Sensors

TICKS_PER_SECOND = 1_000_000  # whole ticks, so that events meant to coincide do
BLOCK_ROWS = 8_000


class Engine:
    """Plays one run of a scenario.

    Parameters
    ----------
    scenario, run
        What to play, and the run's number from 0.
    without
        Kinds of attack whose nodes behave well.
    guard
        A defence at the base station.

    Examples
    --------
    >>> from wsnlab.sim import Engine, load_scenario
    >>> [round.number for round in Engine(load_scenario("default", ["rounds=3"])).rounds()]
    [1, 2, 3]
    """

    def __init__(
        self,
        scenario: Scenario,
        run: int = 0,
        without: Collection[str] = (),
        guard: Guard | None = None,
    ) -> None:
        self.scenario, self.without, self.guard = scenario, without, guard
        self.network = Network(scenario, run)
        self.motion = Motion(self.network, scenario.mobility) if scenario.mobility else None
        self.sensors = Sensors(self.network, scenario.sensing) if scenario.sensing else None
        self.origin = (network_number(scenario.seed, run), site_number(scenario), run)
        self.adversary = Adversary(self.network, without)
        ideal = scenario.observer.kind == "ideal"
        self.observation = None if ideal else Observation(self.network)
        collection = scenario.collection
        self.added = AddedFeatures(collection, self.observation) if collection.added else None
        self.clock = simpy.Environment()
        self._round_ticks = math.ceil(scenario.timing.round_s * TICKS_PER_SECOND)
        self._setup_ticks = int(scenario.timing.setup_s * TICKS_PER_SECOND)
        self._finished: list[Round] = []
        self._logs: dict[int, np.ndarray] = {}  # by round
        self.adversary.start(self.clock, self._round_ticks)
        self._process = self.clock.process(self._live())

    def _live(self) -> Generator[simpy.Event, None, None]:
        scenario, network, attack = self.scenario, self.network, self.adversary.act
        faults, retries = scenario.faults, scenario.channel.retries or None
        chances = tuple(map(float, (faults.radio_loss, faults.radio_repeats, faults.dying_heads)))
        by_time = scenario.protocol.multi_hop or network.world["overhearing"].item()
        fewest_alive, guard = scenario.min_alive, self.guard
        response = guard.response if guard else Response()
        receipts = response.receipt_frames or None
        choosy = scenario.protocol.rates_heads or response.check_links
        for number in range(1, scenario.rounds + 1):
            if self.motion and number > 1:
                self.motion.begin(number)
            round, log = Round(network, number, self), self._logs.get(number)
            if guard:
                self.adversary.react(round, guard.announce(round))
            elect(round)
            attack("elect", round)
            take_office(round.tables, *chances)
            self.adversary.find_acting(round)

            attack("advertise", round)
            adverts = zeros(network.size + len(round.replays[0]), ADVERT)
            members = advertise(round.tables, round.replays, adverts, log)
            if choosy:
                members = choose(round, adverts, members, response.check_links)
            round.open_links(members)
            attack("join", round)
            round.close_links()
            if guard:
                guard.admit(round)
            order = round.links.by_name()
            join(round.tables, order, retries, log)
            attack("schedule", round)
            schedule(round.tables, order, log)
            if scenario.protocol.multi_hop:
                route(round)
            yield self.clock.timeout(self._setup_ticks)

            attack("link", round)
            attack("forward", round)
            if self.observation:
                self.observation.appoint(round)
            frames = plan_frames(round, by_time, self.motion)
            alive = transmit(round.tables, frames, retries, receipts, log)
            if self.sensors:
                aggregate(round, frames)
            self.adversary.label(round)
            if self.observation:
                alive = self.observation.gather(round, adverts, retries, log)
            if self.added:
                self.added.observe(round)
            if guard:
                guard.judge(round)
            network.last_tables = round.tables
            self._finished.append(round)
            yield self.clock.timeout(self._round_ticks - self._setup_ticks)
            if alive < fewest_alive:
                return

    def rounds(self) -> Iterator[Round]:
        """Each round as it ends. The next does not begin until it is asked for."""
        while self._process.is_alive:
            self.clock.step()
            if self._finished:
                yield self._finished.pop()
        if isinstance(failure := self._process.value, BaseException):
            raise failure

    def blocks(self) -> Iterator[Block]:
        """The records, some whole rounds at a time."""
        most = min(math.ceil(BLOCK_ROWS / self.network.size), self.scenario.rounds)
        recorder = Recorder(self.scenario, most)
        for round in self.rounds():
            recorder.add(round)
            if recorder.rounds == most:
                yield recorder.take()
        if recorder.rounds:
            yield recorder.take()

    def stream(self) -> RunStream:
        """The run, which is played as its blocks are read."""
        return RunStream(self.nodes(), self.blocks())

    def nodes(self) -> Columns:
        """A row for each node. `attack` holds places in the scenario's labels."""
        network = self.network
        return {
            "run": np.full(network.size, network.run),
            "node": network.nodes,
            "x": network.x,
            "y": network.y,
            "initial_energy": network.rows["initial_energy"][:-1].copy(),
            "attack": self.adversary.code,
        }

    def play_again(self, number: int, log: np.ndarray) -> Round:
        """Play this run afresh up to a round that it has played, and log that round's packets."""
        guard = self.guard and self.guard.again()
        again = Engine(self.scenario, self.network.run, self.without, guard)
        again._logs[number] = log
        return next(round for round in again.rounds() if round.number == number)
