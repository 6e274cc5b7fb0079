"""Other data, brought into line with the data that a detector was trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.labels import Label
from wsnlab.detect.data.recognition import plain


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


def _stem(name: str) -> str:
    return plain(name).rstrip(".")
