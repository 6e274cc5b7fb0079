"""Other data, brought into line with the data that a detector was trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.labels import Label
from wsnlab.detect.data.recognition import plain
from wsnlab.detect.errors import DataError


def dropped(data: Dataset) -> tuple[str, ...]:
    """The columns that the user took out, which nothing may bring back."""
    return tuple(name for name, why in data.excluded.items() if why.startswith("was dropped"))


def relabelled(data: Dataset, classes: Sequence[Label], normal: Label | None) -> Dataset:
    """`data` with its classes, and its normal class, spelt as training spelt them."""
    if data.labels is None:
        return data
    codes, found = pd.factorize(data.labels)
    spelling = {_stem(name): name for name in classes if isinstance(name, str)}
    if isinstance(data.normal, str) and isinstance(normal, str) and normal not in list(found):
        spelling.setdefault(_stem(data.normal), normal)
    changes: dict[Label | None, Label] = {
        name: spelling[_stem(name)]
        for name in found
        if isinstance(name, str) and name not in classes and _stem(name) in spelling
    }
    if not changes:
        return data
    listed = "; ".join(f"{old} as {new}" for old, new in changes.items())
    return replace(
        data,
        labels=np.array([changes.get(name, name) for name in found], object)[codes],
        normal=changes.get(data.normal, data.normal),
        notes=(*data.notes, f"Test labels were read as training spelt them: {listed}."),
    )


def repeated_rows(test: Dataset, data: Dataset) -> int:
    """How many rows of `test` equal a row of `data` in all of its features. A copy is refused."""
    kinds = {name: {data.table[name].dtype, test.table[name].dtype} for name in data.features}
    # 1 and 1.0 have different fingerprints.
    mixed = [
        name
        for name, both in kinds.items()
        if len(both) > 1 and all(map(pd.api.types.is_numeric_dtype, both))
    ]
    ours, theirs = (
        fingerprints(one.table.astype(dict.fromkeys(mixed, float)), data.features)
        for one in (test, data)
    )
    repeats = int(pd.Series(ours).isin(theirs).sum())
    # Tables of a few coarse columns share all their rows by chance, so most rows must differ.
    if repeats == len(test) and len(pd.unique(theirs)) > len(data) / 2:
        raise DataError("Every test row is also a training row. Give other rows, or no --test.")
    return repeats


def _stem(name: str) -> str:
    return plain(name).rstrip(".")
