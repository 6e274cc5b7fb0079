"""Which columns of a table are features, and why each of the others is not."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import GROUND_TRUTH, RECORDS, Format, leaks_of_site
from wsnlab.detect.data.leaks import other_labels
from wsnlab.detect.data.loading import Joined
from wsnlab.detect.data.origin import origins
from wsnlab.detect.data.suspects import named, suspects
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note


def with_features(
    data: Dataset,
    loaded: Joined,
    given: pd.Series | None,
    observable: bool,
    keep: Iterable[str],
    drop: Iterable[str],
    needed: bool,
) -> Dataset:
    """`data` with its features. `given` is the label column as the file has it."""
    table, known = data.table, _with_own_features(loaded)
    if observable and known.observable is None:
        raise DataError(
            f"{loaded.sources[0]} is {known.title}, which does not say what others can observe. "
            "Leave out `observable=True`, and name the other columns with `drop=`."
        )
    excluded = {
        **dict.fromkeys(known.identifiers, "identifies, and does not describe"),
        **dict.fromkeys(known.labels, "is a label"),
        **known.leaks,
    }
    unknown = [name for name in table if name not in {*excluded, *known.features}]
    excluded |= suspects(table, {name: loaded.headings[name] for name in unknown})
    # A few strange columns may be identifiers or leaks renamed. Many are the user's own features.
    strange = known.name == RECORDS.name or len(unknown) <= len(table.columns) / 3
    if given is not None:
        is_normal = None if data.normal is None else data.known_labels == data.normal
        excluded = other_labels(table, unknown, given.to_numpy(), is_normal) | excluded
    if strange:
        excluded = dict.fromkeys(unknown, f"is no column of {known.title}") | excluded
    # Some records declare a feature to be a leak. It still describes the row.
    described = RECORDS.features if known.name == RECORDS.name else ()
    measured = tuple(name for name in table if name not in excluded or name in described)
    for origin in filter(None, origins(loaded)):
        excluded = origin.leaks | excluded
    for site in [] if data.site is None else pd.unique(data.site):
        excluded = leaks_of_site(site) | excluded
    if observable:
        hidden = set(table) - set(known.observable or ())
        excluded = dict.fromkeys(hidden, "cannot be observed by others") | excluded

    kept = _chosen(loaded, table, keep, "keep", needed)
    for name in kept:
        if reason := excluded.pop(name, None):
            note(f"{name} is a feature at your request, though it {reason}.")
    dropped = _chosen(loaded, table, drop, "drop", needed)
    excluded |= dict.fromkeys(dropped, "was dropped at your request")
    if needed and not strange:
        # Values can mislead, so whatever was judged by them is said aloud.
        for name in unknown:
            if name in excluded and name not in dropped and not named(name, loaded.headings[name]):
                note(f"{name} is no feature, since it {excluded[name]}. `keep=` restores it.")
    return replace(
        data,
        features=tuple(name for name in table if name not in excluded),
        excluded={name: excluded[name] for name in table if name in excluded},
        dropped=tuple(name for name in table if name in dropped),
        measured=measured,
        undeclared=tuple(name for name in unknown if name not in kept),
    )


def _with_own_features(loaded: Joined) -> Format:
    """CSV and ARFF cannot declare a plug-in's columns, but the summary beside them does."""
    known, found = loaded.format, filter(None, origins(loaded))
    own = {name: column for origin in found for name, column in origin.own_features.items()}
    return replace(
        known,
        optional=(*known.optional, *own),
        leaks={name: GROUND_TRUTH for name in own if own[name]["role"] != "feature"}
        | {**known.leaks},
        observable=known.observable
        and (*known.observable, *(n for n in own if own[n]["observable"])),
    )


def _chosen(
    loaded: Joined, table: pd.DataFrame, wanted: Iterable[str], keyword: str, needed: bool
) -> list[str]:
    names = []
    for text in [wanted] if isinstance(wanted, str) else wanted:
        name = loaded.column(text)
        if name is not None and name in table:
            names.append(name)
        elif needed:
            raise DataError(
                f"{loaded.sources[0]} has no column {text!r} beside its label. "
                f"Give `{keyword}=` one of: {', '.join(table)}."
            )
    return names
