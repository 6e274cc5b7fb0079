"""A study, worked out: its cells, its methods and its jobs."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from wsnlab.detect.notes import note, taking_notes
from wsnlab.output import versions
from wsnlab.sim.scenario.section import suggest
from wsnlab.study import splits
from wsnlab.study.cells import (
    Cell,
    Loaded,
    digest,
    fingerprint,
    make_cells,
    scenario_of,
    seeds,
    shared_seed,
    shown,
)
from wsnlab.study.contenders import Contender, contender, entry_for
from wsnlab.study.defences import Packed, packed
from wsnlab.study.file import (
    NETWORK_SCORES,
    USUAL_NETWORK_SCORES,
    Keys,
    StudyError,
    StudyFile,
    dotted,
    find_study,
    read_study,
)

MOST_JOBS = 100_000


@dataclass(frozen=True)
class Job:
    """Train `method` in `cell` and test it in each of `tests`. Or try a `defence` there.

    With neither, measure harm. If it `lives`, it plays the cell's network to its end instead.
    """

    cell: Cell
    repeat: int
    method: Contender | None
    tests: tuple[Cell, ...]
    seed: int  # the study's
    effort: str
    features: tuple[str, ...] | None  # None is all that the cell has
    libraries: dict[str, str]
    predictions: Path | None = None  # scored in place of training
    stored: tuple[Path, splits.Split] | None = None  # rows that another release exported
    defence: Packed | None = None
    paired: bool = False  # every cell has the same seeds
    lives: bool = False
    beside_defences: bool = False

    @property
    def test_seed(self) -> int:
        if self.paired:
            return shared_seed(self.seed, self.repeat)
        return seeds(self.seed, self.cell, self.repeat)[1]

    @property
    def key(self) -> str:
        """Names its file."""
        what = [self.defence.name] if self.defence else self.method and self.method.name
        return digest([self.cell.name, self.repeat, what, *["lives"] * self.lives])[:16]

    def __str__(self) -> str:
        what = self.method or self.defence
        name = what.name if what else "harm"
        if self.lives:
            name = "the network" + f" under {name}" * bool(what)
        return f"{name} in {self.cell.name}, repeat {self.repeat}"


@dataclass(frozen=True)
class Design:
    name: str
    study: StudyFile
    cells: list[Cell]
    trained: list[Cell]  # the cells that methods are trained in
    methods: list[Contender]
    jobs: list[Job]
    datasets: dict[str, Loaded]
    features: tuple[str, ...] | None
    defences: list[Packed]
    notes: list[str]

    @property
    def identity(self) -> Keys:
        """All that the results depend on. A comment or a folder's name is no part of it."""
        changes_no_result = {"description", "scenario", "cases", "set", "sweep", "methods", "quick"}
        changes_no_result.add("labels")
        return {
            "settings": self.study.model_dump(mode="json", exclude=changes_no_result),
            "cells": [asdict(cell) for cell in self.cells],
            "methods": [asdict(replace(method, predictions=None)) for method in self.methods],
            "defences": [defence.identity for defence in self.defences],
            "versions": libraries() | {k: v for m in self.methods for k, v in m.imports.items()},
        }


def design(
    source: str | Path,
    given: Keys,
    overrides: Iterable[str] = (),
    public: Path | None = None,
    added: Iterable[str | Path] = (),
) -> Design:
    """Read and check a study.

    `given` replaces keys of the file, `public` holds datasets, and `added` joins its methods.
    """
    try:
        with taking_notes() as notes:
            return replace(_design(source, given, overrides, public, added), notes=notes)
    except StudyError as error:
        raise StudyError(f"Study {source}: {error}") from None


def _design(
    source: str | Path,
    given: Keys,
    overrides: Iterable[str],
    public: Path | None,
    added: Iterable[str | Path],
) -> Design:
    path = find_study(source)
    study = read_study(path, given)
    methods = [contender(entry, path.parent, study.binary) for entry in study.methods]
    if study.quick:
        note(_quick_note(study, methods))
    methods += [contender(entry_for(str(name)), Path(), study.binary) for name in added]
    cells, datasets = make_cells(study, path.parent, list(overrides), public)
    defences = [packed(name, path.parent, cells) for name in study.defences]
    if defences and len(datasets) == len(cells):
        raise StudyError("`defences` need a scenario, and it has none. Remove them.")
    for kind, named in (("methods", methods), ("cells", cells), ("defences", defences)):
        for name, times in Counter(each.name for each in named).items():
            if times > 1:
                raise StudyError(f"two {kind} are called {name}. Remove or rename one.")
    if not methods:
        study = _of_networks(study, cells, defences)
    elif odd := [score for score in study.scores if score in NETWORK_SCORES]:
        raise StudyError(f"scores: {odd[0]} is a result of a network. Remove it, or the methods.")
    elif study.baseline not in (None, *(names := [method.name for method in methods])):
        raise StudyError(f"baseline is none of the methods. {suggest(study.baseline, names)}")
    trained = _trained(study, cells)
    crossed = datasets and study.transfers
    features = _shared_features(study, cells, datasets) if crossed else None
    for among in [datasets] if crossed else [{k: v} for k, v in datasets.items()]:
        note(*_overlaps(trained, among))
    jobs = _jobs(study, cells, trained, methods, features, defences)
    if any(job.stored for job in jobs):
        note("Another release exported these splits, so the rows are those in their files.")
    return Design(
        slug(path.stem), study, cells, trained, methods, jobs, datasets, features, defences, []
    )


def _of_networks(study: StudyFile, cells: list[Cell], defences: list[Packed]) -> StudyFile:
    """Check a study that has no methods, and give it the usual scores if it names none."""
    from wsnlab.study.networks import comparisons

    if data := next((cell for cell in cells if not cell.test), None):
        raise StudyError(
            f"case {data.name} is a dataset, which needs `methods`. Give at least one."
        )
    sensed = [bool(cell.test and cell.test.get("sensing")) for cell in cells]
    if "scores" not in study.model_fields_set:
        study = study.model_copy(update={"scores": USUAL_NETWORK_SCORES + ("error",) * all(sensed)})
    odd = [f"scores: {score}" for score in study.scores if score not in NETWORK_SCORES]
    if odd := odd + [key for key in ("transfer", "train_on") if getattr(study, key)]:
        raise StudyError(f"{odd[0]} needs `methods`. Give at least one, or remove that.")
    if "error" in study.scores and not any(sensed):
        raise StudyError('scores: error needs readings that have values. Set sensing = "model".')
    compared = comparisons(cells, [defence.name for defence in defences])
    names = dict.fromkeys(name for each in compared for name in each.networks.values())
    if study.baseline not in (None, *names):
        raise StudyError(f"baseline is none of the networks. {suggest(study.baseline, names)}")
    return study


@cache
def libraries() -> dict[str, str]:
    return {name: version for name, version in versions().items() if name != "python"}


def slug(name: str) -> str:
    """A name that any file system takes."""
    return re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")[:80] or "study"


def _quick_note(study: StudyFile, methods: list[Contender]) -> str:
    changes = {key: value for key, value in dotted(study.quick).items() if key != "methods"}
    parts = [f"{key.removeprefix('set.')} = {shown(value)}" for key, value in changes.items()]
    if "methods" in study.quick:
        parts.insert(0, f"methods = {', '.join(method.name for method in methods)}")
    return f"At quick effort this study has {'; '.join(parts)}."


def _jobs(
    study: StudyFile,
    cells: list[Cell],
    trained: list[Cell],
    methods: list[Contender],
    features: tuple[str, ...] | None,
    defences: list[Packed],
) -> list[Job]:
    attacked = [cell for cell in cells if study.harm and cell.test and cell.test["attacks"]]
    pairs: list[tuple[Cell, Contender | None]] = [*product(trained, methods)]
    pairs += [(cell, None) for cell in attacked]
    defended = [*product((cell for cell in cells if cell.test), defences)]
    lived = [] if methods else [*product(cells, [None, *defences])]
    if (count := (len(pairs) + len(defended) + len(lived)) * study.repeats) > MOST_JOBS:
        fix = "Lower `repeats`, or sweep less."
        raise StudyError(f"it has {count:,} jobs, and the limit is {MOST_JOBS:,}. {fix}")
    everywhere, common = tuple(cells), (study.seed, study.effort, features, libraries())
    jobs = [
        Job(cell, repeat, method, everywhere if method and study.transfers else (cell,), *common)
        for cell, method in pairs
        for repeat in range(study.repeats)
    ]
    jobs += [
        Job(cell, repeat, None, (cell,), *common, defence=defence)
        for cell, defence in defended
        for repeat in range(study.repeats)
    ]
    if not methods:
        shared: Keys = {"lives": True, "beside_defences": bool(defences)}
        jobs += [
            Job(cell, repeat, None, (cell,), *common, defence=defence, **shared)
            for cell, defence in lived
            for repeat in range(study.repeats)
        ]
        return [replace(job, paired=True) for job in jobs]
    exports = {m.name: splits.Export.at(Path(m.predictions)) for m in methods if m.predictions}
    if exports and study.transfers:
        raise StudyError("predictions are for their own cell alone. Remove them, or the transfer.")
    if len(exports) > 1 and len({export.is_earlier for export in exports.values()}) > 1:
        raise StudyError("its predictions are for the splits of two releases. Export them again.")
    for name, export in exports.items():
        by_key = {
            (s.cell, s.repeat, s.train_seed) if export.is_earlier else s.fingerprint: s
            for s in export.splits
        }
        jobs = [_with_export(job, name, export, by_key) if job.method else job for job in jobs]
    return jobs


def _with_export(
    job: Job, name: str, export: splits.Export, by_key: Mapping[Any, splits.Split]
) -> Job:
    """Another release's rows cannot be made again, so every method gets them from its files."""
    own = job.method is not None and job.method.name == name
    if export.is_earlier:
        split = by_key.get((job.cell.name, job.repeat, seeds(job.seed, job.cell, job.repeat)[0]))
    elif own:
        split = by_key.get(fingerprint(job.seed, job.cell, job.repeat))
    else:
        return job
    if split is None:
        raise StudyError(
            f"{job}: no such split was exported. Give the --effort, --repeats, --seed and --set "
            "that --export had, or export again."
        )
    path = export.predictions(split)
    if own and not path.is_file():
        raise StudyError(f"{job}: there is no {path}. Write the predictions for test.csv there.")
    stored = (path.parent, split) if export.is_earlier else None
    return replace(job, predictions=path if own else job.predictions, stored=stored)


def _trained(study: StudyFile, cells: list[Cell]) -> list[Cell]:
    known = dict.fromkeys(name for cell in cells for name in (cell.name, cell.case) if name)
    for name in study.train_on:
        if name not in known:
            raise StudyError(f"train_on: '{name}' is no cell and no case. {suggest(name, known)}")
    return [
        cell for cell in cells if not study.train_on or {cell.name, cell.case} & {*study.train_on}
    ]


def _shared_features(
    study: StudyFile, cells: list[Cell], datasets: dict[str, Loaded]
) -> tuple[str, ...]:
    offers = [data.features for data, _ in datasets.values()]
    for cell in (cell for cell in cells if cell.train):
        with scenario_of(cell.train, cell.plugins) as scenario:
            usable = (c for c in scenario.columns if c.observable or not study.observable)
        names = (c.name for c in usable if c.role == "feature")
        offers.append(tuple(name for name in names if name not in scenario.collection.uncollected))
    shared = tuple(name for name in offers[0] if all(name in offer for offer in offers))
    if not shared:
        raise StudyError("its cases have no feature in common. Remove a case, or the transfer.")
    if any(len(offer) > len(shared) for offer in offers):
        note(f"Methods get the {len(shared)} features that all cells have.")
    return shared


def _overlaps(trained: list[Cell], datasets: dict[str, Loaded]) -> list[str]:
    """A dataset's test file, or in a transfer another dataset, may repeat its rows."""
    import numpy as np

    from wsnlab.detect.splitting.learned import Learned

    notes = []
    for cell in (cell for cell in trained if cell.name in datasets):
        data = datasets[cell.name][0]
        learned = Learned.of(data, np.arange(len(data)))
        for name, (other, test) in datasets.items():
            if test is not None or name != cell.name:
                unseen = learned.unseen(other if test is None else test)
                where = name if name == cell.name else f"{name}, trained on {cell.name}"
                if not len(unseen.rows):
                    raise StudyError(f"case {where}: {unseen.note}")
                notes += [f"{where}: {unseen.note}"] if unseen.note else []
    return notes
