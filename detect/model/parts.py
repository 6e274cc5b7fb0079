"""The estimators inside an estimator, and the objects inside a fitted model."""

import inspect
from collections.abc import Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from wsnlab.detect.fitted import is_catboost


def nested(estimator: Any) -> dict[str, Any]:
    """`estimator` and each one among its parameters, by the prefix that `set_params` needs."""
    inner = {
        f"{name}__": value
        for name, value in estimator.get_params().items()
        if hasattr(value, "get_params") and not isinstance(value, type)
    }
    return {"": estimator} | inner


def copied(estimator: Any) -> Any:
    """An unfitted copy. scikit-learn's `clone` refuses a CatBoost that has `class_weights`."""
    from sklearn.base import clone

    if is_catboost(estimator):
        return type(estimator)(**estimator.get_params())
    return clone(estimator)


def contents(model: Any) -> Iterator[Any]:
    """`model`, and every object in its attributes and their containers, each once."""
    waiting, met = [model], {}
    while waiting:
        part = waiting.pop()
        if id(part) in met or isinstance(part, str | int | float):
            continue
        met[id(part)] = part  # kept, so that no other object gets its id
        yield part
        if isinstance(part, Mapping):
            waiting += part.values()
        elif isinstance(part, list | tuple | set):
            waiting += part
        elif isinstance(part, np.ndarray):
            waiting += list(part.flat) if part.dtype == object else []
        elif not isinstance(part, type | ModuleType | FunctionType):
            waiting += getattr(part, "__dict__", {}).values()


def takes_context(estimator: Any) -> bool:
    """Whether a classifier's `fit` asks for a `Context`."""
    fit = getattr(type(estimator), "fit", None)
    return inspect.isfunction(fit) and "context" in inspect.signature(fit).parameters
