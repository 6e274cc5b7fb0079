"""A study's cells: each is one scenario, or one dataset."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.notes import note, taking_notes
from wsnlab.detection.imports import forget_edited, imports_of
from wsnlab.sim import Scenario, ScenarioError, load_scenario, shipped_scenarios
from wsnlab.sim.scenario.keys import FILES, parsed
from wsnlab.sim.scenario.section import suggest
from wsnlab.study.file import Case, Keys, StudyError, StudyFile, dotted

if TYPE_CHECKING:
    from wsnlab.detect.data.dataset import Dataset

MOST_CELLS = 2000
MOST_ROWS = 20_000_000  # on one side of a cell, which a job holds in memory

Loaded = tuple["Dataset", "Dataset | None"]
"""A dataset, and its publisher's test file if it has one."""


@dataclass(frozen=True)
class Cell:
    """It names no file, so a worker on another machine can make its data."""

    name: str
    case: str
    values: Keys = field(default_factory=dict)  # of the swept keys
    train: Keys | None = None  # the scenario, without its seed; None for a dataset
    test: Keys | None = None
    plugins: tuple[str, ...] = ()  # the text of each
    checksums: tuple[str, ...] = ()  # of a dataset's files
    reading: Keys = field(default_factory=dict)  # what `read` is told
    imports: dict[str, str] = field(default_factory=dict)  # of the plug-ins


def make_cells(
    study: StudyFile, folder: Path, overrides: Sequence[str], public: Path | None
) -> tuple[list[Cell], dict[str, Loaded]]:
    """The cells in the file's order, and the datasets among them by name."""
    cases = study.cases or (Case.model_construct(name=""),)
    count = sum(math.prod(map(len, (study.sweep | case.sweep).values())) for case in cases)
    if count > MOST_CELLS:
        raise StudyError(f"it has {count:,} cells, and the limit is {MOST_CELLS:,}. Sweep less.")
    forget_edited()
    cells, datasets = list[Cell](), {}
    for case in cases:
        reading: Keys = {"binary": study.binary, "observable": study.observable}
        if case.data is None and case.dataset is None:
            cells += _simulated(study, case, folder, overrides, reading)
        elif case.scenario or case.set or case.sweep or (case.dataset and (case.data or case.test)):
            raise StudyError(f"case {case.name}: give one of a scenario's keys, data and dataset.")
        elif case.dataset not in (None, *FORMATS):
            fix = suggest(case.dataset, FORMATS)
            raise StudyError(f"case {case.name}: dataset is unknown. {fix}")
        elif case.dataset and public is None:
            note(f"The case {case.name} was left out: it needs --data DIR.")
        else:
            reading |= {"label": case.label, "normal": case.normal, "drop": case.drop}
            datasets[case.name] = _read(case, folder, public, reading)
            parts = [part for part in datasets[case.name] if part is not None]
            note(*(f"{case.name}: {text}" for part in parts for text in part.notes))
            sums = tuple(digest for part in parts for digest in part.checksums.values())
            if twin := next((cell for cell in cells if {*cell.checksums} & {*sums}), None):
                raise StudyError(f"cases {twin.name} and {case.name} share a file. Remove one.")
            reading["training_files"] = len(parts[0].checksums)
            cells.append(Cell(case.name, case.name, checksums=sums, reading=reading))
    if not cells:
        raise StudyError("every case is a public dataset. Give their folder with --data.")
    if len(cells) == len(datasets) and (study.sweep or overrides):
        raise StudyError("`sweep` and --set change scenarios, and it has none. Remove them.")
    return cells, datasets


@contextmanager
def scenario_of(keys: Keys | None, plugins: Sequence[str], seed: int = 0) -> Iterator[Scenario]:
    """The scenario of a cell's side. Its plug-ins are in scratch files until the block ends."""
    with TemporaryDirectory(prefix="wsnlab-") as scratch:
        paths = [Path(scratch, f"plugin_{k}.py") for k in range(len(plugins))]
        for path, text in zip(paths, plugins, strict=True):
            path.write_text(text, encoding="utf-8")
        yield load_scenario((keys or {}) | {"seed": seed, "plugins": list(map(str, paths))})


def shared_seed(study_seed: int, repeat: int) -> int:
    """For networks that are compared, so that each run has the same nodes and attackers in all."""
    return int(digest([study_seed, repeat]), 16) % 2**30 * 2 + 1


def seeds(study_seed: int, cell: Cell, repeat: int) -> tuple[int, int]:
    """For training and for testing. One is even and one odd, so no two cells' can coincide."""
    even = int(digest([study_seed, cell.name, repeat]), 16) % 2**30 * 2
    return even, even + 1


def fingerprint(study_seed: int, cell: Cell, repeat: int) -> str:
    """Of all that decides the rows of a split."""
    # Splits that 0.1.0 exported have no `imports` in their fingerprint, and must still be found.
    content = {key: value for key, value in asdict(cell).items() if value or key != "imports"}
    return digest([study_seed, content, repeat])[:16]


def digest(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()


def _written(value: Any) -> str:
    """As in the study's file. A cell's seeds come from its name, so this must not change."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(k)} = {_written(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_written, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def shown(value: Any) -> str:
    """A swept value, as a cell's name has it."""
    if isinstance(value, list) and value and all(isinstance(each, dict) for each in value):
        return "+".join(" ".join(map(shown, table.values())) for table in value)
    return value if isinstance(value, str) else _written(value)


def axis_value(value: Any) -> float | str:
    """A swept value, for a column or an axis: a number stays one."""
    return value if type(value) in (int, float) else shown(value)


def _simulated(
    study: StudyFile, case: Case, folder: Path, overrides: Sequence[str], reading: Keys
) -> Iterator[Cell]:
    if case.test or case.label or case.normal is not None or case.drop:
        raise StudyError(f"case {case.name}: test, label, normal and drop need `data`. Add it.")
    sweep = case.sweep | study.sweep | case.sweep  # the case's keys come first, and its values win
    source = case.scenario or study.scenario
    source = source if source in shipped_scenarios() else str(folder / source)
    layers = [study.set, case.set, dotted(study.quick.get("set", {}))]
    fixed = [pair for layer in layers for pair in _with_paths(layer, folder)]
    try:
        given = [parsed(setting) for setting in overrides]
    except ScenarioError as error:
        raise StudyError(str(error)) from None
    if clash := next((key for key, _ in given if key in sweep), None):
        raise StudyError(f"--set {clash} is swept. Change the values under `sweep`.")
    if "seed" in {*sweep, *dict(fixed), *dict(given)}:
        raise StudyError("each cell gets its seeds from the study's. Use `seed` and `repeats`.")
    for chosen in product(*sweep.values()):
        values = dict(zip(sweep, chosen, strict=True))
        parts = [case.name, *(f"{key}={shown(value)}" for key, value in values.items())]
        name = ", ".join(filter(None, parts)) or Path(source).stem
        changes = _last_of_each([*fixed, *given, *_with_paths(values, folder)])
        try:
            train = load_scenario(source, changes)
            test = load_scenario(train, {"runs": study.test_runs} if study.test_runs else {})
        except ScenarioError as error:
            raise StudyError(f"cell {name}: {error}") from None
        plugins = tuple(Path(path).read_text(encoding="utf-8-sig") for path in train.plugins)
        sides, imports = (_keys(train), _keys(test)), imports_of(plugins)
        yield Cell(name, case.name, values, *sides, plugins, reading=reading, imports=imports)


def _with_paths(keys: Keys, folder: Path) -> Iterator[tuple[str, Any]]:
    """Each key and its value. A file is found from the study's folder."""
    for key, value in keys.items():
        if key == "plugins" and isinstance(value, list):
            value = [str(folder / str(name)) for name in value]
        elif key in ("plugins", *map(".".join, FILES.items())) and isinstance(value, str):
            value = str(folder / value)
        yield key, value


def _last_of_each(pairs: list[tuple[str, Any]]) -> Keys:
    """A repeated key moves to the end, since a later key displaces a rival: `runs` or `records`."""
    keys: Keys = {}
    for name, setting in pairs:
        for key, value in dotted({name: setting}).items():  # a table adds to an earlier one
            keys.pop(key, None)
            keys[key] = value
    return keys


def _keys(scenario: Scenario) -> Keys:
    rows = scenario.records or scenario.runs * scenario.rounds * scenario.network.nodes
    if rows > MOST_ROWS:
        fix = "Lower runs, rounds or network.nodes."
        raise StudyError(f"a cell has {rows:,} rows, and the limit is {MOST_ROWS:,}. {fix}")
    apart = ("name", "description", "seed", "plugins")
    return {key: value for key, value in scenario.as_keys().items() if key not in apart}


def _read(case: Case, folder: Path, public: Path | None, reading: Keys) -> Loaded:
    from wsnlab.detect.data.discovery import discover
    from wsnlab.detect.data.reader import read
    from wsnlab.detect.splitting.plans import checked_test
    from wsnlab.detection.planning import read_test

    def paths(given: str | list[str] | None) -> Sequence[Path]:
        return [folder / name for name in ([given] if isinstance(given, str) else given or [])]

    data, test = paths(case.data), paths(case.test)
    if case.dataset and public:
        with taking_notes():  # the folder's other files are no concern of this case
            copy = discover(public).get(case.dataset)
        if copy is None:
            raise StudyError(f"{public} holds no copy of {case.dataset}. Change --data.")
        data, test = copy.paths, copy.test
    dataset = read(data, **reading)
    return dataset, checked_test(dataset, read_test(list(test), dataset)) if test else None
