"""What a dataset holds, and what in it would flatter a detector."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import without_folders

RARE_ROWS = 10
STRONG = 0.95  # balanced accuracy, from one column
SAMPLE_ROWS = 4000  # of each class
BINS = 64


@dataclass(frozen=True)
class Finding:
    kind: str
    message: str
    columns: tuple[str, ...] = ()
    rows: int | None = None


@dataclass(frozen=True)
class Inspection:
    format: str
    rows: int
    runs: int | None
    label: str | None
    classes: dict[str, int]  # largest first
    normal: str | None
    features: tuple[str, ...]
    excluded: dict[str, str]
    findings: tuple[Finding, ...]
    notes: tuple[str, ...]
    checksums: dict[str, str]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def inspect(data: Dataset) -> Inspection:
    """Describe a dataset. Nothing found here changes what a detector gets."""
    codes, names = pd.factorize(np.array([]) if data.labels is None else data.labels)
    counts = np.bincount(codes)
    classes = {str(names[i]): int(counts[i]) for i in np.argsort(-counts, kind="stable")}
    findings = [*_repeats(data, codes), *_columns(data), *_classes(classes)]
    if len(names) > 1:
        findings += _strong_columns(data, codes)
    return Inspection(
        format=data.format,
        rows=len(data),
        runs=None if data.run is None else len(np.unique(data.run)),
        label=data.label,
        classes=classes,
        normal=None if data.normal is None else str(data.normal),
        features=data.features,
        excluded=data.excluded,
        findings=tuple(findings),
        notes=data.notes,
        checksums=without_folders(data.checksums),
    )


def _repeats(data: Dataset, classes: np.ndarray) -> Iterator[Finding]:
    rows = pd.DataFrame(
        {
            "features": fingerprints(data.table, data.features),
            "label": classes if len(classes) else 0,
            "rest": fingerprints(data.table, tuple(data.excluded)),
        }
    )
    repeated = rows.duplicated(["features", "label"])
    if exact := int(rows.duplicated().sum()):
        message = f"{exact:,} rows repeat an earlier row in every column."
        yield Finding("duplicates", message, rows=exact)
    if (alike := int(repeated.sum())) > exact:
        message = f"{alike:,} rows repeat an earlier row in their features and label."
        yield Finding("duplicate-features", message, rows=alike)
    distinct = rows["features"][~repeated]
    if torn := int(rows["features"].isin(distinct[distinct.duplicated()]).sum()):
        message = f"{torn:,} rows have the same features as a row of another class."
        yield Finding("conflicting-labels", message, rows=torn)


def _columns(data: Dataset) -> Iterator[Finding]:
    constant, ordered, missing = [], [], {}
    alike: dict[int, list[str]] = {}
    for name in data.features:
        column = data.table[name]
        if absent := int(column.isna().sum()):
            missing[name] = absent
        if absent == len(column) or (not absent and (column == column.iloc[0]).all()):
            constant.append(name)
            continue
        numeric = column.dtype != "category"
        values = column.to_numpy(float) if numeric else pd.util.hash_array(column.array)
        alike.setdefault(hash(values.tobytes()), []).append(name)
        sorted_by = column.is_monotonic_increasing or column.is_monotonic_decreasing
        if numeric and sorted_by and column.nunique() >= 2 * RARE_ROWS:
            ordered.append(name)
    if constant:
        yield Finding("constant", f"The same in every row: {', '.join(constant)}.", tuple(constant))
    for names in alike.values():
        if len(names) > 1:
            yield Finding("equal-columns", f"Equal in every row: {', '.join(names)}.", tuple(names))
    if missing:
        counted = ", ".join(f"{name} ({count:,})" for name, count in missing.items())
        yield Finding("missing", f"Empty or infinite cells: {counted}.", tuple(missing))
    for name in ordered:
        message = f"{name} follows the order of the rows. If it is a clock or a counter, --drop it."
        yield Finding("ordered", message, (name,))


def _classes(classes: dict[str, int]) -> Iterator[Finding]:
    if len(classes) == 1:
        yield Finding("one-class", "All rows have one class, so nothing can be trained on them.")
    if rare := {name: count for name, count in classes.items() if count < RARE_ROWS}:
        counted = ", ".join(f"{name} ({count})" for name, count in rare.items())
        message = f"Too few rows for a reliable score: {counted}."
        yield Finding("rare-classes", message, rows=sum(rare.values()))


def _strong_columns(data: Dataset, classes: np.ndarray) -> Iterator[Finding]:
    tasks = {"tells the classes apart": classes}
    if data.normal is not None and classes.max() > 1:
        tasks["tells attacks from normal rows"] = np.asarray(data.labels != data.normal, int)
    left = list(data.features)
    for task, target in tasks.items():
        if not (halves := _halves(target)):
            continue
        scores = {name: _score_alone(data.table[name], target, *halves) for name in left}
        if strong := tuple(name for name in left if scores[name] >= STRONG):
            left = [name for name in left if name not in strong]
            advice = "If a detector could not know one in time, --drop it."
            if "is_ch" in strong:
                advice = "Nearly every attacker is a head, so look at the scores among heads."
            listed = ", ".join(f"{name} ({scores[name]:.1%})" for name in strong)
            message = f"One column alone {task}, with this balanced accuracy: {listed}. {advice}"
            yield Finding("strong", message, strong)


def _halves(target: np.ndarray) -> list[np.ndarray]:
    """Rows to learn from and rows to check on, from each class that has enough for both."""
    random = np.random.default_rng(0)
    members = [np.flatnonzero(target == code) for code in range(target.max() + 1)]
    drawn = [random.permutation(rows)[:SAMPLE_ROWS] for rows in members if len(rows) >= RARE_ROWS]
    if len(drawn) < 2:
        return []
    return [np.concatenate([rows[half::2] for rows in drawn]) for half in (0, 1)]


def _score_alone(
    column: pd.Series, target: np.ndarray, learn: np.ndarray, check: np.ndarray
) -> float:
    """The balanced accuracy of giving each category, or range of values, its likeliest class."""
    if column.dtype == "category":
        bins = [column.cat.codes.to_numpy()[rows].astype(int) + 1 for rows in (learn, check)]
    else:
        values = [np.nan_to_num(column.to_numpy()[rows], nan=-np.inf) for rows in (learn, check)]
        # Each class's quantiles are edges, so that no bin is empty and a clean gap is an edge.
        shares = np.linspace(0, 1, min(BINS, len(learn) // RARE_ROWS + 2))
        parts = [values[0][target[learn] == code] for code in np.unique(target[learn])]
        marks = np.unique([np.quantile(part, shares, method="lower") for part in parts])
        bins = [np.searchsorted(marks[:-1] / 2 + marks[1:] / 2, part) for part in values]
    counts = np.zeros((max(part.max() for part in bins) + 1, target.max() + 1))
    np.add.at(counts, (bins[0], target[learn]), 1)
    likeliest = (counts / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)
    right = pd.Series(likeliest[bins[1]] == target[check])
    return float(right.groupby(target[check]).mean().mean())
