"""A tree or a CatBoost model as tables of whole numbers, so that a mote needs no arithmetic on
floats. A feature's value is compared through its key: a whole number in the same order.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import is_catboost
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import Encoding

CODE_BYTES = 384  # the most that the function and the padding take on a Cortex-M0, with -Os
INFINITY_KEY = 0x7F800000


@dataclass(frozen=True)
class Tables:
    kind: str  # "tree" or "catboost"
    arrays: dict[str, np.ndarray]

    @property
    def bytes(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())


def tables(detector: Detector) -> Tables:
    """The tables of a detector, or an error that says why it has none."""
    model = detector.fitted.model
    if detector.history:
        raise DataError(
            f"This model needs history ({detector.history[0]} and others), which a base station "
            "keeps and a mote cannot. Train one without: `method='catboost'` or `method='tree'`."
        )
    kind = "catboost" if is_catboost(model) else "tree"
    features, borders, arrays = _catboost(model) if kind == "catboost" else _tree(model)
    arrays |= _splits(features, borders, detector.columns) | {"classes": detector.fitted.seen}
    return Tables(kind, {name: _narrowest(values) for name, values in arrays.items()})


def unexportable(kind: str) -> DataError:
    return DataError(
        f"Only CatBoost and a single decision tree can be exported, and this model is a {kind}. "
        "Train one with `classifier='catboost'` or `classifier='tree'`."
    )


def _tree(model: Any) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Splits are numbered from 0. A leaf is -1 less its class."""
    from sklearn.tree import DecisionTreeClassifier  # ten times the cost of exporting CatBoost

    if not isinstance(model, DecisionTreeClassifier):
        raise unexportable(type(model).__name__)
    tree = model.tree_
    split = tree.children_left >= 0
    number = np.where(split, split.cumsum() - 1, -1 - tree.value[:, 0].round(12).argmax(axis=1))
    children = np.column_stack([tree.children_left, tree.children_right])[split]
    arrays = {"root": number[:1], "children": number[children].ravel()}
    return tree.feature[split], tree.threshold[split], arrays


def _catboost(model: Any) -> tuple[np.ndarray, np.ndarray, dict[str, Any]]:
    """Each leaf holds a score for every class but the first, whose score is taken from all."""
    with TemporaryDirectory() as folder:
        model.save_model(str(path := Path(folder, "model.json")), format="json")
        saved = json.loads(path.read_text(encoding="utf-8"))
    trees = saved.get("oblivious_trees")
    splits = [split for tree in trees or () for split in tree["splits"] or ()]
    if not trees or any(split["split_type"] != "FloatFeature" for split in splits):
        raise DataError(
            "Only CatBoost's symmetric trees on numbers can be exported. "
            "Train without grow_policy and cat_features."
        )
    scale, bias = saved["scale_and_bias"]
    width = len(trees[0]["leaf_values"]) >> len(trees[0]["splits"] or ())
    leaves = scale * np.concatenate([tree["leaf_values"] for tree in trees]).reshape(-1, width)
    scores = np.vstack([np.zeros(width) + (bias or 0), leaves])
    scores = _whole(scores if width == 1 else scores[:, 1:] - scores[:, :1])
    arrays = {
        "depths": np.array([len(tree["splits"] or ()) for tree in trees]),
        "bias": scores[0],
        "leaves": scores[1:].ravel(),
    }
    features = np.array([split["float_feature_index"] for split in splits], int)
    return features, np.array([split["border"] for split in splits], np.float32), arrays


def _whole(scores: np.ndarray) -> np.ndarray:
    """Scaled to 31 bits, or to fewer where that loses nothing."""
    whole = np.rint(np.ldexp(scores, 30 - np.frexp(np.abs(scores).max())[1])).astype(np.int64)
    return whole // max(np.gcd.reduce(whole.ravel()), 1)


def _splits(
    features: np.ndarray, borders: np.ndarray, columns: Sequence[Encoding]
) -> dict[str, np.ndarray]:
    """For each split: the largest key that goes left, and 2 x feature, + 1 if NaN goes right."""
    keys, missing = np.zeros((2, len(features)), np.int64)
    for feature in np.unique(features):
        here = features == feature
        column = columns[feature]
        if column.categories is not None:  # the caller gives the category's number
            column = replace(column, categories=None, fill=len(column.categories))

        def right(values: Any, column: Encoding = column, here: np.ndarray = here) -> np.ndarray:
            return column.encode(pd.Series(values)).astype(np.float32) > borders[here]

        # Encoding keeps order, so halving finds the border in the feature's own units.
        low, high = np.full(here.sum(), -INFINITY_KEY), np.full(here.sum(), INFINITY_KEY)
        for _ in range(32):
            middle = (low + high + 1) // 2
            over = right(np.abs(middle).astype(np.uint32).view(np.float32) * np.sign(middle))
            over |= middle == INFINITY_KEY
            low, high = np.where(over, low, middle), np.where(over, middle, high)
        keys[here], missing[here] = low, right([np.nan])
    return {"borders": keys, "features": 2 * features + missing}


def _narrowest(values: np.ndarray) -> np.ndarray:
    values = values if len(values) else np.zeros(1, int)  # C has no empty arrays
    return values.astype(np.min_scalar_type(min(int(values.min()), -1 - int(values.max()))))
