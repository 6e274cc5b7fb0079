"""What a dataset holds, and what in it would flatter a detector."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import Paths, without_folders
from wsnlab.detect.data.leaks import strong_features
from wsnlab.detect.data.reader import read
from wsnlab.detect.splitting.groups import row_groups

RARE_ROWS = 10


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


def inspect(data: Paths, **reading: Any) -> Inspection:
    """Describe a dataset, which changes nothing that a detector gets. Keywords go to `read`."""
    reading.setdefault("labelled", False)
    data = read(data, **reading)
    codes, names = pd.factorize(np.array([]) if data.labels is None else data.labels)
    counts = np.bincount(codes)
    classes = {str(names[i]): int(counts[i]) for i in np.argsort(-counts, kind="stable")}
    findings = [*_repeats(data, codes), *_columns(data), *_classes(classes)]
    if len(names) > 1:
        findings += [
            Finding(
                "strong",
                f"{each} If a detector could not know one in time, give it to `drop=`.",
                (*each.accuracy,),
            )
            for each in strong_features(data, np.arange(len(data)), row_groups(data))
        ]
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
        message = (
            f"{name} follows the order of the rows. "
            "If it is a clock or a counter, give it to `drop=`."
        )
        yield Finding("ordered", message, (name,))


def _classes(classes: dict[str, int]) -> Iterator[Finding]:
    if len(classes) == 1:
        yield Finding("one-class", "All rows have one class, so nothing can be trained on them.")
    if rare := {name: count for name, count in classes.items() if count < RARE_ROWS}:
        counted = ", ".join(f"{name} ({count})" for name, count in rare.items())
        message = f"Too few rows for a reliable score: {counted}."
        yield Finding("rare-classes", message, rows=sum(rare.values()))
