"""The split schemes, strict and paper: which columns a detector gets, and which rows test it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import OWN_TABLE
from wsnlab.detect.errors import DataError
from wsnlab.detect.limits import checked
from wsnlab.detect.splitting.alignment import relabelled
from wsnlab.detect.splitting.dealing import ATTEMPTS, deal, identical_rows
from wsnlab.detect.splitting.groups import Groups, copies, groupings, one_of_each, row_groups
from wsnlab.detect.splitting.learned import Learned, site_nodes
from wsnlab.detect.splitting.papers import Setup

TEST_SHARE = 0.2

Folds = tuple[tuple[np.ndarray, np.ndarray], ...]  # the positions to train on, and to test on


class NoSplitError(DataError):
    """The data has too few independent parts to hold some out."""


@dataclass(frozen=True)
class Plan:
    """For each fold, train on the rows of `data` in `train` and score those of `test` in `held`."""

    scheme: str  # "strict" or "paper", which users know as the protocol
    description: str
    data: Dataset
    groups: np.ndarray  # rows of `data` that stay together, inside a search too
    test: Dataset  # `data` itself, unless a test file was given
    test_groups: np.ndarray
    folds: Folds


def strict(
    data: Dataset,
    test: Dataset | None = None,
    folds: int = 1,
    seed: int = 0,
    share: float = TEST_SHARE,
) -> Plan:
    """Test on the given file, or else on groups of rows that training has no part of."""
    if test is None:
        ways = groupings(data)
        parts, groups = _parts(data, ways, folds, share, seed), ways[-1].numbers
        data = replace(data, notes=(*data.notes, *_doubts(data, ways, parts)))
        return Plan("strict", _described(data, ways, parts), data, groups, data, groups, parts)
    if folds > 1:
        raise DataError("`folds=` and `test=` each choose the test rows. Give only one of them.")
    test = checked_test(data, test)
    rows, description = np.arange(len(data)), "The test file given"
    if len(held_out := _shared_nodes_to_test(data, test, seed)):
        rows = np.flatnonzero(~np.isin(site_nodes(data), held_out))
        description += f", on {len(held_out):,} nodes that were left out of training"
    unseen = Learned.of(data, rows).unseen(test)
    if not len(unseen.rows):
        raise DataError(f"{test.name}: {unseen.note}")
    if unseen.note:
        test = replace(test, notes=(*test.notes, unseen.note))
    if len(unseen.rows) < len(test):
        description += f": {len(unseen.rows):,} of its {len(test):,} rows"
    parts = ((rows, unseen.rows),)
    return Plan("strict", description, data, row_groups(data), test, row_groups(test), parts)


def checked_test(data: Dataset, test: Dataset) -> Dataset:
    """`test`, if it has the features, with training's spelling of its classes."""
    if set(test.checksums.values()) & set(data.checksums.values()):
        raise DataError("The test file is among the training files. Leave it out of them.")
    if missing := [name for name in data.features if name not in test.table]:
        raise DataError(
            f"{test.name} lacks features that the training data has: {', '.join(missing)}. "
            "Add them, or leave them out with `drop=`."
        )
    return relabelled(test, pd.unique(data.known_labels).tolist(), data.normal)


def _shared_nodes_to_test(data: Dataset, test: Dataset, seed: int) -> np.ndarray:
    """If both sides have the same attackers in the same places, a fifth of their nodes."""
    ours, theirs = site_nodes(data), site_nodes(test)
    shared = np.isin(theirs, ours) & (theirs >= 0)
    attacking = theirs[shared & (test.known_labels != test.normal)]
    if not np.isin(attacking, ours[data.known_labels != data.normal]).any():
        return theirs[:0]
    side = deal(test.known_labels[shared], theirs[shared], [1 - TEST_SHARE, TEST_SHARE], seed)
    return np.unique(theirs[shared][side == 1])


def paper(data: Dataset, setup: Setup, folds: int = 1, seed: int = 0) -> Plan:
    """A paper's own columns, cleaning and random split, to compare with its table."""
    barred = {*data.features, *data.dropped}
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
            raise DataError("The paper thins out the normal class. Name it with `normal=`.")
        drawn = np.random.default_rng(seed).random(len(data)) < setup.normal_share
        data = data.take(np.flatnonzero(drawn | (data.labels != data.normal)))
        steps.append(f"keeping {setup.normal_share:.0%} of the normal rows")
    groups = np.arange(len(data))
    parts = _parts(data, [Groups("rows", groups)], folds, setup.test_share, seed)
    return Plan("paper", ", ".join(steps), data, groups, data, groups, parts)


def thinned(plan: Plan, rows: int | None, seed: int) -> Plan:
    """The same plan, in which each fold trains on a random sample of at most `rows` rows."""
    if rows is None or checked("rows", rows) >= max(len(train) for train, _ in plan.folds):
        return plan
    folds = tuple((some_of(train, plan.data, rows, seed), held) for train, held in plan.folds)
    description = f"{plan.description}; trained on {rows:,} rows, drawn at random"
    return replace(plan, folds=folds, description=description)


def some_of(positions: np.ndarray, data: Dataset, count: int | None, seed: int) -> np.ndarray:
    """At most `count` of `positions`, in order. Every class among them keeps a row."""
    if count is None:
        return positions
    shuffled = np.random.default_rng(seed).permutation(positions)
    repeats = pd.Series(data.known_labels[shuffled]).duplicated().to_numpy()
    return np.sort(shuffled[np.argsort(repeats, kind="stable")[:count]])


def _parts(data: Dataset, ways: list[Groups], folds: int, share: float, seed: int) -> Folds:
    """A row is tested if every way of grouping holds it out, and trained on if none does."""
    checked("folds", folds)
    shares = [1.0] * folds if folds > 1 else [1 - share, share]
    labels = pd.factorize(data.known_labels)[0]
    # A row that is repeated thousands of times must not decide the score, so it counts once.
    counted = one_of_each(ways[0].numbers, seed) if ways[0].are_copies else np.arange(len(data))
    held_out = range(folds) if folds > 1 else [1]

    def attempt(seed: int) -> Folds:
        sides = np.array([_sides(data, way, labels, counted, shares, seed) for way in ways])
        return tuple(
            (
                np.flatnonzero((sides != k).all(axis=0)),
                counted[(sides[:, counted] == k).all(axis=0)],
            )
            for k in held_out
        )

    def classes_tested(parts: Folds) -> int:
        return len(
            set().union(*(np.intersect1d(labels[rows], labels[held]) for rows, held in parts))
        )

    # Runs and nodes are dealt apart, so a class may miss the rows in which the two meet.
    best = max(map(attempt, range(seed, seed + (ATTEMPTS if ways[1:] else 1))), key=classes_tested)
    if classes_tested(best) < min(2, labels.max() + 1):
        units = " and ".join(way.unit for way in ways)
        raise NoSplitError(
            f"{data.name} cannot be split: its attacks are in too few {units} to be both learned "
            f"and tested. Give data with more attackers or more {ways[0].unit}, or give `test=`."
        )
    return best


def _sides(
    data: Dataset,
    way: Groups,
    labels: np.ndarray,
    counted: np.ndarray,
    shares: list[float],
    seed: int,
) -> np.ndarray:
    side = np.zeros(way.numbers.max(initial=0) + 1, int)
    if len(data):
        side[way.numbers[counted]] = deal(labels[counted], way.numbers[counted], shares, seed)
    if len(np.unique(side)) < len(shares):
        raise NoSplitError(
            f"{data.name} is too small for {len(shares)} parts by {way.unit}: it has "
            f"{len(np.unique(way.numbers))} such groups. "
            "Give more data, fewer `folds=`, or `test=`."
        )
    return side[way.numbers]


def _doubts(data: Dataset, ways: list[Groups], parts: Folds) -> list[str]:
    """What a split of a user's table could not prevent."""
    if data.format != OWN_TABLE.name:
        return []
    if ways[0].unit.endswith("rows"):
        shared = "Too few nodes have each class to hold nodes out, so training knows those tested."
        return [shared] * (data.node is not None and bool(np.ptp(data.node)))
    held = np.concatenate([held for _, held in parts])
    most = np.bincount(copies(data).numbers[held]).max()
    repeated = f"{most:,} of the {len(held):,} test rows are copies of one row, and each counts."
    return [repeated] * bool(most > max(len(held) / 5, 10))


def _described(data: Dataset, ways: list[Groups], parts: Folds) -> str:
    held = np.concatenate([held for _, held in parts])
    if len(parts) > 1:
        text = f"{len(parts)} folds, pooled, by " + " and by ".join(
            f"{len(pd.unique(way.numbers)):,} {way.unit}" for way in ways
        )
    else:
        text = "Held out: " + ", and ".join(
            f"{len(pd.unique(way.numbers[held])):,} of {len(pd.unique(way.numbers)):,} {way.unit}"
            for way in ways
        )
    text += ", each tested once" * ways[0].are_copies
    tested, classes = (len(pd.unique(of)) for of in (data.known_labels[held], data.known_labels))
    text += f", with {tested} of the {classes} classes" * (tested < classes)
    return f"{text} ({100 * len(held) / len(data):.3g}% of all rows)"
