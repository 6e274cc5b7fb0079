"""Parameters that name classes, such as `class_weight`.

An estimator is fitted on class numbers, so these parameters must be renumbered with the classes.
"""

from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier

from wsnlab.detect.errors import DataError

KEYED = ("class_weight", "class_weights", "sampling_strategy")  # a value for each label
SHARES = ("priors", "class_prior")
ORDERED = (*SHARES, "class_weights")  # a value for each class, in the order of sorted labels
SINGLE = ("constant", "pos_label", "outlier_label")
GRIDS = ("param_grid", "param_distributions")
BY_FEATURE = ("feature", "constraints", "quantization")  # in the names of other numbered tables
# These give the estimators inside them class numbers of their own.
RENUMBERING = (
    *(BaggingClassifier, StackingClassifier, VotingClassifier),
    *(OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier),
)


def outer_params(estimator: Any) -> dict[str, Any]:
    """The parameters, nested ones too, of the estimators that get the labels as they are given."""
    if isinstance(estimator, RENUMBERING):
        return {}
    params = estimator.get_params()
    closed = tuple(f"{name}__" for name, part in params.items() if isinstance(part, RENUMBERING))
    return {name: value for name, value in params.items() if not name.startswith(closed)}


def renumbered(
    params: Mapping[str, Any],
    classes: Sequence[Any],
    absent: Collection[Any] = (),
    numbers_too: bool = False,
) -> dict[str, Any]:
    """The changes to `params` for a fit in which each of `classes` is replaced by its position.

    Parameters
    ----------
    params : the result of `outer_params`.
    classes : the labels that the fit will have.
    absent : other labels of the data, which a parameter may name as well.
    numbers_too : whether keys that are no labels may already be class numbers.
    """
    number = {label: k for k, label in enumerate(classes)}
    known = {*classes, *absent}

    def keyed(name: str, table: Mapping[Any, Any]) -> Mapping[Any, Any]:
        # CatBoost orders its classes as the keys are, so they must rise.
        if table.keys() <= known or number.keys() <= table.keys():
            return {k: table[label] for label, k in number.items() if label in table}
        if numbers_too and all(isinstance(key, Integral) for key in table):
            return dict(sorted(table.items()))
        raise DataError(
            f"{name} names {next(key for key in table if key not in known)!r}, which is no class "
            f"of the training rows. Use these: {', '.join(map(repr, classes))}."
        )

    def changed(name: str, value: Any) -> Any:
        own = name.rpartition("__")[2]
        if own in GRIDS and isinstance(value, list):
            return [changed(name, grid) for grid in value]
        if own in GRIDS and isinstance(value, Mapping):
            return {
                key: [changed(key, one) for one in tried] if _is_list(tried) else tried
                for key, tried in value.items()
            }
        if isinstance(value, Mapping) and value:
            # A user's own class may have such a table under any name.
            by_label = value.keys() <= known and not any(word in own for word in BY_FEATURE)
            if numbers_too:
                by_label &= all(isinstance(key, str) for key in value)
            return keyed(name, value) if own in KEYED or by_label else value
        if own in SINGLE and np.isscalar(value):
            return number.get(value, value)
        if own in ORDERED and _is_list(value) and absent and len(value) == len(known):
            kept = np.array([value[sorted(known).index(label)] for label in classes], float)
            return (kept / kept.sum() if own in SHARES else kept).tolist()
        if own == "class_names" and value is not None:
            raise DataError(f"{name} would reorder the classes. Remove it: the labels name them.")
        return value

    return {
        name: new for name, value in params.items() if (new := changed(name, value)) is not value
    }


def needs_sorted(estimator: Any, classes: Sequence[Any]) -> bool:
    """Whether a parameter knows a class by its place among the sorted labels.

    With named classes, one that can only hold class numbers means those, as they are.
    """
    outer, named = outer_params(estimator), any(isinstance(label, str) for label in classes)
    for name, value in estimator.get_params().items():
        own = name.rpartition("__")[2]
        if own in ORDERED and _is_list(value):
            return True
        inner_table = own in KEYED and isinstance(value, Mapping) and name not in outer
        if not named and (inner_table or (own == "scale_pos_weight" and value is not None)):
            return True
    return False


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)
