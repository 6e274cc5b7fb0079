"""What a number of attackers can choose: the kind of attack, and how, when and where to make it."""

import math
from collections.abc import Iterable
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from wsnlab.defence.ranges import Range, position_of, ranges_of, settings_at
from wsnlab.sim import ATTACKS, Attack, Scenario, ScenarioError
from wsnlab.sim.scenario.loading import load_plugin
from wsnlab.sim.scenario.section import suggest

# Every kind has these. Half of some ranges is below 0, and means "not at all".
COMMON: dict[str, Range] = {
    "eagerness": (0.0, 1.0),  # this is squared, since small values differ most
    "liars": (0.0, 1.0),
    "lie": ("cover", "both", "frame"),
    "lie_low": (-40, 40),
    "cycle.on": (1, 20),
    "cycle.off": (-20, 20),
    "region.crowding": (-1.0, 1.0),  # at 1 they stand in the smallest region that has room for them
    "region.x": (0.0, 1.0),
    "region.y": (0.0, 1.0),
}
PLAIN = {"liars": 0, "lie": "both", "cycle.on": 10, "region.x": 0.5, "region.y": 0.5}
PLAIN |= {"lie_low": -20, "cycle.off": -10, "region.crowding": -0.5}
MOST_CORNERS = 8
ROOM = 2.5  # nodes that the smallest region has, on average, for each attacker
CHOSEN = {"share", "count", "nodes", "region", "start", "stop", "cycle"}


class Tactics:
    """The attacks of one kind. Keys that are not searched come from the scenario's own table."""

    def __init__(self, kind: type[Attack], scenario: Scenario, attackers: int) -> None:
        self.kind, self._scenario, self.attackers = kind, scenario, attackers
        self.own = ranges_of(kind, Attack)
        self.ranges = COMMON | self.own
        given = next((each for each in scenario.attacks if each.kind == kind.kind), None)
        self._fixed = given.model_dump(exclude=CHOSEN) if given else {}
        # Every kind gets the largest battery that the scenario gives any.
        self._fixed["energy"] = max(
            filter(None, (a.energy for a in scenario.attacks)), default=None
        )
        for name, field in kind.model_fields.items():
            if field.is_required() and name not in self._fixed:
                raise ScenarioError(
                    f"The attack {kind.kind} has no default for {name}. "
                    "Give it one, or add an attack of that kind to the scenario."
                )

    def usual(self, **keys: Any) -> Attack:
        """The attack as the scenario has it, or with its defaults."""
        return self.kind(**self._fixed | keys, count=self._count(self.attackers))

    def extremes(self) -> np.ndarray:
        """Where to start: patient at full strength, and eager at each end of its ranges."""
        ends = product(*((span[-1], span[0]) for span in self.own.values()))
        corners = [dict(zip(self.own, each, strict=True)) for each in islice(ends, MOST_CORNERS)]
        eager = [{"eagerness": 1} | corner for corner in corners]
        starts = [{"eagerness": 0} | corners[0], *eager]
        return np.array([position_of(self.ranges, PLAIN | keys) for keys in starts])

    def at(self, position: np.ndarray, attackers: int | None = None) -> Attack | None:
        """The attack at a position, or None if its own checks refuse it."""
        keys = settings_at(self.ranges, position)
        on, off, crowding, x, y = (keys.pop(name) for name in COMMON if "." in name)
        keys["eagerness"] = round(keys["eagerness"] ** (1 if "eagerness" in self.own else 2), 3)
        keys["lie_low"], keys["lie"] = (
            max(keys["lie_low"], 0),
            keys["lie"] if keys["liars"] else "both",
        )
        keys |= {"cycle": (on, off)} if off > 0 else {}
        keys |= {"region": self._region(crowding, x, y)} if crowding > 0 else {}
        try:
            return self.kind(**self._fixed | keys, count=self._count(attackers or self.attackers))
        except ValidationError:
            return None

    def _count(self, attackers: int) -> int:
        return attackers // self.kind.team * self.kind.team

    def _region(self, crowding: float, x: float, y: float) -> tuple[float, ...]:
        network = self._scenario.network
        left, bottom, width, height = network.bounds
        side = 1 - crowding * (1 - min(math.sqrt(ROOM * self.attackers / network.nodes), 1))
        left, bottom = left + x * (1 - side) * width, bottom + y * (1 - side) * height
        corners = (left, bottom, left + side * width, bottom + side * height)
        return tuple(round(float(corner), 1) for corner in corners)


def changed_keys(attack: Attack) -> dict[str, Any]:
    """Its kind, and the keys that are not at their defaults."""
    return {"kind": attack.kind} | attack.model_dump(mode="json", exclude_defaults=True)


def tactics_in(
    scenario: Scenario,
    attackers: int | None = None,
    only: Iterable[str] = (),
    without: Iterable[str] = (),
) -> list[Tactics]:
    """For the shipped kinds and the scenario's own. By default it also says how many attack."""
    nodes = scenario.network.nodes
    only, without = ([names] if isinstance(names, str) else [*names] for names in (only, without))
    if attackers is None:
        attackers = sum(attack.wanted(nodes) for attack in scenario.attacks_in(0).values())
        regional = any(a.region and a.count is None for a in scenario.attacks)
        if regional or not attackers:
            raise ScenarioError("The scenario does not say how many attack. Give `attackers=`.")
    if not 0 < attackers < nodes:
        raise ScenarioError(f"`attackers=` must be from 1 to {nodes - 1}, not {attackers}.")
    own = [each for path in scenario.plugins for each in load_plugin(Path(path))]
    own += [type(attack) for attack in scenario.attacks]
    kinds = ATTACKS | {each.kind: each for each in own if issubclass(each, Attack)}
    for name in (*only, *without):
        if name not in kinds:
            raise ScenarioError(f"'{name}' is no kind of attack. {suggest(name, kinds)}")
        if name in only and kinds[name].needs_sensing and not scenario.sensing:
            raise ScenarioError(f'{name} needs readings that have values. Add sensing = "model".')
    possible = [name for name, kind in kinds.items() if scenario.sensing or not kind.needs_sensing]
    names = [name for name in possible if name in (only or kinds) and name not in without]
    if not (names := [name for name in names if kinds[name].team <= attackers]):
        raise ScenarioError("No kind of attack is left to try. Allow another, or more attackers.")
    return [Tactics(kinds[name], scenario, attackers) for name in names]
