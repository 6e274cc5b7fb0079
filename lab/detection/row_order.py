"""Whether the lines of a file of predictions are the data's rows, in the data's order."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import FORMATS, OWN_TABLE
from wsnlab.detect.data.recognition import SAVED_INDEX, key
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.scores import confusion
from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.detect.notes import note

TRUTH_NAMES = (
    *("y", "ytrue", "ytest", "true", "truth", "actual", "target", "expected", "groundtruth"),
    *("truelabel", "trueclass", "actuallabel", "actualclass", "labels", "class"),
)
KEEP_ORDER = "Keep the data's order, or add a column `row`, counted from 0."
ROUNDING = 0.02  # of a column's standard deviation


def check_order(
    table: pd.DataFrame, data: Dataset, named: Callable[[pd.Series], np.ndarray]
) -> bool:
    """Refuse a file whose other columns show other rows. Return whether any confirms the rows.

    `named` gives the classes in a column as the data spells them.
    """
    labels = [name for name in table if key(name) in ("label", key(data.label))]
    for name in labels:
        fix = "Check the data, `row` and --binary."
        _compare(name, named(table[name]), data.known_labels, data, fix)
    aliases = FORMATS.get(data.format, OWN_TABLE).aliases
    ours = {key(alias): name for alias, name in aliases.items() if name in data.table}
    ours |= {key(name): name for name in data.table}
    confirmed, unmatched, others = bool(labels), [], []
    for name in table.columns.difference([*labels, "row", "predicted"], sort=False):
        theirs, match = table[name], name if name in data.table else ours.get(key(name))
        if match:
            agrees = _same_rows(name, theirs, data.table[match], data)
            confirmed |= agrees and theirs.nunique() > 1
            unmatched += [name] * (not agrees)
        elif not SAVED_INDEX.fullmatch(name):
            others += [name] * (not name.startswith(("p_", "p ")) and "pred" not in name)
        elif not labels and "row" not in table and not theirs.is_monotonic_increasing:
            _same_rows(name, theirs, data.table.index.to_series(), data)
    if unmatched:
        note(
            f"These columns of the predictions differ from the data's: {', '.join(unmatched)}. "
            "Check that the predictions are for this data, and in its order."
        )
    return bool(labels) or _truth_among(table[others], data, named) or confirmed


def chance_note(verdicts: Verdicts) -> list[str]:
    """A question about the order, if the predictions are no better than shuffled ones."""
    assert verdicts.truth is not None
    rows = len(verdicts.truth)
    shares = confusion(verdicts.truth, verdicts.predicted, len(verdicts.classes)) / rows
    truth, called = shares.sum(axis=1), shares.sum(axis=0)
    if min(np.count_nonzero(truth), np.count_nonzero(called)) < 2:  # then no order matters
        return []
    kappa = (np.trace(shares) - truth @ called) / (1 - truth @ called)  # Cohen's: 0 at chance
    if kappa > np.clip(3 / np.sqrt(rows), 0.1, 0.5):  # about three standard errors
        return []
    return [
        "These predictions are about as good as chance, and no column shows that they are in the "
        "data's order. Were they shuffled? Add a column `label` with each row's true class."
    ]


def _compare(name: str, theirs: np.ndarray, ours: np.ndarray, data: Dataset, fix: str) -> None:
    if (wrong := np.flatnonzero(theirs != ours)).size:
        k = wrong[0]
        raise DataError(
            f"its `{name}` differs from the data's in {len(wrong):,} of the rows: row "
            f"{data.table.index[k]} has {str(theirs[k])!r} for {str(ours[k])!r}. {fix}"
        )


def _same_rows(name: str, theirs: pd.Series, ours: pd.Series, data: Dataset) -> bool:
    """Whether two columns agree, though one was rounded, scaled or numbered.

    The data's values in another order are refused. Other values may count something else.
    """
    both = np.flatnonzero(theirs.notna().to_numpy() & ours.notna().to_numpy())
    given, known = (_values(column.iloc[both]) for column in (theirs, ours))
    if given.dtype == known.dtype and np.array_equal(given, known):
        return True
    if given.dtype != object and known.dtype != object:
        steps = np.diff(given[np.lexsort((given, known))].astype(float))
        tied = np.diff(np.sort(known)) == 0
        if (steps >= 0).all() and not steps[tied].any():
            return True
        reordered = np.abs(np.sort(given) - np.sort(known)).max() <= ROUNDING * known.std()
    elif given.dtype != known.dtype and _one_to_one(given, known):
        return True
    else:
        reordered = False
    if reordered or pd.Series(given).isin(known).all():
        _compare(name, given, known, data.take(both), KEEP_ORDER)
    return False


def _truth_among(
    table: pd.DataFrame, data: Dataset, named: Callable[[pd.Series], np.ndarray]
) -> bool:
    """Whether a column holds the true classes. One that holds them in another order is refused."""
    truth, suspects = data.known_labels, []
    sizes = pd.Series(truth).value_counts().to_dict()
    for name in table if len(sizes) > 1 else ():
        try:
            given = named(table[name])
        except DataError:  # it holds no classes
            continue
        counts, by_name = pd.Series(given).value_counts().to_dict(), key(name) in TRUTH_NAMES
        as_classes = counts.keys() <= sizes.keys()
        if np.array_equal(given, truth) or (not as_classes and _one_to_one(given, truth)):
            return True
        # Any column of two numbers, such as a fold, may divide the rows as equal classes do.
        telling = table[name].dtype == "category" or len(set(sizes.values())) > 1
        as_many = sorted(counts.values()) == sorted(sizes.values())
        # Another model's answers may have the classes' sizes too, but they are mostly right.
        chance = sum(size**2 for size in sizes.values()) / len(truth) ** 2
        shuffled = telling and counts == sizes and np.mean(given == truth) < (1 + chance) / 2
        if shuffled or (by_name and (as_classes or as_many)):
            suspects.append((name, given))
    for name, given in suspects:
        _compare(name, given, truth, data, KEEP_ORDER)
    return False


def _values(column: pd.Series) -> np.ndarray:
    if column.dtype == "category":
        return column.astype(str).str.lower().to_numpy(object)
    return column.to_numpy(np.int64 if column.dtype.kind in "biu" else float)


def _one_to_one(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])
