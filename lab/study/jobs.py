"""What one job does."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
import pyarrow
from threadpoolctl import threadpool_limits

from wsnlab.detect.data.labels import Label
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.evaluation.nodes import node_scores
from wsnlab.detect.evaluation.scores import Scores
from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.detect.model.methods import Method
from wsnlab.detect.model.training import Settings, Training
from wsnlab.detect.splitting.alignment import relabelled
from wsnlab.detect.splitting.learned import Learned
from wsnlab.detect.splitting.plans import Plan
from wsnlab.detection.effective import doubts, effective_rows
from wsnlab.detection.imports import CHECKSUM, forget_edited, imports_of
from wsnlab.detection.predictions_file import read_predictions
from wsnlab.sim import measure_harm, stream_runs
from wsnlab.study.cells import Cell, Loaded, scenario_of
from wsnlab.study.design import Job, libraries
from wsnlab.study.file import StudyError
from wsnlab.study.networks import live
from wsnlab.study.outcomes import HARMS, Defended, Harmed, Lived, MeanHarm, Outcome, Tested, Trained
from wsnlab.study.sides import TEST, TRAIN, Side, side, stored_side

HARM_RUNS = 10  # for each attack, since a run is played again without each of its attacks


def perform(job: Job, datasets: Mapping[str, Loaded]) -> Outcome:
    """Do a job on one thread."""
    _require(job.libraries, libraries())
    forget_edited()
    pyarrow.set_cpu_count(1)
    with threadpool_limits(1):
        try:
            outcome = _outcome(job, datasets)
        finally:  # only now have the plug-ins run
            found = [(cell.imports, imports_of(cell.plugins)) for cell in (job.cell, *job.tests)]
    if (defence := job.defence) and defence.imports:
        found.append((defence.imports, imports_of(map(bytes.decode, defence.files.values()))))
    for wanted, here in found:
        _require(wanted, here)
    return outcome


def _outcome(job: Job, datasets: Mapping[str, Loaded]) -> Outcome:
    if job.lives:
        return _lived(job)
    if job.defence:
        with scenario_of(job.cell.test, job.cell.plugins, job.test_seed) as scenario:
            found = job.defence.figures(scenario)
        harms = (found["cases"][case]["harm"] for case in ("attack", "defended"))
        return Defended(
            next(harms), next(harms), found["harm_won_back"], found["honest_rounds_shunned"]
        )
    if job.method is None:
        return _harm(job)
    if job.predictions:
        return _score(job, job.predictions, datasets)
    method = job.method.build()
    _require(job.method.imports, job.method.imports_here(method))
    trained = _train_and_test(job, method, datasets)
    _require(job.method.imports, job.method.imports_here(method))  # `fit` may import too
    return trained


def _lived(job: Job) -> Lived:
    keys = dict(job.cell.test or {})
    keys["network"] = {"min_alive": 1} | keys["network"]  # so that the last death is seen
    with scenario_of(keys, job.cell.plugins, job.test_seed) as scenario:
        if not job.defence:
            return live(scenario, None, job.beside_defences)
        from wsnlab.defence.files import open_defence

        with job.defence.unpacked() as source:
            return live(scenario, open_defence(source), True)


def _require(wanted: Mapping[str, str], here: Mapping[str, str]) -> None:
    odd = {name: version for name, version in wanted.items() if here.get(name) != version}
    if local := [name for name, version in odd.items() if CHECKSUM in version]:
        raise StudyError(
            f"The worker's {', '.join(local)} is not the one that the study began with. "
            "Copy it to the worker or, if you edited it, start the study again."
        )
    if odd:
        listed = ", ".join(f"{name} {version}" for name, version in odd.items())
        raise StudyError(f"The worker's libraries differ. Install {listed} there.")


def _side(job: Job, cell: Cell, which: int, datasets: Mapping[str, Loaded]) -> Side:
    # Training on other luck in the same networks is as good, if its file has been deleted.
    if job.stored and (which == TEST or not cell.train or (job.stored[0] / "train.csv").exists()):
        return stored_side(cell, which, *job.stored)
    return side(cell, which, job.seed, job.repeat, datasets, job.features)


def _train_and_test(job: Job, method: Method, datasets: Mapping[str, Loaded]) -> Trained:
    train = _side(job, job.cell, TRAIN, datasets)
    classes = pd.unique(train.data.known_labels).tolist()
    trainings: tuple[Training, ...] = ()
    tests, known = {}, Learned.of(train.data, train.rows)
    for cell in job.tests:
        test = _side(job, cell, TEST, datasets)
        alike = relabelled(test.data, classes, train.data.normal)  # another file's "benign"
        if cell != job.cell:  # it may have rows, or attackers, that training had
            fair = known.unseen(alike.take(test.rows))
            if not len(fair.rows):
                raise StudyError(f"cell {cell.name}: {fair.note}")
            test = replace(test, rows=test.rows[fair.rows])
        folds = ((train.rows, test.rows),)
        plan = Plan("strict", cell.name, train.data, train.groups, alike, test.groups, folds)
        result = evaluate(plan, method, Settings(job.effort, train.seed), trainings)
        trainings, learned = result.trainings, result.trainings[0].detector.classes
        tests[cell.name] = _tested(
            result.verdicts,
            result.scores,
            result.head_scores,
            test,
            learned,
            _doubts(job, cell, test),
        )
    [training] = trainings
    searches = {"selection": training.selection, "tuning": training.tuning}
    return Trained(
        train_seed=train.seed,
        train_rows=training.rows,
        offered=list(result.plan.data.features),
        features=training.detector.chosen,
        selection_fitness=min(training.selection.costs) if training.selection else None,
        params=training.params,
        tests=tests,
        traces={name: trace.costs for name, trace in searches.items() if trace},
    )


def _score(job: Job, predictions: Path, datasets: Mapping[str, Loaded]) -> Trained:
    """Of a detector that ran elsewhere, on the rows that were exported as test.csv."""
    train, test = (_side(job, job.cell, k, datasets) for k in (TRAIN, TEST))
    data = test.data.take(test.rows)
    data = replace(data, table=data.table.reset_index(drop=True))
    given = read_predictions(predictions, data, partial=False)
    verdicts = given.verdicts
    if len(verdicts.rows) < len(data):
        raise StudyError(f"{predictions} leaves rows out. Predict every row of test.csv.")
    learned = set(train.data.known_labels[train.rows])
    called = {verdicts.classes[k] for k in np.unique(verdicts.predicted)}
    if strange := sorted(map(str, called - learned - set(data.known_labels))):
        raise StudyError(
            f"{predictions} predicts {', '.join(strange)}, which neither train.csv nor test.csv "
            "has. Spell the classes as they do."
        )
    groups = test.groups[test.rows]
    of_heads = verdicts.scores_among(data.head, groups)
    tested = _tested(
        verdicts,
        verdicts.scores(groups=groups),
        of_heads,
        test,
        learned,
        _doubts(job, job.cell, test),
    )
    name = job.method and job.method.name
    tested = replace(tested, notes=tested.notes + [f"{name}: {note}" for note in given.doubts])
    offered = list(data.features)
    return Trained(train.seed, len(train.rows), offered, [], None, {}, {job.cell.name: tested})


def _tested(
    verdicts: Verdicts,
    scores: Scores,
    heads: Scores | None,
    test: Side,
    learned: Collection[Label],
    unknown: list[str],
) -> Tested:
    effective = None if unknown else effective_rows(test.data)
    verdicts = replace(verdicts, probabilities=None)  # areas are most of a score's cost
    return Tested(
        test_seed=test.seed,
        normal=None if verdicts.normal is None else str(verdicts.normal),
        unseen=[str(name) for name in verdicts.classes if name not in learned],
        all=scores,
        heads=heads,
        effective=None if effective is None else verdicts.scores(effective[test.rows]),
        notes=unknown,
        by_node=node_scores(test.data.take(test.rows), verdicts),
        observing=test.observing,
    )


def _doubts(job: Job, cell: Cell, test: Side) -> list[str]:
    """Why the scores on effective rows are not known, if they are not."""
    if cell.plugins and cell.reading["binary"]:  # in one class, an attack could hide another
        named = replace(cell, reading=cell.reading | {"binary": False})
        test = side(named, TEST, job.seed, job.repeat, {}, None)
    return doubts(test.data, test.rows, plugins=cell.train is None or bool(cell.plugins))


def _harm(job: Job) -> Harmed:
    """For each kind of attack, its mean harm over the first test runs that have it."""
    with scenario_of(job.cell.test, job.cell.plugins, job.test_seed) as scenario:
        most = HARM_RUNS * (len(scenario.attacks) if scenario.attacks_per_run == "one" else 1)
        runs = min(scenario.runs, most)
        if scenario.records:  # how many runs they take is known only by playing them
            runs = sum(bool(list(run.blocks)) for run in islice(stream_runs(scenario), most))
        harms = measure_harm(scenario, range(runs))
    labels = {attack.kind: attack.label for attack in scenario.attacks}

    def mean(kind: str, name: str) -> float | None:
        values = [getattr(harm, name) for harm in harms if harm.attack == kind]
        known = [value for value in values if value is not None]
        return fmean(known) if known else None

    kinds = dict.fromkeys(harm.attack for harm in harms)
    return Harmed([MeanHarm(k, labels.get(k), *(mean(k, name) for name in HARMS)) for k in kinds])
