"""Run a defence at the base station, and compare: no attack, attack, and attack with defence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.defence.files import DefenceLike, check_defence, described, open_defence
from wsnlab.defence.learned import ModelDefence, own_word
from wsnlab.defence.together import Play, Played, Task, play_all, workers_for
from wsnlab.detect.errors import DataError
from wsnlab.detect.limits import cores
from wsnlab.detection.simulated import as_dataset
from wsnlab.output.progress import Progress
from wsnlab.sim import Defence, Results, Scenario, ScenarioError, stream_runs
from wsnlab.sim.defence import Guard, Shunning
from wsnlab.sim.defence.base import Judge
from wsnlab.sim.records.blocks import stack
from wsnlab.sim.records.results import harm_of, summarise
from wsnlab.sim.scenario.provenance import network_number

CASES = ("no attack", "attack", "defended")


def guard_of(detector: DefenceLike, scenario: Scenario, shunning: Shunning | None = None) -> Guard:
    """The guard of one run. `detector` is a model, or any other defence."""
    defence = _ready(detector, scenario, shunning)
    return Guard(Judge(defence), defence.response, scenario.network.nodes)


def _ready(source: DefenceLike, scenario: Scenario, shunning: Shunning | None) -> Defence:
    defence = open_defence(source)
    if shunning:
        response = defence.response.model_copy(update=dict(shunning))
        defence = defence.model_copy(update={"response": response})
    check_defence(defence, scenario)
    return defence


@dataclass(frozen=True)
class Comparison:
    """The same runs in each of `CASES`."""

    scenario: Scenario
    defence: Defence
    rounds: pd.DataFrame  # a row for each case, run and round
    runs: pd.DataFrame  # a row for each case and run
    nodes: pd.DataFrame  # a row for each node of each defended run
    flagged: list[list[np.ndarray]]  # by run and round
    at_peace: list[Results]  # each run with the defence and no attack
    seen_runs: list[int]  # that the model learned from, which the tables leave out

    def guard(self, run: int) -> Guard:
        """A run's defence once more, at the simulator's speed, since its verdicts are known."""
        return Guard.repeating(
            self.flagged[run], self.defence.response, self.scenario.network.nodes
        )

    def summary(self) -> dict[str, Any]:
        """Figures pooled over the runs. One that does not exist is None."""
        runs = {case: self.runs[self.runs["case"] == case] for case in CASES}
        spared = list(runs[CASES[0]].itertuples())
        cases = {
            case: {"harm": harm_of(list(rows.itertuples()), spared), **_case(rows)}
            for case, rows in runs.items()
        }
        # Faults that the defence mends must not hide what an attack still does.
        defended = list(runs[CASES[-1]].itertuples())
        cases[CASES[-1]]["harm"] = harm_of(defended, spared, self.at_peace)
        trusting, response = own_word(self.defence, self.scenario), self.defence.response
        honest = self.nodes[self.nodes["attack"] == self.scenario.labels[0]]
        attackers = self.nodes.drop(honest.index)
        return {
            **described(self.defence),
            "upper_bound": bool(trusting),
            "own_word": trusting,
            "seen_runs": self.seen_runs,
            "shunning": {"flags": response.flags, "rounds": response.rounds},
            "cases": cases,
            "cost": harm_of(self.at_peace, spared, self.at_peace),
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
    detector: DefenceLike,
    shunning: Shunning | None = None,
    *,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Play every run of a scenario with and without its attacks, and with and without a defence.

    Parameters
    ----------
    scenario
        Its seed gives all four the same luck.
    detector
        A model, or any other defence: its name, its file, or a `Defence`.
    shunning
        Replaces these keys of the defence's response.
    jobs
        Cores to use. They change no result.

    Examples
    --------
    >>> from wsnlab.sim import load_scenario
    >>> summary = compare(load_scenario("default", ["runs=1"]), "sprt").summary()
    >>> summary["cases"]["defended"]["harm"] < summary["cases"]["attack"]["harm"]
    True
    """
    if scenario.records:
        raise ScenarioError("records: a defence is compared on whole runs. Give runs instead.")
    defence = _ready(detector, scenario, shunning)
    seen, count = _seen_runs(scenario, defence), scenario.runs
    plays = [Play(scenario, run, spared) for spared in (True, False) for run in range(count)]
    tasks: list[Task] = [(None, plays), (defence, plays)]
    done = []
    for _, played in play_all(tasks, workers_for(scenario, 4 * count, cores(jobs))):
        done.append(played)
        if progress:
            progress("Defending", len(done), 4 * count)
    spared, attacked, at_peace, defended = (done[k * count :][:count] for k in range(4))
    judged = [run for run in range(count) if run not in seen]
    tables = [_tables(scenario, run, spared[run], attacked[run], defended[run]) for run in judged]
    rounds, runs, nodes = (pd.concat(part, ignore_index=True) for part in zip(*tables, strict=True))
    calm = [summarise(at_peace[run].rounds, scenario.timing.round_s) for run in judged]
    flagged = [played.flagged for played in defended]
    return Comparison(scenario, defence, rounds, runs, nodes, flagged, calm, seen)


def _seen_runs(scenario: Scenario, defence: Defence) -> list[int]:
    """The runs that the model knows, if it does not know them all."""
    if not isinstance(defence, ModelDefence):
        return []
    learned = defence.detector.learned
    numbers = {network_number(scenario.seed, run) for run in range(scenario.runs)}
    if learned.networks and not learned.nodes and numbers.isdisjoint(learned.networks):
        return []  # no run need be played to tell
    runs = (stack([block.records for block in run.blocks]) for run in stream_runs(scenario))
    known = [learned.seen(as_dataset(records, scenario)) for records in runs]
    if all(run.rows.any() for run in known):
        raise DataError(
            f"These runs all {known[0].cause}, so no defence can be judged. {known[0].fix}"
        )
    return [number for number, run in enumerate(known) if run.rows.any()]


def _tables(scenario: Scenario, run: int, *played: Played) -> tuple[pd.DataFrame, ...]:
    """One run's part of a comparison's rounds, runs and nodes."""
    defended, rounds, runs = played[-1], [], []
    attack = defended.nodes["attack"]
    honest = attack == 0
    for case, each in zip(CASES, played, strict=True):
        rounds.append(pd.DataFrame({"case": case, **each.rounds}))
        results = vars(summarise(each.rounds, scenario.timing.round_s))
        life = each.nodes["rounds_lived"][honest].mean() if honest.any() else None
        runs.append({"case": case, **results, "honest_life": life})
    for name, mask in (("honest_shunned", honest), ("attackers_shunned", ~honest)):
        rounds[-1][name] = [np.count_nonzero(mask[nodes]) for nodes in defended.shunned]
    labels = np.array(scenario.labels, object)[attack]
    nodes = {"run": run, "node": np.arange(len(attack)), "attack": labels}
    return pd.concat(rounds), pd.DataFrame(runs), pd.DataFrame(nodes | defended.fates())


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
