"""The playground's controls: their ranges, and how the page's address holds them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from wsnlab.sim import Scenario, ScenarioError
from wsnlab.sim.defence.rules import RULES

MOST_SEED = 999_999_999
OBSERVERS = ("watchdogs", "base", "ideal")
DEFENCES = ("none", "detector", *RULES)  # the detector only shuns, and a rule has all responses
NODES, LOSSES, SHARES = range(20, 501, 10), range(51), range(21)
SPEEDS = (0, 0.1, 0.25, 0.5, 1, 2, 5)


@dataclass(frozen=True)
class Controls:
    """Shares are in percent."""

    nodes: int
    protocol: str
    multi_hop: bool
    loss: float
    seed: int
    attackers: Mapping[str, float] = field(default_factory=dict)  # by kind of attack
    defence: str = "none"
    observer: str = "watchdogs"
    speed: float = 0

    def flat(self) -> dict[str, Any]:
        """Each control's value by name. An attack's name is its kind."""
        return {k: v for k, v in vars(self).items() if k != "attackers"} | dict(self.attackers)

    def having(self, values: Mapping[str, Any]) -> "Controls":
        """With some of those values changed."""
        attackers = {kind: values.get(kind, share) for kind, share in self.attackers.items()}
        others = {name: value for name, value in values.items() if name not in attackers}
        return replace(self, attackers=attackers, **others)

    def check(self) -> None:
        """Refuse what cannot be played, in the words of the page."""
        if self.seed is None or self.seed % 1:
            raise ScenarioError("The seed must be a whole number. Type one.")
        if (total := sum(self.attackers.values())) > 100:
            raise ScenarioError(f"The attackers add up to {total:g}% of the nodes. Lower some.")
        if self.defence in RULES and self.observer != "watchdogs":
            raise ScenarioError(f"The {self.defence} defence needs watchdogs. Change the observer.")


def choices_of(start: Controls, scenario: Scenario, protocols: Sequence[str]) -> dict[str, list]:
    """What each control but the seed can be. A file of the scenario's fixes some."""
    traced = scenario.mobility and scenario.mobility.trace
    recorded = scenario.sensing and scenario.sensing.readings
    numbers: dict[str, Sequence[float]] = {
        "nodes": () if scenario.network.positions or traced or recorded else NODES,
        "loss": LOSSES,
        "speed": () if traced or scenario.channel.links else SPEEDS,
    } | dict.fromkeys(start.attackers, SHARES)
    return {name: sorted({*steps, start.flat()[name]}) for name, steps in numbers.items()} | {
        "protocol": list(protocols),
        "multi_hop": [False, True],
        "observer": list(OBSERVERS),
        "defence": list(DEFENCES),
    }


def address_of(controls: Controls, start: Controls) -> dict[str, str]:
    """The query that brings these controls back."""
    return {k: str(value) for k, value in controls.flat().items() if value != start.flat()[k]}


def from_address(
    query: Mapping[str, Any], start: Controls, choices: Mapping[str, list]
) -> Controls:
    """A value that its control cannot take is left as it starts."""
    values = {
        name: value
        for name, possible in choices.items()
        for value in possible
        if str(value) == query.get(name)
    }
    seed = str(query.get("seed"))
    if seed.isdecimal() and len(seed) <= len(str(MOST_SEED)):
        values["seed"] = int(seed)
    return start.having(values)
