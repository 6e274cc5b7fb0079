"""Read data files into a dataset, saying all that was changed or assumed on the way."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import in_lower_case, rejoin, stray_text
from wsnlab.detect.data.dataset import Dataset, two_classes
from wsnlab.detect.data.files import Paths, checksums, find, listed
from wsnlab.detect.data.formats import NORMAL
from wsnlab.detect.data.labels import Label, Normal, classes_of, is_normal_name, normal_classes
from wsnlab.detect.data.loading import Joined, load, refuse_repeated_files
from wsnlab.detect.data.recognition import LABEL_NAMES, key
from wsnlab.detect.data.roles import with_features
from wsnlab.detect.data.runs import with_runs
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note, taking_notes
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
    """Read files, folders, zip archives or DataFrames of one layout, or the folder of `simulate`.

    A `Dataset` has been read already. It takes only `binary` and `drop`.

    label: the label column, where the format does not say.
    normal: the class that is no attack, or a list of them. "" stands for an empty label.
    binary: two classes, Normal and Attack. observable: only features that others can see.
    drop, keep: columns to take out of the features, or to put among them.
    merge: gather the labels of NSL-KDD and CICIDS2017 into their 5 and 7 classes.
    labelled: if False, every row is kept, and `labels` is None unless every row has a usable one.
    holds_normal: whether `normal` must occur. In training, one that does not is a typing error.
    """
    tables = listed(paths)
    if len(tables) == 1 and isinstance(known := tables[0], Dataset):
        asked = {"label": label is not None, "normal": normal is not None, "merge": not merge}
        asked |= {"observable": observable, "keep": bool(keep)}
        if not (labelled and holds_normal):  # these are a model's options, and not the caller's
            asked, drop = {}, [name for name in drop if name in known.table]
        return _read_again(known, binary, drop, [name for name, given in asked.items() if given])
    with taking_notes() as notes:
        loaded = load(find(tables))
        if len(loaded.table.columns) == 1 and labelled:
            raise DataError(
                f"{loaded.sources[0]} has one column. Separate them by commas, semicolons or tabs."
            )
        target = _label_column(loaded, label, labelled)
        normals = normal_classes(normal)
        normal = normals if len(normals) > 1 else next(iter(normals), None)
        labelling = {"label": label, "normal": normal, "binary": binary, "merge": merge}
        data = Dataset(loaded.table, (), format=loaded.format.name, label=target)
        given = None
        if target is not None:
            table, given, normals = _apart_from_labels(loaded, target, normals, labelled)
            data = replace(data, table=table, unlabelled=len(loaded.table) - len(table))
        if given is not None:
            try:
                labels, found = classes_of(
                    given, loaded.format, normals, binary, merge, holds_normal
                )
                data = replace(data, labels=labels, normal=found)
            except DataError as error:
                if labelled:
                    raise DataError(f"{loaded.sources[0]}: {error}") from None
                note(f"The labels were not used. {error}")
        data = with_runs(replace(data, checksums=checksums(loaded.sources)), loaded)
        data = with_features(data, loaded, given, observable, keep, drop, labelled)
        _settle_features(data, loaded, labelled)
    return replace(data, labelling=labelling | {"holds_normal": False}, notes=tuple(notes))


def _read_again(data: Dataset, binary: bool, drop: Iterable[str], others: list[str]) -> Dataset:
    if others:
        raise DataError(f"This Dataset has been read already. Give `{others[0]}=` to that read.")
    dropped = [drop] if isinstance(drop, str) else list(drop)
    if missing := [name for name in dropped if name not in data.table]:
        raise DataError(f"{data.name} has no {missing[0]!r}. Give `drop=` one of its features.")
    data = data.without(dict.fromkeys(dropped, "was dropped at your request"))
    data = replace(data, dropped=tuple(dict.fromkeys([*data.dropped, *dropped])))
    return two_classes(data) if binary and data.labels is not None else data


def _apart_from_labels(
    loaded: Joined, target: str, normals: list[Label], needed: bool
) -> tuple[pd.DataFrame, pd.Series | None, list[Label]]:
    """The rows to keep, their label column if it can be used, and the normal classes in it."""
    table = loaded.table
    _refuse_cut_label(loaded, target)
    # In data to predict on, a label column with nothing in it is only waiting to be filled.
    if "" in normals and (needed or table[target].notna().any()):
        note(f"An empty {target} was read as {NORMAL}.")
        table[target] = _filled(table[target])
        normals = [NORMAL if name == "" else name for name in normals]
    rows = _labelled_rows(loaded, target, needed, bool(normals))
    if rows is not None and not rows.all():
        kept = {name: rejoin(table[name][rows]) for name in table}
        table = pd.DataFrame(kept, index=np.flatnonzero(rows), copy=False)
    return table.drop(columns=target), None if rows is None else table[target], normals


def _settle_features(data: Dataset, loaded: Joined, needed: bool) -> None:
    """Refuse features that cannot be used, and put their text in lower case."""
    table, known = data.table, loaded.format
    _refuse_stray_text(loaded, table, data.features)
    for name in table.select_dtypes("category").columns.intersection(data.features):
        spellings = len(table[name].cat.categories)
        table[name] = in_lower_case(table[name])
        if len(table[name].cat.categories) < spellings:
            note(f"In {name}, values that differ only in letter case were read as one.")
    if needed:
        if not data.features:
            reasons = "".join(f" {name} {reason}." for name, reason in data.excluded.items())
            raise DataError(
                f"{loaded.sources[0]} is left with no feature.{reasons} `keep=` restores one."
            )
        refuse_repeated_files(loaded, data.features)
    if missing := [name for name in known.features if name in known.columns and name not in table]:
        note(f"This copy lacks features of {known.title}: {', '.join(missing)}.")


def _label_column(loaded: Joined, label: str | None, needed: bool) -> str | None:
    if label is not None and (name := loaded.column(label)):
        return name
    if label is None or not needed:
        for name in loaded.format.labels:
            if name in loaded.table:
                if name != loaded.format.labels[0]:
                    note(f"There is no {loaded.format.labels[0]}, so the label is {name}.")
                return name
    likely = [name for name in loaded.table if key(name) in LABEL_NAMES]
    if label is None and len(likely) == 1:
        note(f"Column {likely[0]!r} was taken to be the label. `label=` names another.")
        return likely[0]
    if needed:
        problem = "does not say which column is its label" if label is None else f"has no {label!r}"
        raise DataError(
            f"{loaded.sources[0]} {problem}. Give `label=` one of: "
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
        source = loaded.sources[loaded.file[row]]
        if not longer or (labels == last).sum() > 1 or source.frame is not None:
            continue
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
    loaded: Joined, target: str, needed: bool, normal_given: bool
) -> np.ndarray | None:
    rows = loaded.table[target].notna().to_numpy()
    if rows.all():
        return rows
    problem = f"Column {target!r} is empty in {np.count_nonzero(~rows):,} of {len(rows):,} rows"
    problem += f" (first in {loaded.where(int(rows.argmin()))})"
    if not needed:
        note(f"{problem}, so the labels were not used.")
        return None
    names = loaded.table[target].dropna().unique()
    has_normal = normal_given or any(n == 0 or is_normal_name(n, loaded.format) for n in names)
    if 1 - rows.mean() > MOST_UNLABELLED or not has_normal:
        raise DataError(
            f'{problem}. If that means no attack, add `normal=""`. '
            "If not, give those rows a class, or remove them."
        )
    note(f"{problem}. Those rows were left out.")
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
            "or leave the column out with `drop=`."
        )
