"""Columns that give the label away.

One that is the label in another form is no feature. One that only predicts it well is.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.recognition import key
from wsnlab.detect.data.suspects import ENOUGH_ROWS

PURE = 0.99  # a few mistyped cells do not make a label column a feature
MOST_KINDS = 20  # of attack, in a column of numbers
STRONG = 0.95  # balanced accuracy, from one column
FEWEST_ROWS, SAMPLE_ROWS = 10, 4000  # of each class
BINS = 64


def other_labels(
    table: pd.DataFrame, names: Iterable[str], labels: np.ndarray, is_normal: np.ndarray | None
) -> dict[str, str]:
    """Those of these columns that are the label in another form, each with the reason."""
    classes, class_names = pd.factorize(labels)
    if len(table) < ENOUGH_ROWS or len(class_names) < 2:
        return {}
    # Normal rows have no kind of attack. If their class is not known, it may be any.
    normal = np.arange(len(class_names)) if is_normal is None else np.unique(classes[is_normal])
    found, labellings, flags = {}, [classes], {}
    lone_marks: dict[str, int] = {}
    for name in names:
        codes, values = pd.factorize(table[name], use_na_sentinel=False)
        sizes = np.bincount(codes)
        if not 1 < len(values) <= len(table) / 4:
            continue
        if len(values) == 2:
            flags[name] = codes
        if len(table) - sizes.max() < 5:
            continue
        counts = np.bincount(
            codes * len(class_names) + classes, minlength=len(values) * len(class_names)
        )
        counts = counts.reshape(len(values), -1)
        one_value = counts.max(axis=0) >= PURE * counts.sum(axis=0)
        rightly_named = np.bincount(counts.argmax(axis=1), counts.max(axis=1), len(class_names))
        if one_value.all() and np.ptp(usual := counts.argmax(axis=0)):
            apart = usual == np.bincount(usual).argmin()
            exact = counts.max(axis=0).sum() == len(table)
            lone = len(values) == 2 and apart.sum() == 1 and len(class_names) > 2
            if lone and not (exact if is_normal is None else apart[normal].any()):
                lone_marks[name] = int(apart.argmax())
            else:
                found[name] = "leaks the label: it has one value in each class"
        elif (rightly_named >= PURE * counts.sum(axis=0)).all() and (
            set(map(key, values)) & set(map(key, class_names))
            if table[name].dtype == "category" and not one_value[normal].any()
            else one_value[normal].any() and _are_names(table[name])
        ):
            found[name] = "leaks the label: it divides the classes into kinds"
            labellings.append(codes)
    marks = [name for name, flag in flags.items() if any(_marks(flag, of) for of in labellings[1:])]
    # One flag that a single attack sets is its signature. One for each of several is a coding.
    marks += lone_marks if len(set(lone_marks.values())) > 1 else []
    for rows in [classes == k for k in normal[:2]] if is_normal is None else [is_normal]:
        marks += _one_hot(flags, rows)
    return dict.fromkeys(marks, "leaks the label: it marks one kind of attack") | found


def _are_names(column: pd.Series) -> bool:
    """Text, or the few whole numbers in a row that stand for names."""
    if column.dtype == "category":
        return True
    values = np.unique(column.dropna())
    return len(values) <= MOST_KINDS and not values[0] % 1 and bool((np.diff(values) == 1).all())


def _marks(flag: np.ndarray, kinds: np.ndarray) -> bool:
    """Whether a column of two values sets one of these kinds apart."""
    off, on = (np.unique(kinds[flag == value]) for value in (0, 1))
    return not np.intersect1d(off, on).size and min(len(off), len(on)) == 1


def _one_hot(flags: dict[str, np.ndarray], is_normal: np.ndarray) -> list[str]:
    """Columns of which exactly one is set in each attack row, and none in a normal row."""
    if not is_normal.any():
        return []
    marked = {name: flag != flag[is_normal.argmax()] for name, flag in flags.items()}
    covered, chosen = is_normal.copy(), []
    for name in sorted(marked, key=lambda name: -marked[name].sum()):
        if not (marked[name] & covered).any() and (marked[name] | is_normal).mean() < 1:
            covered |= marked[name]
            chosen.append(name)
    return chosen if covered.all() else []


@dataclass(frozen=True)
class Strong:
    """Features that each do a task alone, with their balanced accuracy."""

    task: str
    accuracy: dict[str, float]

    def __str__(self) -> str:
        listed = ", ".join(f"{name} ({score:.1%})" for name, score in self.accuracy.items())
        return f"One column alone {self.task}, with this balanced accuracy: {listed}."


def strong_features(data: Dataset, rows: np.ndarray, groups: np.ndarray) -> list[Strong]:
    """Judged on these rows. Where attackers are heads, it is no feat to tell them from members."""
    labels, among = data.known_labels, ""
    if data.head is not None and data.normal is not None:
        heads, attacks = data.head[rows], labels[rows] != data.normal
        if attacks.any() and heads[attacks].mean() > 0.5 and (heads & ~attacks).any():
            rows, among = rows[heads], " among cluster heads"
    classes = pd.factorize(labels[rows])[0]
    tasks = {"tells the classes apart": classes}
    if data.normal is not None and classes.max() > 1:
        tasks["tells attacks from normal rows"] = np.asarray(labels[rows] != data.normal, int)
    left, found = [name for name in data.features if name not in data.history], []
    for task, target in tasks.items():
        if halves := _halves(target, groups[rows]):
            learn, check = ((rows[half], target[half]) for half in halves)
            scores = {name: _score_alone(data.table[name], *learn, *check) for name in left}
            if strong := {name: score for name, score in scores.items() if score >= STRONG}:
                left = [name for name in left if name not in strong]
                found.append(Strong(task + among, strong))
    return found


def _halves(target: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """Rows to learn from and rows to check on, from each class that has enough for both.

    A class's groups stay whole where it has several, or a feature could just name the attackers.
    """
    rng, halves = np.random.default_rng(0), []
    for code in range(target.max() + 1):
        rows = rng.permutation(np.flatnonzero(target == code))[:SAMPLE_ROWS]
        own = pd.factorize(groups[rows])[0]
        side = (own if own.max(initial=0) else np.arange(len(rows))) % 2
        halves += [(rows[side == 0], rows[side == 1])] * (len(rows) >= FEWEST_ROWS)
    return [np.concatenate(half) for half in zip(*halves, strict=True)] if len(halves) > 1 else []


def _score_alone(
    column: pd.Series, learn: np.ndarray, known: np.ndarray, check: np.ndarray, truth: np.ndarray
) -> float:
    """The balanced accuracy of giving each category, or range of values, its likeliest class."""
    if column.dtype == "category":
        bins = [column.cat.codes.to_numpy()[rows].astype(int) + 1 for rows in (learn, check)]
    else:
        values = [np.nan_to_num(column.to_numpy()[rows], nan=-np.inf) for rows in (learn, check)]
        # Each class's quantiles are edges, so that no bin is empty and a clean gap is an edge.
        shares = np.linspace(0, 1, min(BINS, len(learn) // FEWEST_ROWS + 2))
        parts = [values[0][known == code] for code in np.unique(known)]
        marks = np.unique([np.quantile(part, shares, method="lower") for part in parts])
        bins = [np.searchsorted(marks[:-1] / 2 + marks[1:] / 2, part) for part in values]
    counts = np.zeros((max(part.max() for part in bins) + 1, known.max() + 1))
    np.add.at(counts, (bins[0], known), 1)
    likeliest = (counts / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)
    return float(pd.Series(likeliest[bins[1]] == truth).groupby(truth).mean().mean())
