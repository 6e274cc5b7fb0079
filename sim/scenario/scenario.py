"""A scenario: everything that decides what a simulation writes."""

import math
from collections import Counter
from typing import Any, Literal, Self

from pydantic import Field, InstanceOf, model_validator

from wsnlab.sim.attacks import Attack
from wsnlab.sim.mobility.settings import Mobility
from wsnlab.sim.observer.collection import Collection, collection_of
from wsnlab.sim.observer.columns import MEASUREMENTS, OBSERVED
from wsnlab.sim.observer.settings import Observer
from wsnlab.sim.protocols import base as protocols
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.radio.channel import Channel
from wsnlab.sim.radio.radios import ACK_BYTES, FirstOrder, Radio
from wsnlab.sim.records.columns import NORMAL, Column
from wsnlab.sim.records.feature import Feature, check_declared
from wsnlab.sim.round.columns import HOOKS
from wsnlab.sim.round.plugins import stray_hook
from wsnlab.sim.scenario.faults import Faults
from wsnlab.sim.scenario.layout import Layout
from wsnlab.sim.scenario.section import Count, Plugin, ScenarioError, Section, Whole, suggest
from wsnlab.sim.scenario.timing import Timing
from wsnlab.sim.sensing.features import reading_features
from wsnlab.sim.sensing.settings import Sensing

FORMAT = 2
MOST_FRAMES = 200_000_000  # in one round, over all nodes
MOST_RECORDS = 2_000_000_000
MOST_RUNS = 1_000_000


class Scenario(Section):
    """Make one with `load_scenario`."""

    format: Literal[1, 2] = Field(default=2, description="The version of the scenario format")
    name: str = Field(
        default="scenario",
        pattern=r"^[\w. -]{1,80}$",
        description="Begins the output folder's name",
    )
    description: str = Field(default="", description="One line about it")
    seed: Whole = Field(default=1, lt=2**32, description="Fixes every random choice")
    runs: Count = Field(
        default=1, le=MOST_RUNS, description="Networks to simulate, each placed afresh"
    )
    records: Count | None = Field(
        default=None,
        le=MOST_RECORDS,
        description="Run until there are so many records. Replaces `runs`",
    )
    rounds: Count = Field(
        default=72, le=1_000_000, description="Rounds in a run, unless it dies first"
    )
    attacks_per_run: Literal["all", "one"] = Field(
        default="all", description="`all` together, or `one` in each run, taken in turn"
    )
    plugins: tuple[str, ...] = Field(
        default=(),
        description="Python files with your own attacks, protocols or features. They are executed",
    )
    network: Layout = Field(default_factory=Layout)
    protocol: InstanceOf[protocols.Protocol] = Field(default_factory=Leach)
    radio: InstanceOf[Radio] = Field(default_factory=FirstOrder)
    channel: Channel = Field(default_factory=Channel)
    timing: Timing = Field(default_factory=Timing)
    faults: Faults = Field(default_factory=Faults)
    observer: Observer = Field(default_factory=Observer)
    sensing: Sensing | None = None
    mobility: Mobility | None = None
    attacks: tuple[InstanceOf[Attack], ...] = ()
    own_features: tuple[InstanceOf[Feature], ...] = Field(default=(), exclude=True)  # of plug-ins

    @property
    def labels(self) -> tuple[str, ...]:
        """Normal, then the labels of the attacks."""
        return tuple(dict.fromkeys([NORMAL, *(attack.label for attack in self.attacks)]))

    @property
    def columns(self) -> tuple[Column, ...]:
        """The columns of its records."""
        return self.collection.columns

    @property
    def collection(self) -> Collection:
        """What its observer collects."""
        sensing = self.sensing
        sensed = reading_features(sensing.unit, sensing.tolerance) if sensing else ()
        return collection_of(self.observer, (*sensed, *self.own_features))

    @property
    def min_alive(self) -> int:
        """A run ends with fewer living nodes than this."""
        wanted = math.ceil(self.protocol.head_share * self.network.nodes - 1e-9)
        return self.network.min_alive or wanted

    @property
    def fewest_runs(self) -> int:
        """`runs`, or those that `records` takes if no node dies."""
        return -(-self.records // (self.network.nodes * self.rounds)) if self.records else self.runs

    def check_run(self, run: int, runs: int | None = None) -> None:
        """Refuse a run that cannot be. With `records`, `runs` is known only after the last."""
        most = runs or (-(-self.records // self.network.nodes) if self.records else self.runs)
        if not 0 <= run < most:
            last = most - 1 if runs else self.fewest_runs - 1
            raise ScenarioError(f"There is no run {run}. Choose from 0 to {last}.")

    def attacks_in(self, run: int) -> dict[int, Attack]:
        """A run's attacks, by their place in the list."""
        if self.attacks_per_run == "one" and self.attacks:
            turn = run % len(self.attacks)
            return {turn: self.attacks[turn]}
        return dict(enumerate(self.attacks))

    def as_keys(self) -> dict[str, Any]:
        """Every key that is set, as a scenario file would hold them."""

        def table(plugin: Plugin) -> dict[str, Any]:
            return {"kind": plugin.kind} | plugin.model_dump(mode="json", exclude_none=True)

        apart = {"protocol", "radio", "attacks", "runs" if self.records else "records"}
        return self.model_dump(mode="json", exclude_none=True, exclude=apart) | {
            "protocol": table(self.protocol),
            "radio": table(self.radio),
            "attacks": [table(attack) for attack in self.attacks],
        }

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        nodes = self.network.nodes
        if self.records and "runs" in self.model_fields_set:
            raise ValueError("runs and records are both given. Remove one")
        if not self.records and nodes * self.rounds * self.runs > MOST_RECORDS:
            raise ValueError(
                f"nodes x rounds x runs is {nodes * self.rounds * self.runs:,}, "
                f"and the limit is {MOST_RECORDS:,}. Lower one of them"
            )
        if self.fewest_runs > MOST_RUNS:
            raise ValueError(
                f"records takes {self.fewest_runs:,} runs, and the limit is {MOST_RUNS:,}. "
                "Lower it, or raise rounds or network.nodes"
            )
        self._check_air()
        self._check_additions()
        hooked = [(self.protocol, protocols.HOOKS), *((one, HOOKS) for one in self.attacks)]
        for plugin, hooks in hooked:
            if plugin.needs_sensing and not self.sensing:
                raise ValueError(
                    f'{plugin.kind} needs readings that have values. Set sensing = "model"'
                )
            if stray := stray_hook(plugin, hooks):
                raise ValueError(
                    f"the plug-in {type(plugin).__name__} has a method {stray}, which is no hook "
                    f"and would never be called. {suggest(stray, hooks).removesuffix('.')}"
                )
        for index, attack in enumerate(self.attacks):
            if (last := max(attack.named_nodes(), default=0)) >= nodes:
                raise ValueError(
                    f"attacks.{index}: there is no node {last}. Choose from 0 to {nodes - 1}"
                )
            if attack.region and not self.network.positions:
                (left, bottom, right, top), (width, height) = attack.region, self.network.field
                if left >= width or bottom >= height or min(right, top) <= 0:
                    raise ValueError(
                        f"attacks.{index}.region lies outside the field. "
                        f"Move it within [0, 0, {width:g}, {height:g}]"
                    )
            if attack.start > self.rounds:
                raise ValueError(
                    f"attacks.{index}.start: the last round is {self.rounds}. Start by then"
                )
        for run in range(len(self.attacks) if self.attacks_per_run == "one" else 1):
            _check_together(list(self.attacks_in(run).values()), nodes)
        return self

    def _check_additions(self) -> None:
        if self.sensing:
            self.sensing.check(self.network.nodes, self.rounds, self.timing)
        if self.mobility:
            self.mobility.check(self.network, self.timing.round_s)
            if self.channel.links:
                raise ValueError("measured links hold only for nodes that stay. Remove mobility")
        taken = {*MEASUREMENTS, *(column.name for column in OBSERVED)}
        taken |= {feature.name for feature in reading_features("", 1)}
        for feature in self.own_features:
            check_declared(feature, taken)
            taken.add(feature.name)
        self.collection  # noqa: B018 - it refuses features that cannot be collected

    def _check_air(self) -> None:
        radio, timing, retries = self.radio, self.timing, self.channel.retries
        airtime = (retries + 1) * (
            radio.airtime(radio.data_bytes) + bool(retries) * radio.airtime(ACK_BYTES)
        )
        if airtime > timing.slot_s * (1 + 1e-9):
            raise ValueError(
                f"timing.slot_s: a reading is on the air for {airtime:.12g} s, longer than a slot. "
                "Raise slot_s to that, or change the radio or channel.retries"
            )
        frames = timing.frames or timing.most_frames / 2
        if frames * self.network.nodes > MOST_FRAMES:
            raise ValueError(
                f"a round could have over {MOST_FRAMES:,} frames in all. "
                "Lower timing.round_s, timing.frames or network.nodes"
            )
        links = self.channel.links or ()
        if (last := max((max(link[:2]) for link in links), default=0)) >= self.network.nodes:
            raise ValueError(
                f"channel.links name node {last}, and there are {self.network.nodes} nodes. "
                "Give network.positions, with a column id that the links refer to"
            )
        if links and not self.network.positions:
            raise ValueError(
                "channel.links need the nodes that were measured. Give network.positions"
            )
        if len({link[:2] for link in links if link[0] != link[1]}) < len(links):
            raise ValueError("channel.links must join two different nodes, each pair once each way")


def _check_together(attacks: list[Attack], nodes: int) -> None:
    """Each node takes part in one attack at most."""
    named = Counter(node for attack in attacks for node in attack.nodes or ())
    if twice := [node for node, times in named.items() if times > 1]:
        raise ValueError(f"attacks: node {twice[0]} is named twice. Give each node one attack")
    shares = sum(attack.share or 0 for attack in attacks if not attack.region)
    if shares > 1 + 1e-9:
        raise ValueError(f"attacks: the shares sum to {shares:g}. Lower them to 1 or less in all")
    counted = len(named) + sum(attack.count or 0 for attack in attacks)
    fewest = counted + sum(attack.team for attack in attacks if attack.share)
    if (needed := max(fewest, counted + int(shares * nodes + 1e-9))) > nodes:
        raise ValueError(
            f"attacks: they need {needed} nodes, and there are {nodes}. "
            "Ask for fewer attackers, or raise network.nodes"
        )
