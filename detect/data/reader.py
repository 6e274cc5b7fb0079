"""Read data files into a dataset, saying all that was changed or assumed on the way."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import in_lower_case, rejoin, stray_text
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import Paths, checksums, find
from wsnlab.detect.data.formats import NORMAL
from wsnlab.detect.data.labels import Normal, classes_of, is_normal_name, normal_classes
from wsnlab.detect.data.loading import Joined, load, refuse_repeated_files
from wsnlab.detect.data.recognition import LABEL_NAMES, key
from wsnlab.detect.data.roles import with_features
from wsnlab.detect.data.runs import with_runs
from wsnlab.detect.errors import DataError
from wsnlab.tables import opened

MOST_UNLABELLED = 0.2  # past this share of rows, an empty label probably means something


def read(
    paths: Paths,
    *,
    label: str | None = None,
    normal: Normal = None,
    binary: bool = False,
    observable: bool = False,
    drop: Iterable[str] = (),
    keep: Iterable[str] = (),
    merge: bool = True,
    labelled: bool = True,
    holds_normal: bool = True,
) -> Dataset:
    """Read files, folders or zip archives of one layout, or the output folder of `simulate`.

    label: the label column, where the format does not say.
    normal: the class that is no attack, or a list of them. "" stands for an empty label.
    binary: two classes, Normal and Attack. observable: only features that others can see.
    drop, keep: columns to take out of the features, or to put among them.
    merge: gather the labels of NSL-KDD and CICIDS2017 into their 5 and 7 classes.
    labelled: if False, every row is kept, and `labels` is None unless every row has a usable one.
    holds_normal: whether `normal` must occur. In training, one that does not is a typing error.
    """
    notes: list[str] = []
    sources = find(paths, notes)
    loaded = load(sources, notes)
    known, table = loaded.format, loaded.table
    if len(table.columns) == 1 and labelled:
        raise DataError(
            f"{sources[0]} has one column. Separate them by commas, semicolons or tabs."
        )

    target = _label_column(loaded, label, labelled, notes)
    normals = normal_classes(normal)
    normal = normals if len(normals) > 1 else next(iter(normals), None)
    labelling = {"label": label, "normal": normal, "binary": binary, "merge": merge}
    labels = given = found = None
    if target is not None:
        _refuse_cut_label(loaded, target)
        # In data to predict on, a label column with nothing in it is only waiting to be filled.
        if "" in normals and (labelled or table[target].notna().any()):
            notes.append(f"An empty {target} was read as {NORMAL}.")
            table[target] = _filled(table[target])
            normals = [NORMAL if name == "" else name for name in normals]
        rows = _labelled_rows(loaded, target, labelled, bool(normals), notes)
        if rows is not None:
            if not rows.all():
                kept = {name: rejoin(table[name][rows]) for name in table}
                table = pd.DataFrame(kept, index=np.flatnonzero(rows), copy=False)
            given = table[target]
            try:
                labels, found = classes_of(
                    given, known, normals, binary, merge, notes, holds_normal
                )
            except DataError as error:
                if labelled:
                    raise DataError(f"{sources[0]}: {error}") from None
                notes.append(f"The labels were not used. {error}")
        table = table.drop(columns=target)

    data = Dataset(
        table=table,
        features=(),
        labels=labels,
        normal=found,
        format=known.name,
        label=target,
        labelling=labelling | {"holds_normal": False},
        unlabelled=len(loaded.table) - len(table),
    )
    data = with_features(data, loaded, given, observable, keep, drop, labelled, notes)
    features, excluded = data.features, data.excluded
    _refuse_stray_text(loaded, table, features)
    for name in table.select_dtypes("category").columns.intersection(features):
        spellings = len(table[name].cat.categories)
        table[name] = in_lower_case(table[name])
        if len(table[name].cat.categories) < spellings:
            notes.append(f"In {name}, values that differ only in letter case were read as one.")
    if labelled:
        if not features:
            reasons = "".join(f" {name} {reason}." for name, reason in excluded.items())
            raise DataError(f"{sources[0]} is left with no feature.{reasons} --keep restores one.")
        refuse_repeated_files(loaded, features)
    if missing := [name for name in known.features if name in known.columns and name not in table]:
        notes.append(f"This copy lacks features of {known.title}: {', '.join(missing)}.")

    data = with_runs(replace(data, checksums=checksums(sources, notes)), loaded, notes)
    return replace(data, notes=tuple(dict.fromkeys(notes)))


def _label_column(loaded: Joined, label: str | None, needed: bool, notes: list[str]) -> str | None:
    if label is not None and (name := loaded.column(label)):
        return name
    if label is None or not needed:
        for name in loaded.format.labels:
            if name in loaded.table:
                if name != loaded.format.labels[0]:
                    notes.append(f"There is no {loaded.format.labels[0]}, so the label is {name}.")
                return name
    likely = [name for name in loaded.table if key(name) in LABEL_NAMES]
    if label is None and len(likely) == 1:
        notes.append(f"Column {likely[0]!r} was taken to be the label. --label names another.")
        return likely[0]
    if needed:
        problem = "does not say which column is its label" if label is None else f"has no {label!r}"
        raise DataError(
            f"{loaded.sources[0]} {problem}. Give --label one of: "
            f"{', '.join(likely if len(likely) > 1 else loaded.table)}."
        )
    return None


def _refuse_cut_label(loaded: Joined, target: str) -> None:
    """A file that breaks off inside its last label would gain a class, and macro-F1 a zero."""
    labels = loaded.table[target]
    if labels.dtype != "category":
        return
    for row in np.flatnonzero(np.diff(loaded.file, append=-1)):
        last = labels.iloc[row]
        longer = [c for c in labels.cat.categories if c != last and c.startswith(str(last))]
        if not longer or (labels == last).sum() > 1:
            continue
        source = loaded.sources[loaded.file[row]]
        with opened(source.path, source.member) as stream:
            if stream.read().endswith(str(last).encode()):
                raise DataError(
                    f"{source} seems cut off: it ends with {last!r}, as if within {longer[0]!r}. "
                    "Obtain it again, or end its last line."
                )


def _filled(labels: pd.Series) -> pd.Series:
    text = labels.astype("str")
    return text.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True).fillna(NORMAL).astype("category")


def _labelled_rows(
    loaded: Joined, target: str, needed: bool, normal_given: bool, notes: list[str]
) -> np.ndarray | None:
    rows = loaded.table[target].notna().to_numpy()
    if rows.all():
        return rows
    problem = f"Column {target!r} is empty in {np.count_nonzero(~rows):,} of {len(rows):,} rows"
    problem += f" (first in {loaded.where(int(rows.argmin()))})"
    if not needed:
        notes.append(f"{problem}, so the labels were not used.")
        return None
    names = loaded.table[target].dropna().unique()
    has_normal = normal_given or any(n == 0 or is_normal_name(n, loaded.format) for n in names)
    if 1 - rows.mean() > MOST_UNLABELLED or not has_normal:
        raise DataError(
            f'{problem}. If that means no attack, add --normal "". '
            "If not, give those rows a class, or remove them."
        )
    notes.append(f"{problem}. Those rows were left out.")
    return rows


def _refuse_stray_text(loaded: Joined, table: pd.DataFrame, features: tuple[str, ...]) -> None:
    """One bad cell must not turn a column of numbers into thousands of categories."""
    numeric = set(loaded.format.features) - set(loaded.format.text)
    problems = [
        f"{loaded.where(table.index[row])}: column {name!r} holds numbers, but this cell is "
        f"{table[name].iloc[row][:60]!r}. "
        for name in features
        if table[name].dtype == "category"
        and (row := stray_text(table[name], name in numeric)) is not None
    ]
    if problems:
        raise DataError(
            f"{''.join(problems)}Write a plain number, such as 1234.5, empty the cell, "
            "or leave the column out with --drop."
        )
