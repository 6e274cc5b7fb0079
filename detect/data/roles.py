"""Which columns of a table are features, and why each of the others is not."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS
from wsnlab.detect.data.loading import Loaded
from wsnlab.detect.data.suspects import suspicion
from wsnlab.detect.errors import DataError


def with_features(
    data: Dataset,
    loaded: Loaded,
    given: pd.Series | None,
    observable: bool,
    keep: Iterable[str],
    drop: Iterable[str],
    needed: bool,
    notes: list[str],
) -> Dataset:
    """`data` with its features. `given` is the label column as the file has it."""
    table = data.table
    excluded = _excluded(loaded, table, given, observable)
    for name in _chosen(loaded, table, keep, "--keep", needed):
        if reason := excluded.pop(name, None):
            notes.append(f"{name} is a feature at your request, though it {reason}.")
    for name in _chosen(loaded, table, drop, "--drop", needed):
        excluded[name] = "was dropped at your request"
    features = tuple(name for name in table if name not in excluded)
    excluded = {name: excluded[name] for name in table if name in excluded}
    return replace(data, features=features, excluded=excluded)


def _excluded(
    loaded: Loaded, table: pd.DataFrame, labels: pd.Series | None, observable: bool
) -> dict[str, str]:
    known = loaded.format
    if observable and known.observable is None:
        raise DataError(
            f"{loaded.sources[0]} is {known.title}, which does not say what others can observe. "
            "Leave out --observable, and name the other columns with --drop."
        )
    declared = {
        **dict.fromkeys(known.identifiers, "identifies, and does not describe"),
        **dict.fromkeys(known.labels, "is a label"),
        **known.leaks,
    }
    unknown = set(table) - {*declared, *known.features}
    # A few strange columns may be identifiers or leaks renamed. Many are the user's own features.
    strange = known.name == RECORDS.name or len(unknown) <= len(table.columns) / 3
    excluded = {}
    for name in table:
        reason = declared.get(name)
        if name in unknown:
            reason = suspicion(table[name], loaded.headings[name], labels)
            reason = reason or (f"is no column of {known.title}" if strange else None)
        if reason is None and observable and name not in (known.observable or ()):
            reason = "cannot be observed by others"
        if reason:
            excluded[name] = reason
    return excluded


def _chosen(
    loaded: Loaded, table: pd.DataFrame, wanted: Iterable[str], option: str, needed: bool
) -> list[str]:
    names = []
    for text in [wanted] if isinstance(wanted, str) else wanted:
        name = loaded.column(text)
        if name is not None and name in table:
            names.append(name)
        elif needed:
            raise DataError(
                f"{loaded.sources[0]} has no column {text!r} beside its label. "
                f"Give {option} one of: {', '.join(table)}."
            )
    return names
