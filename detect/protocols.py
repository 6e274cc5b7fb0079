"""The two protocols: which columns a detector gets, and which rows test it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wsnlab.detect.alignment import dropped, relabelled
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.errors import DataError
from wsnlab.detect.limits import checked
from wsnlab.detect.overlap import overlap, with_twins
from wsnlab.detect.papers import Setup
from wsnlab.detect.splits import deal, identical_rows, related_runs

TEST_SHARE = 0.2


@dataclass(frozen=True)
class Plan:
    """For each fold, train on the rows of `data` in `train` and score those of `test` in `held`."""

    protocol: str
    description: str
    data: Dataset
    groups: np.ndarray  # rows of `data` that stay together, inside a search too
    test: Dataset  # `data` itself, unless a test file was given
    test_groups: np.ndarray
    folds: tuple[tuple[np.ndarray, np.ndarray], ...]  # (train, held) positions


def strict(data: Dataset, test: Dataset | None = None, folds: int = 1, seed: int = 0) -> Plan:
    """Test on the given file, else on whole runs, else on rows that training has no copy of."""
    groups, unit = row_groups(data, data.features)
    if test is None:
        parts = _parts(data, groups, unit, folds, TEST_SHARE, seed)
        how = f"{folds} folds, pooled" if folds > 1 else "A held-out fifth"
        return Plan("strict", f"{how}, by {unit}", data, groups, data, groups, parts)
    if folds > 1:
        raise DataError("--folds and --test each choose the test rows. Give only one of them.")
    test = checked_test(data, test)
    every = (np.arange(len(data)), np.arange(len(test)))
    test_groups = row_groups(test, data.features)[0]
    return Plan("strict", "The test file given", data, groups, test, test_groups, (every,))


def checked_test(data: Dataset, test: Dataset) -> Dataset:
    """`test` with training's spelling of its classes, and notes on what the two share."""
    if set(test.checksums.values()) & set(data.checksums.values()):
        raise DataError("The test file is among the training files. Leave it out of them.")
    if missing := [name for name in data.features if name not in test.table]:
        raise DataError(
            f"{test.name} lacks features that the training data has: {', '.join(missing)}. "
            "Add them, or leave them out with --drop."
        )
    test = relabelled(test, pd.unique(data.known_labels).tolist(), data.normal)
    return replace(test, notes=(*test.notes, *overlap(test, data)))


def paper(data: Dataset, setup: Setup, folds: int = 1, seed: int = 0) -> Plan:
    """A paper's own columns, cleaning and random split, to compare with its table."""
    barred = {*data.features, *dropped(data)}
    kept = [name for name in setup.columns if name in data.table and name not in barred]
    features = tuple(name for name in data.table if name in {*data.features, *kept})
    excluded = {name: why for name, why in data.excluded.items() if name not in kept}
    data = replace(data, features=features, excluded=excluded)
    share = round(100 * setup.test_share)
    steps = [f"{folds} random folds, pooled" if folds > 1 else f"Random {100 - share}:{share}"]
    if kept:
        steps.append(f"with {', '.join(kept)} as features")
    if setup.drops_copies:
        rows = identical_rows(data.table.assign(**{"": pd.factorize(data.labels)[0]}))
        single = np.bincount(rows)[rows] == 1
        data = data.take(np.flatnonzero(single))
        steps.append(f"after dropping all {np.count_nonzero(~single):,} rows that have a copy")
    if setup.normal_share < 1:
        if data.normal is None:
            raise DataError("The paper thins out the normal class. Name it with --normal.")
        drawn = np.random.default_rng(seed).random(len(data)) < setup.normal_share
        data = data.take(np.flatnonzero(drawn | (data.labels != data.normal)))
        steps.append(f"keeping {setup.normal_share:.0%} of the normal rows")
    groups = np.arange(len(data))
    parts = _parts(data, groups, "rows", folds, setup.test_share, seed)
    return Plan("paper", ", ".join(steps), data, groups, data, groups, parts)


def row_groups(data: Dataset, features: tuple[str, ...]) -> tuple[np.ndarray, str]:
    """A number for each row, shared by those that must stay together, and what a group is."""
    content = identical_rows(data.table[list(features)])
    if data.run is None or not np.ptp(data.run):
        return content, "rows, stratified, with identical rows on one side"
    run, unit = with_twins(data, data.run), "whole runs"
    if not np.ptp(run):
        run, unit = data.run, "whole runs, which all elected the same heads as if from one seed"
    runs = related_runs(run, content)
    if np.ptp(runs):
        return runs, f"{unit}, with near-copies on one side"
    # With a few coarse features every run looks like a copy of every other, though none is.
    runs = related_runs(run, identical_rows(data.table.drop(columns="run", errors="ignore")))
    if np.ptp(runs):
        return runs, f"{unit}, with copies on one side"
    return content, "rows, since the runs repeat each other, with identical rows on one side"


def _parts(
    data: Dataset, groups: np.ndarray, unit: str, folds: int, share: float, seed: int
) -> tuple[tuple[np.ndarray, np.ndarray], ...]:
    checked("--folds", folds)
    shares = [1.0] * folds if folds > 1 else [1 - share, share]
    part = deal(data.known_labels, groups, shares, seed) if len(data) else groups
    if len(np.unique(part)) < len(shares):
        raise DataError(
            f"{data.name} is too small for {len(shares)} parts by {unit}: it has "
            f"{len(np.unique(groups))} such groups. Give more data, fewer --folds, or --test."
        )
    held_out = range(folds) if folds > 1 else [1]
    return tuple((np.flatnonzero(part != k), np.flatnonzero(part == k)) for k in held_out)
