"""What one job does. Its outcome is plain JSON, which is stored as it is."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

import numpy as np
import pyarrow
from threadpoolctl import threadpool_limits

from wsnlab.detect.evaluation import Evaluation, evaluate
from wsnlab.detect.protocols import Plan
from wsnlab.detect.training import Settings, Training
from wsnlab.scoring import effective_rows
from wsnlab.sim import measure_harm, stream_runs
from wsnlab.study.cells import Loaded
from wsnlab.study.design import Job, libraries
from wsnlab.study.file import StudyError
from wsnlab.study.sides import TEST, TRAIN, Side, scenario_of, side

HARM_RUNS = 10  # for each attack, since a run is played again without each of its attacks


def perform(job: Job, datasets: Mapping[str, Loaded]) -> dict[str, Any]:
    """Do a job on one thread."""
    if odd := [f"{name} {v}" for name, v in job.libraries.items() if libraries()[name] != v]:
        raise StudyError(f"The worker's libraries differ. Install {', '.join(odd)} there.")
    pyarrow.set_cpu_count(1)
    with threadpool_limits(1):
        return _train_and_test(job, datasets) if job.method else {"harm": _harm(job)}


def _train_and_test(job: Job, datasets: Mapping[str, Loaded]) -> dict[str, Any]:
    assert job.method is not None
    method, common = job.method.build(), (job.seed, job.repeat, datasets, job.features)
    train = side(job.cell, TRAIN, *common)
    trainings: tuple[Training, ...] = ()
    tests = {}
    for cell in job.tests:
        test = side(cell, TEST, *common)
        folds = ((train.rows, test.rows),)
        plan = Plan("strict", cell.name, train.data, train.groups, test.data, test.groups, folds)
        result = evaluate(plan, method, Settings(job.effort, train.seed), trainings)
        trainings, tests[cell.name] = result.trainings, _scored(result, test)
    [training] = trainings
    return {
        "train_seed": train.seed,
        "train_rows": training.rows,
        "offered": result.plan.data.features,
        "features": training.detector.features,
        "selection_fitness": training.selection and min(training.selection.costs),
        "params": training.params,
        "tests": tests,
    }


def _scored(result: Evaluation, test: Side) -> dict[str, Any]:
    effective = effective_rows(test.data)
    verdicts = replace(result.verdicts, probabilities=None)  # areas are most of a score's cost
    scores = {
        "all": result.scores,
        "heads": result.head_scores,
        "effective": None if effective is None else verdicts.scores(effective[test.rows]),
    }
    normal = result.verdicts.normal
    return {
        "test_seed": test.seed,
        "normal": None if normal is None else str(normal),
        "unseen": [
            str(name)
            for name in result.verdicts.classes
            if name not in result.trainings[0].detector.classes
        ],
        **{name: each and asdict(each) for name, each in scores.items()},
    }


def _harm(job: Job) -> list[dict[str, Any]]:
    """For each kind of attack, its mean harm over the first test runs that have it."""
    with scenario_of(job.cell, TEST, job.seed, job.repeat) as (scenario, _):
        most = HARM_RUNS * (len(scenario.attacks) if scenario.attacks_per_run == "one" else 1)
        runs = min(scenario.runs, most)
        if scenario.records:
            runs = sum(bool(list(run.blocks)) for run in islice(stream_runs(scenario), most))
        harms = [harm for run in range(runs) for harm in measure_harm(scenario, run)]
    labels = {attack.kind: attack.label for attack in scenario.attacks}

    def mean(kind: str, name: str) -> float | None:
        values = [getattr(harm, name) for harm in harms if harm.attack == kind]
        known = [value for value in values if value is not None]
        return float(np.mean(known)) if known else None

    return [
        {"attack": kind, "label": labels.get(kind)}
        | {
            name: mean(kind, name)
            for name in ("throughput", "delivery_ratio", "energy_per_reading")
        }
        for kind in dict.fromkeys(harm.attack for harm in harms)
    ]
