"""What the playground's controls do. The page itself is in app.py."""

import io
import zipfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wsnlab.classroom.controls import MOST_SEED, Controls, choices_of
from wsnlab.classroom.kit import quick_detector
from wsnlab.classroom.limits import checked
from wsnlab.defence import guard_of
from wsnlab.detect.model.detector import Detector
from wsnlab.replay.footage import film
from wsnlab.replay.judging import judge
from wsnlab.replay.page import Replay
from wsnlab.report.style import percent
from wsnlab.sim import ATTACKS, PROTOCOLS, Engine, Results, Scenario, load_scenario
from wsnlab.sim.records.blocks import Columns, stack
from wsnlab.sim.records.results import harm_of, summarise
from wsnlab.sim.scenario.keys import parsed
from wsnlab.simulation import write_scenario
from wsnlab.simulation.record_files import open_records

PREDICTIONS = 40_000  # for the reasons of each group of verdicts
TRAINING = "The detector was trained on 100-node networks of another seed, and never saw this run."
UNATTACKED, ATTACKED, DEFENDED = "No attack", "Attacked", "Defended"


@dataclass(frozen=True)
class Played:
    scenario: Scenario
    defence: str | Detector | None
    replay: Replay
    figures: dict[str, dict[str, str]]  # for each run compared, each measure
    summary: str

    def archive(self) -> bytes:
        """The run shown, and all that it takes to repeat it. One file cannot mix two runs."""
        command, content = "wsnlab simulate scenario.toml --format csv", io.BytesIO()
        with (
            TemporaryDirectory() as scratch,
            zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive,
        ):
            folder = Path(scratch)
            write_scenario(self.scenario, folder)
            with open_records("csv", folder, self.scenario) as write:
                write(self.replay.footage.whole or {})
            self.replay.save(folder)
            if isinstance(self.defence, Detector):
                self.defence.save(folder / "model")
                command += " --defend model"
            elif self.defence:
                command += f" --defend {self.defence}"
            archive.writestr("README.txt", f"This command gives records.csv again:\n{command}\n")
            for path in sorted(folder.rglob("*")):
                archive.write(path, path.relative_to(folder))
        return content.getvalue()


class Playground:
    """The first run of a scenario. A control that has not been moved changes nothing in it."""

    def __init__(self, scenario: Scenario) -> None:
        keys = scenario.as_keys()
        keys.pop("records", None)
        attacks = scenario.attacks_in(0)
        keys["attacks"] = [keys["attacks"][place] for place in attacks]
        self.keys: dict[str, Any] = keys | {"runs": 1, "attacks_per_run": "all"}

        nodes = scenario.network.nodes
        kinds = [
            name for name, kind in ATTACKS.items() if scenario.sensing or not kind.needs_sensing
        ]
        shares = dict.fromkeys([*kinds, *(attack.kind for attack in attacks.values())], 0.0)
        for campaign in Engine(checked(load_scenario(self.keys))).adversary.campaigns:
            shares[campaign.attack.kind] += 100 * len(campaign.attackers.nodes) / nodes
        shares = {kind: round(share, 1) for kind, share in shares.items()}
        protocol, loss = scenario.protocol, round(100 * scenario.channel.loss, 6)
        walking = scenario.mobility
        self.start = Controls(
            nodes,
            protocol.kind,
            protocol.multi_hop,
            loss,
            scenario.seed,
            shares,
            observer=scenario.observer.kind,
            speed=walking.speed if walking and walking.kind == "random-waypoint" else 0,
        )
        protocols = list(dict.fromkeys([*PROTOCOLS, protocol.kind]))
        self.choices = choices_of(self.start, scenario, protocols)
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
        controls.check()
        start, attacks = self.start, list(self.keys["attacks"])
        for kind, share in controls.attackers.items():
            # Named or counted attackers would be another share of another number of nodes.
            fixed = any(table["kind"] == kind and "share" not in table for table in attacks)
            if share != start.attackers[kind] or (fixed and controls.nodes != start.nodes):
                attacks = _with_share(attacks, kind, round(share / 100, 6))
        overrides = {
            "network.nodes": (controls.nodes, start.nodes),
            "protocol.kind": (controls.protocol, start.protocol),
            "protocol.multi_hop": (str(controls.multi_hop).lower(), str(start.multi_hop).lower()),
            "channel.loss": (round(controls.loss / 100, 8), round(start.loss / 100, 8)),
            "seed": (int(controls.seed), start.seed),
            "observer.kind": (controls.observer, start.observer),
        }
        moved = [f"{key}={now}" for key, (now, before) in overrides.items() if now != before]
        if controls.speed != start.speed:
            moved += ["mobility.kind=random-waypoint", f"mobility.speed={controls.speed}"]
        changes = dict(map(parsed, moved))
        changes |= {"attacks": attacks} if attacks != self.keys["attacks"] else {}
        return checked(load_scenario(self.keys, changes))

    def play(self, controls: Controls) -> Played:
        """Simulate the network with its attackers and without, on the same seed."""
        scenario, detector = self.scenario(controls), self.detector(controls.observer)
        beside = {UNATTACKED: _rounds(scenario, [attack.kind for attack in scenario.attacks])}
        defence = {"none": None, "detector": detector}.get(controls.defence, controls.defence)
        if defence:
            beside[ATTACKED] = _rounds(scenario)
        footage = film(scenario, whole=True, guard=guard_of(defence, scenario) if defence else None)
        replay = Replay(footage, judge(detector, footage, PREDICTIONS), TRAINING, beside)
        runs = beside | {DEFENDED if defence else ATTACKED: footage.rounds}
        results = {
            name: summarise(rounds, scenario.timing.round_s) for name, rounds in runs.items()
        }
        harms = {name: harm_of([each], [results[UNATTACKED]]) for name, each in results.items()}
        figures = {name: _figures(runs[name], results[name], harms[name]) for name in runs}
        attackers = scenario.network.nodes - footage.rounds["honest_alive"][0]
        summary = f"Attackers: {attackers:,} of {scenario.network.nodes:,} nodes."
        if (harm := harms[ATTACKED]) and (left := harms.get(DEFENDED)) is not None:
            gain = f"won back {1 - left / harm:.0%} of the harm"
            summary += f" The defence {gain if left <= harm else 'did more harm than the attack'}."
        return Played(scenario, defence, replay, figures, summary)

    def _training(self, scenario: Scenario) -> Scenario:
        """Each attack in turn, in the scenario's own field and with its own radios."""
        (left, bottom, *sides), (x, y) = scenario.network.bounds, scenario.network.base
        ground = {"field": sides, "base_station": [x - left, y - bottom]}
        network = self.keys["network"] | ground | {"nodes": 100, "min_alive": 1}
        network.pop("positions", None)
        keys = self.keys | {
            "network": network,
            "seed": MOST_SEED + 1 + (scenario.seed == MOST_SEED + 1),  # beyond the control's reach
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


def _figures(rounds: Columns, results: Results, harm: float | None) -> dict[str, str]:
    joules = results.energy_per_reading
    return {
        "Delivered": percent(results.delivery_ratio),
        "Harm": percent(harm),
        "Readings at the base": f"{results.readings_delivered:,}",
        "Energy for each": "n/a" if joules is None else f"{1000 * joules:.2f} mJ",
        "First death": f"round {results.first_death}" if results.first_death else "none",
        "Alive at the end": f"{rounds['alive'][-1] - rounds['deaths'][-1]:,}",
    }
