"""A study, worked out: its cells, its methods and its jobs."""

import hashlib
import json
import re
import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.methods import Method, recipe
from wsnlab.output import versions
from wsnlab.sim import COLUMNS
from wsnlab.sim.settings import suggest
from wsnlab.study.cells import Cell, Loaded, as_toml, make_cells
from wsnlab.study.file import Entry, Keys, StudyError, StudyFile, find_study, read_study

MOST_JOBS = 100_000


@dataclass(frozen=True)
class Contender:
    """A method as text, which any worker can build."""

    name: str
    method: str | None
    source: str | None  # of the user's own file
    changes: Keys

    def build(self) -> Method:
        if self.source is None:
            return recipe(self.method, **self.changes)
        module = ModuleType(f"wsnlab_detector_{digest(self.source)[:12]}")
        sys.modules[module.__name__] = module  # dataclasses and pickle look their module up
        exec(compile(self.source, f"<{self.name}>", "exec"), vars(module))
        if not hasattr(module, "detector"):
            raise DataError("its file must set `detector`, such as detector = MyClassifier().")
        return recipe(module.detector, **self.changes)


@dataclass(frozen=True)
class Job:
    """Train `method` in `cell` and test it in each of `tests`. With no method, measure harm."""

    key: str  # names its file
    cell: Cell
    repeat: int
    method: Contender | None
    tests: tuple[Cell, ...]
    seed: int  # the study's
    effort: str
    features: tuple[str, ...] | None  # None is all that the cell has
    libraries: dict[str, str]

    def __str__(self) -> str:
        what = self.method.name if self.method else "harm"
        return f"{what} in {self.cell.name}, repeat {self.repeat}"


@dataclass(frozen=True)
class Design:
    name: str
    study: StudyFile
    cells: list[Cell]
    trained: list[Cell]  # the cells that methods are trained in
    methods: list[Contender]
    datasets: dict[str, Loaded]
    features: tuple[str, ...] | None
    notes: list[str]

    @property
    def transfers(self) -> bool:
        return self.study.transfer or bool(self.study.train_on)

    @cached_property
    def identity(self) -> Keys:
        """All that the results depend on. A comment or a folder's name is no part of it."""
        changes_no_result = {"description", "scenario", "cases", "set", "sweep", "methods", "quick"}
        return {
            "settings": self.study.model_dump(mode="json", exclude=changes_no_result),
            "cells": [asdict(cell) for cell in self.cells],
            "methods": [asdict(method) for method in self.methods],
            "versions": libraries(),
        }

    @cached_property
    def jobs(self) -> list[Job]:
        study, repeats = self.study, range(self.study.repeats)
        everywhere, common = (
            tuple(self.cells),
            (study.seed, study.effort, self.features, libraries()),
        )
        pairs: list[tuple[Cell, Contender | None]] = [
            (cell, method) for cell in self.trained for method in self.methods
        ]
        pairs += [(c, None) for c in self.cells if study.harm and c.test and c.test["attacks"]]
        if (count := len(pairs) * study.repeats) > MOST_JOBS:
            raise StudyError(
                f"Study {self.name} has {count:,} jobs, and the limit is {MOST_JOBS:,}. "
                "Lower `repeats`, or sweep less."
            )
        return [
            Job(
                digest([cell.name, repeat, method and method.name])[:16],
                cell,
                repeat,
                method,
                everywhere if method and self.transfers else (cell,),
                *common,
            )
            for cell, method in pairs
            for repeat in repeats
        ]


def design(
    source: str | Path, given: Keys, overrides: Iterable[str] = (), public: Path | None = None
) -> Design:
    """Read and check a study. `given` replaces keys of the file, and `public` holds datasets."""
    try:
        path = find_study(source)
        study, notes = read_study(path, given), list[str]()
        if study.quick:
            changes = "; ".join(f"{key} = {as_toml(value)}" for key, value in study.quick.items())
            notes.append(f"At quick effort this study has {changes}.")
        methods = [_contender(entry, path.parent, study.binary) for entry in study.methods]
        cells, datasets = make_cells(study, path.parent, list(overrides), public, notes)
        for kind, named in (("methods", methods), ("cells", cells)):
            [(name, times)] = Counter(each.name for each in named).most_common(1)
            if times > 1:
                raise StudyError(f"two {kind} are called {name}. Remove or rename one.")
        if study.baseline not in (None, *(names := [method.name for method in methods])):
            raise StudyError(f"baseline is none of the methods. {suggest(study.baseline, names)}")
        trained = _trained(study, cells)
        crossed = datasets and (study.transfer or study.train_on)
        features = _shared_features(study, cells, datasets, notes) if crossed else None
    except StudyError as error:
        raise StudyError(f"Study {source}: {error}") from None
    return Design(slug(path.stem), study, cells, trained, methods, datasets, features, notes)


def seeds(study_seed: int, cell: Cell, repeat: int) -> tuple[int, int]:
    """For training and for testing. One is even and one odd, so no two cells' can coincide."""
    even = int(digest([study_seed, cell.name, repeat]), 16) % 2**30 * 2
    return even, even + 1


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()


@cache
def libraries() -> dict[str, str]:
    return {name: version for name, version in versions().items() if name != "python"}


def slug(name: str) -> str:
    """A name that any file system takes."""
    return re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")[:80] or "study"


def _contender(entry: Entry, folder: Path, binary: bool) -> Contender:
    if (entry.method is None) == (entry.file is None):
        raise StudyError("each of methods needs either `method` or `file`.")
    changes = entry.model_dump(exclude={"name", "method", "file"}, exclude_none=True)
    name = entry.name or (entry.file and Path(entry.file).stem)
    try:
        source = (folder / entry.file).read_text(encoding="utf-8-sig") if entry.file else None
        built = Contender(name or "", entry.method, source, changes).build()
    except Exception as error:  # a user's file can raise anything
        cause = error if isinstance(error, DataError) else f"{error!r}. Mend it."
        raise StudyError(f"methods: {entry.file or entry.method}: {cause}") from None
    if built.normal_only and not binary:  # its two-class scores would be ranked against harder ones
        raise StudyError(f"methods: {built.name} cannot name an attack. Add binary = true.")
    return Contender(name or built.name, entry.method, source, changes)


def _trained(study: StudyFile, cells: list[Cell]) -> list[Cell]:
    known = dict.fromkeys(name for cell in cells for name in (cell.name, cell.case) if name)
    for name in study.train_on:
        if name not in known:
            raise StudyError(f"train_on: '{name}' is no cell and no case. {suggest(name, known)}")
    return [
        cell for cell in cells if not study.train_on or {cell.name, cell.case} & {*study.train_on}
    ]


def _shared_features(
    study: StudyFile, cells: list[Cell], datasets: dict[str, Loaded], notes: list[str]
) -> tuple[str, ...]:
    offers = [data.features for data, _ in datasets.values()]
    if len(cells) > len(datasets):
        usable = (c for c in COLUMNS if c.observable or not study.observable)
        offers.append(tuple(c.name for c in usable if c.role == "feature"))
    shared = tuple(name for name in offers[0] if all(name in offer for offer in offers))
    if not shared:
        raise StudyError("its cases have no feature in common. Remove a case, or the transfer.")
    if any(len(offer) > len(shared) for offer in offers):
        notes.append(f"Methods get the {len(shared)} features that all cells have.")
    return shared
