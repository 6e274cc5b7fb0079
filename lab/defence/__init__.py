"""Run a detector at the base station, and compare: no attack, attack, and attack with defence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from wsnlab.detect.errors import DataError
from wsnlab.detect.limits import cores
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.history import Memory, sources
from wsnlab.detection.simulated import as_dataset
from wsnlab.output.progress import Progress
from wsnlab.sim import COLUMNS, Engine, Scenario, ScenarioError, stream_runs
from wsnlab.sim.defence import Guard, Shunning
from wsnlab.sim.records.blocks import Columns, exact, stack
from wsnlab.sim.records.results import harm_of, summarise

CASES = ("no attack", "attack", "defended")
WORTH_WORKERS = 3000  # rounds in all; with fewer, starting workers takes longer than they save


class Watch:
    """A detector as the simulator sees it: from each round's records of one run to suspects."""

    def __init__(self, detector: Detector, scenario: Scenario) -> None:
        observer, nodes = scenario.observer, scenario.network.nodes
        if detector.normal is None:
            raise DataError("The model knows no normal class. Train it again with --normal.")
        if missing := [name for name in inputs(detector) if name not in observer.known]:
            raise DataError(
                f"The model needs columns that the {observer.kind} observer does not give: "
                f"{', '.join(missing[:8])}{', and more' * (len(missing) > 8)}. "
                "Train one on the records of the same observer, or on WSN-DS."
            )
        self._detector, self._memory = detector, Memory(detector.history, nodes)

    def __call__(self, records: Columns) -> np.ndarray:
        node, memory = records["node"], self._memory
        if memory.names:
            present = {name: records[name].astype(float) for name in memory.needs}
            history = memory.add(present, node, np.zeros(len(node), int), node)
            records = records | dict(zip(memory.names, history.T, strict=True))
        table = pd.DataFrame({name: records[name] for name in self._detector.features}, copy=False)
        return node[self._detector.predict(table) != self._detector.normal]


def inputs(detector: Detector) -> list[str]:
    """The columns that a detector reads, directly or through its history."""
    own = [name for name in detector.features if name not in detector.history]
    return list(dict.fromkeys([*own, *sources(detector.history)]))


def own_word(detector: Detector, scenario: Scenario) -> list[str]:
    """Its inputs that a node could lie about, and does not. They make a result an upper bound."""
    ideal = scenario.observer.kind == "ideal"
    return [c.name for c in COLUMNS if ideal and not c.observable and c.name in inputs(detector)]


def guard_of(detector: Detector, scenario: Scenario, shunning: Shunning | None = None) -> Guard:
    """The defence of one run, with `detector` at the base."""
    return Guard(Watch(detector, scenario), shunning or Shunning(), scenario.network.nodes)


@dataclass(frozen=True)
class Comparison:
    """The same runs in each of `CASES`."""

    scenario: Scenario
    shunning: Shunning
    rounds: pd.DataFrame  # a row for each case, run and round
    runs: pd.DataFrame  # a row for each case and run
    nodes: pd.DataFrame  # a row for each node of each defended run
    flagged: list[list[np.ndarray]]  # by run and round
    own_word: list[str]
    seen_runs: list[int]  # that the model learned from, which the tables leave out

    def guard(self, run: int) -> Guard:
        """A run's defence once more, at the simulator's speed, since its verdicts are known."""
        return Guard.repeating(self.flagged[run], self.shunning, self.scenario.network.nodes)

    def summary(self) -> dict[str, Any]:
        """Figures pooled over the runs. One that does not exist is None."""
        runs = {case: self.runs[self.runs["case"] == case] for case in CASES}
        spared = list(runs[CASES[0]].itertuples())
        cases = {
            case: {"harm": harm_of(list(rows.itertuples()), spared), **_case(rows)}
            for case, rows in runs.items()
        }
        honest = self.nodes[self.nodes["attack"] == self.scenario.labels[0]]
        attackers = self.nodes.drop(honest.index)
        return {
            "upper_bound": bool(self.own_word),
            "own_word": self.own_word,
            "seen_runs": self.seen_runs,
            "shunning": self.shunning.model_dump(),
            "cases": cases,
            "harm_won_back": _won_back(*(_kept(cases[case]["harm"]) for case in CASES)),
            "won_back": _won_back(*(cases[case]["delivery_ratio"] for case in CASES)),
            "honest_nodes": len(honest),
            "honest_nodes_shunned": int((honest["rounds_shunned"] > 0).sum()),
            "honest_rounds_shunned": _share(
                honest["rounds_shunned"].sum(), honest["rounds_lived"].sum()
            ),
            "attacks": {name: _caught(nodes) for name, nodes in attackers.groupby("attack")},
        }


def compare(
    scenario: Scenario,
    detector: Detector,
    shunning: Shunning | None = None,
    *,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Play every run of a scenario three times, on the same seed. `jobs` changes no result."""
    if scenario.records:
        raise ScenarioError("records: a defence is compared on whole runs. Give runs instead.")
    shunning, done = shunning or Shunning(), []
    Watch(detector, scenario)  # a model that cannot serve is refused before any work
    seen = _seen_runs(scenario, detector)
    workers = min(cores(jobs), scenario.runs)
    worth = scenario.runs * scenario.rounds >= WORTH_WORKERS
    with Parallel(workers if worth else 1, return_as="generator") as parallel:
        work = (delayed(_run)(scenario, detector, shunning, run) for run in range(scenario.runs))
        for result in parallel(work):
            done.append(result)
            if progress:
                progress("Defending", len(done), scenario.runs)
    *tables, flagged = zip(*done, strict=True)
    rounds, runs, nodes = (
        pd.concat([part for run, part in enumerate(parts) if run not in seen], ignore_index=True)
        for parts in tables
    )
    return Comparison(
        scenario, shunning, rounds, runs, nodes, list(flagged), own_word(detector, scenario), seen
    )


def _seen_runs(scenario: Scenario, detector: Detector) -> list[int]:
    """The runs that the model knows, if it does not know them all."""
    runs = (stack([block.records for block in run.blocks]) for run in stream_runs(scenario))
    known = [detector.learned.seen(as_dataset(records, scenario)) for records in runs]
    if all(run.rows.any() for run in known):
        raise DataError(
            f"These runs all {known[0].cause}, so no defence can be judged. {known[0].fix}"
        )
    return [number for number, run in enumerate(known) if run.rows.any()]


@dataclass(frozen=True)
class _Played:
    rounds: Columns
    lived: np.ndarray  # for each node, its rounds
    began: np.ndarray  # and the round of its first attack, or NaN


def _play(engine: Engine) -> _Played:
    size = engine.network.size
    lived, began, parts = np.zeros(size, int), np.full(size, np.nan), []
    for block in engine.blocks():
        node, acting = exact(block.records, "node"), block.records["label"] > 0
        lived += np.bincount(block.records["node"], minlength=size)[:size]
        np.fmin.at(began, node[acting], block.records["round"][acting])
        parts.append(block.rounds)
    return _Played(stack(parts), lived, began)


def _run(
    scenario: Scenario, detector: Detector, shunning: Shunning, run: int
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, list[np.ndarray]]:
    """One run's part of a comparison's rounds, runs, nodes and flags."""
    guard, attacked = guard_of(detector, scenario, shunning), Engine(scenario, run)
    spared = Engine(scenario, run, [attack.kind for attack in scenario.attacks])
    with threadpool_limits(1):
        played = [_play(one) for one in (spared, attacked, Engine(scenario, run, guard=guard))]
    attack = attacked.adversary.code
    honest, rounds, runs = attack == 0, [], []
    for case, each in zip(CASES, played, strict=True):
        rounds.append(pd.DataFrame({"case": case, **each.rounds}))
        results = vars(summarise(each.rounds, scenario.timing.round_s))
        life = each.lived[honest].mean() if honest.any() else None
        runs.append({"case": case, **results, "honest_life": life})
    for name, mask in (("honest_shunned", honest), ("attackers_shunned", ~honest)):
        rounds[-1][name] = [np.count_nonzero(mask[nodes]) for nodes in guard.shunned]
    labels = np.array(scenario.labels, object)[attack]
    nodes = {"run": run, "node": np.arange(len(attack)), "attack": labels}
    fates = pd.DataFrame(nodes | _fates(guard, played[-1]))
    return pd.concat(rounds), pd.DataFrame(runs), fates, guard.flagged


def _fates(guard: Guard, played: _Played) -> Columns:
    size, shunned = len(played.lived), np.concatenate(guard.shunned)
    when = np.repeat(np.arange(1, len(guard.shunned) + 1), list(map(len, guard.shunned)))
    caught, since = np.full(size, np.nan), when > played.began[shunned]
    np.fmin.at(caught, shunned[since], when[since])
    return {
        "rounds_lived": played.lived,
        "flags": np.bincount(np.concatenate(guard.flagged), minlength=size)[:size],
        "rounds_shunned": np.bincount(shunned, minlength=size),
        "first_attack": played.began,
        "rounds_to_detection": caught - played.began,
    }


def _case(runs: pd.DataFrame) -> dict[str, Any]:
    sent, delivered = int(runs["readings_sent"].sum()), int(runs["readings_delivered"].sum())
    # A run in which nobody died counts as later than all others.
    first_death = runs["first_death"].astype(float).fillna(np.inf).median()
    return {
        "readings_sent": sent,
        "readings_delivered": delivered,
        "delivery_ratio": _share(delivered, sent),
        "first_death": _known(first_death),
        "honest_life": _known(runs["honest_life"].astype(float).mean()),
        "energy_spent": float(runs["energy_spent"].sum()),
    }


def _caught(nodes: pd.DataFrame) -> dict[str, Any]:
    delays = nodes["rounds_to_detection"]
    return {
        "nodes": len(nodes),
        "acted": int(nodes["first_attack"].count()),
        "shunned": int(delays.count()),
        "rounds_to_detection": _known(delays.mean()),
    }


def _kept(harm: float | None) -> float | None:
    return None if harm is None else 1 - harm


def _won_back(spared: float | None, attacked: float | None, defended: float | None) -> float | None:
    """None unless the attack cost a hundredth: a share of less would be mostly luck."""
    if spared is None or attacked is None or defended is None or attacked >= 0.99 * spared:
        return None
    return (defended - attacked) / (spared - attacked)


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
