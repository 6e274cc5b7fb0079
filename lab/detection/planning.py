"""Read a command's data, and plan its splits."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import Paths, listed
from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation.folds import fitted_to
from wsnlab.detect.model.methods import Method
from wsnlab.detect.splitting import plans
from wsnlab.detect.splitting.papers import Setup, setup_for
from wsnlab.detect.splitting.plans import Plan


def read_plans(
    paths: Paths,
    test_paths: Paths | None,
    method: Method,
    scheme: str,
    folds: int,
    seed: int,
    reading: Mapping[str, Any],
    test_share: float | None = None,
    rows: int | None = None,
) -> tuple[Plan, Plan | None]:
    """Plan the strict scheme, and the paper's if that is asked for. Each trains on `rows` rows."""
    as_published = choose("protocol", scheme, {"strict": False, "paper": True})
    paths, test_paths = listed(paths), listed(test_paths)
    if test_share is not None:
        _check_share(test_share, folds > 1 or (bool(test_paths) and not as_published))
    binary = reading.get("binary")
    reading = {**reading, "binary": bool(binary)}
    data = read(paths, **reading)
    if not method.normal_only and len(classes := pd.unique(data.known_labels)) < 2:
        raise DataError(
            f"{data.name}: column {data.label!r} is {classes[0]!r} in every row, and a detector "
            "needs two classes. Add rows of another, or name another column with --label."
        )
    setup = setup_for(method.paper, data.format)
    if as_published and setup.binary and binary is None:
        reading = {**reading, "binary": True}
        data = read(paths, **reading)
    test = read_test(test_paths, data) if test_paths else None
    strict = plans.strict(data, test, folds, seed, test_share or plans.TEST_SHARE)
    strict = plans.thinned(strict, rows, seed)
    if not as_published:
        return strict, None
    if test_paths and setup.merges_files:
        paths = [*paths, *test_paths]
        data = read(paths, **reading)
    data = _regrouped(data, setup, paths, reading)
    setup = replace(setup, test_share=test_share or setup.test_share)
    paper = plans.paper(data, setup, folds, seed)
    if test_paths:
        used = "merged in first" if setup.merges_files else "not used"
        paper = replace(paper, description=f"{paper.description}; the test file is {used}")
    return strict, fitted_to(plans.thinned(paper, rows, seed), method, whole=data)


def read_test(paths: Paths, data: Dataset) -> Dataset:
    """Test files, read as `data` was."""
    if data.dropped:
        with suppress(DataError):  # they need not have the columns that were dropped
            return read(paths, drop=data.dropped, **data.labelling)
    return read(paths, **data.labelling)


def _check_share(share: float, chosen_otherwise: bool) -> None:
    if not 0.01 <= share <= 0.99:
        raise DataError(f"`test_share=` must be from 0.01 to 0.99, such as 0.3: not {share}.")
    if chosen_otherwise:
        raise DataError("`test_share=`, `folds=` and `test=` each choose the test rows. Give one.")


def _regrouped(data: Dataset, setup: Setup, paths: Paths, reading: Mapping[str, Any]) -> Dataset:
    """With each attack in the class in which the paper counts it."""
    if not setup.classes or reading["binary"] or not reading.get("merge", True):
        return data
    attacks = read(paths, **{**reading, "merge": False}).known_labels
    labels, notes = data.known_labels.copy(), []
    for attack, name in setup.classes.items():
        if len(rows := np.flatnonzero(attacks == attack)):
            labels[rows] = name
            notes.append(f"As in the paper, {attack} counts as {name}.")
    return replace(data, labels=labels, notes=(*data.notes, *notes))
