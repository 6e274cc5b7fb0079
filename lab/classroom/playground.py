"""What the playground's controls do. The page itself is in app.py."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tomli_w

from wsnlab.classroom.kit import quick_detector
from wsnlab.classroom.limits import checked
from wsnlab.defence import guard_of
from wsnlab.detect.model.detector import Detector
from wsnlab.replay.footage import film
from wsnlab.replay.judging import judge
from wsnlab.replay.page import Replay
from wsnlab.report.style import percent
from wsnlab.sim import ATTACKS, PROTOCOLS, Engine, Scenario, load_scenario
from wsnlab.sim.defence.rules import RULES
from wsnlab.sim.records.blocks import Columns, stack
from wsnlab.sim.records.results import summarise
from wsnlab.simulation.record_files import open_records

MOST_SEED = 999
OBSERVERS = ("watchdogs", "base", "ideal")
DEFENCES = ("none", "detector", *RULES)  # the detector only shuns, and a rule has all responses
PREDICTIONS = 40_000  # for the reasons of each group of verdicts
TRAINING = "The detector was trained on 100-node networks of another seed, and never saw this run."
UNATTACKED, ATTACKED, DEFENDED = "No attack", "Attacked", "Defended"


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


@dataclass(frozen=True)
class Played:
    scenario: Scenario
    replay: Replay
    figures: dict[str, dict[str, str]]  # for each run compared, each measure

    def scenario_file(self) -> bytes:
        return tomli_w.dumps(self.scenario.as_keys()).encode()

    def records_file(self) -> bytes:
        """The records of the run shown, as `simulate` writes records.csv."""
        with TemporaryDirectory() as folder:
            with open_records("csv", Path(folder), self.scenario) as write:
                write(self.replay.footage.whole or {})
            return (Path(folder) / "records.csv").read_bytes()


class Playground:
    """The first run of a scenario. A control that has not been moved changes nothing in it."""

    def __init__(self, scenario: Scenario) -> None:
        keys = scenario.as_keys()
        keys.pop("records", None)
        attacks = scenario.attacks_in(0)
        keys["attacks"] = [keys["attacks"][place] for place in attacks]
        self.keys: dict[str, Any] = keys | {"runs": 1, "attacks_per_run": "all"}
        self.protocols = list(dict.fromkeys([*PROTOCOLS, scenario.protocol.kind]))

        nodes = scenario.network.nodes
        kinds = [
            name for name, kind in ATTACKS.items() if scenario.sensing or not kind.needs_sensing
        ]
        shares = dict.fromkeys([*kinds, *(attack.kind for attack in attacks.values())], 0.0)
        for campaign in Engine(checked(load_scenario(self.keys))).adversary.campaigns:
            shares[campaign.attack.kind] += 100 * len(campaign.attackers.nodes) / nodes
        shares = {kind: round(share, 1) for kind, share in shares.items()}
        protocol, loss = scenario.protocol, round(100 * scenario.channel.loss, 6)
        self.start = Controls(
            nodes,
            protocol.kind,
            protocol.multi_hop,
            loss,
            scenario.seed,
            shares,
            observer=scenario.observer.kind,
        )
        self._trained_on, self._detectors = self._training(scenario), dict[str, Detector]()
        self.detector(self.start.observer)  # now, so that the first page does not wait

    def detector(self, observer: str) -> Detector:
        """Each observer gives other records, so each has a detector of its own."""
        if observer not in self._detectors:
            self._detectors[observer] = quick_detector(
                self._trained_on, f"observer.kind={observer}"
            )
        return self._detectors[observer]

    def scenario(self, controls: Controls) -> Scenario:
        """The scenario that these controls describe."""
        start, attacks = self.start, list(self.keys["attacks"])
        for kind, share in controls.attackers.items():
            if share != start.attackers[kind]:
                attacks = _with_share(attacks, kind, round(share / 100, 6))
        overrides = {
            "network.nodes": (controls.nodes, start.nodes),
            "protocol.kind": (controls.protocol, start.protocol),
            "protocol.multi_hop": (str(controls.multi_hop).lower(), str(start.multi_hop).lower()),
            "channel.loss": (round(controls.loss / 100, 8), round(start.loss / 100, 8)),
            "seed": (controls.seed, start.seed),
            "observer.kind": (controls.observer, start.observer),
        }
        moved = [f"{key}={now}" for key, (now, before) in overrides.items() if now != before]
        keys = self.keys | {"attacks": attacks}
        if moved or attacks != self.keys["attacks"]:
            keys["description"] = ""  # it was true of the start
        return checked(load_scenario(keys, moved))

    def play(self, controls: Controls) -> Played:
        """Simulate the network with its attackers and without, on the same seed."""
        scenario, detector = self.scenario(controls), self.detector(controls.observer)
        beside, guard = {UNATTACKED: _rounds(scenario, [a.kind for a in scenario.attacks])}, None
        if controls.defence != "none":
            defence = detector if controls.defence == "detector" else controls.defence
            beside[ATTACKED], guard = _rounds(scenario), guard_of(defence, scenario)
        footage = film(scenario, whole=True, guard=guard)
        replay = Replay(footage, judge(detector, footage, PREDICTIONS), TRAINING, beside)
        runs = beside | {DEFENDED if guard else ATTACKED: footage.rounds}
        figures = {name: _figures(rounds, scenario) for name, rounds in runs.items()}
        return Played(scenario, replay, figures)

    def _training(self, scenario: Scenario) -> Scenario:
        """Each attack in turn, in the scenario's own field and with its own radios."""
        (left, bottom, *sides), (x, y) = scenario.network.bounds, scenario.network.base
        ground = {"field": sides, "base_station": [x - left, y - bottom]}
        network = self.keys["network"] | ground | {"nodes": 100, "min_alive": 1}
        network.pop("positions", None)
        keys = self.keys | {
            "network": network,
            "seed": (max(MOST_SEED, scenario.seed) + 1) % 2**32,  # beyond the control's reach
            "runs": 2 * len(self.start.attackers),
            "rounds": 25,
            "attacks_per_run": "one",
            "attacks": [{"kind": kind, "share": 0.06} for kind in self.start.attackers],
        }
        changes = ["protocol=leach"] * (not scenario.protocol.clusters)
        # A file is of the scenario's own nodes.
        changes += ["sensing=model"] * bool(scenario.sensing)
        changes += ["mobility=none"] * bool(scenario.mobility and scenario.mobility.trace)
        return load_scenario(keys, changes)


def _with_share(attacks: list[dict[str, Any]], kind: str, share: float) -> list[dict[str, Any]]:
    """The first attack of this kind takes the share, anywhere in the field; others of it get none.

    No table is removed, since an attack's place in the list decides which nodes it recruits.
    """
    changed, left = [], share
    for table in attacks:
        if table["kind"] == kind:
            who = ("count", "nodes", "region")
            table = {key: table[key] for key in table if key not in who} | {"share": left}
            left = 0
        changed.append(table)
    return changed + ([{"kind": kind, "share": left}] if left else [])


def _rounds(scenario: Scenario, without: Collection[str] = ()) -> Columns:
    return stack([block.rounds for block in Engine(scenario, without=without).blocks()])


def _figures(rounds: Columns, scenario: Scenario) -> dict[str, str]:
    results = summarise(rounds, scenario.timing.round_s)
    joules = results.energy_per_reading
    return {
        "Delivered": percent(results.delivery_ratio),
        "Readings at the base": f"{results.readings_delivered:,}",
        "Energy for each": "n/a" if joules is None else f"{1000 * joules:.2f} mJ",
        "First death": f"round {results.first_death}" if results.first_death else "none",
        "Alive at the end": f"{rounds['alive'][-1] - rounds['deaths'][-1]:,}",
    }
