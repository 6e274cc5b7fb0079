"""A scenario: everything that decides what a simulation writes."""

import math
from collections import Counter
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field, InstanceOf, model_validator

from wsnlab.sim.attacks import ATTACKS, Attack
from wsnlab.sim.protocols import PROTOCOLS, Protocol
from wsnlab.sim.protocols.leach import Leach
from wsnlab.sim.radio.physics import Channel, Radio, Timing
from wsnlab.sim.records.columns import NORMAL
from wsnlab.sim.round.faults import Faults
from wsnlab.sim.scenario.layout import Layout
from wsnlab.sim.scenario.section import Count, Plugin, ScenarioError, Settings, Whole

MOST_RECORDS = 2_000_000_000
MOST_RUNS = 1_000_000


class Scenario(Settings):
    """Make one with `load_scenario`."""

    format: Literal[1] = Field(default=1, description="The version of the scenario format")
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
        description="Python files with attacks or protocols of your own. They are executed",
    )
    network: Layout = Field(default_factory=Layout)
    protocol: InstanceOf[Protocol] = Field(default_factory=Leach)
    radio: Radio = Field(default_factory=Radio)
    channel: Channel = Field(default_factory=Channel)
    timing: Timing = Field(default_factory=Timing)
    faults: Faults = Field(default_factory=Faults)
    attacks: tuple[InstanceOf[Attack], ...] = ()

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Normal, then the labels of the attacks."""
        return tuple(dict.fromkeys([NORMAL, *(attack.label for attack in self.attacks)]))

    @cached_property
    def min_alive(self) -> int:
        """A run ends with fewer living nodes than this."""
        wanted = math.ceil(self.protocol.head_share * self.network.nodes - 1e-9)
        return self.network.min_alive or wanted

    @property
    def shares_arrays(self) -> bool:
        """Whether its runs can be played side by side. A user's plug-in meets one at a time."""
        used = {type(plugin) for plugin in (self.protocol, *self.attacks)}
        return used <= {*ATTACKS.values(), *PROTOCOLS.values()}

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

        apart = {"protocol", "attacks", "runs" if self.records else "records"}
        return self.model_dump(mode="json", exclude_none=True, exclude=apart) | {
            "protocol": table(self.protocol),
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
        if (airtime := self.radio.airtime(self.radio.data_bytes)) > self.timing.slot_s * (1 + 1e-9):
            raise ValueError(
                f"timing.slot_s: a reading is on the air for {airtime:.12g} s, longer than a slot. "
                "Raise slot_s to that, or change radio.data_bytes, spreading or bit_rate"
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
