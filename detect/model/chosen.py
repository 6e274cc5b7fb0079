"""The features that a fitted model keeps, if it makes a selection of its own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wsnlab.detect.model.parts import contents


def chosen_by(model: Any, features: Sequence[str]) -> list[str] | None:
    """Those of `features` that reach the classifier, or None if that cannot be told."""
    if hasattr(model, "best_estimator_"):
        return chosen_by(model.best_estimator_, features)
    if hasattr(model, "fitted_") and hasattr(model.fitted_, "model"):  # a Tuner
        return chosen_by(model.fitted_.model, features)
    if hasattr(model, "steps"):
        *steps, last = (step for _, step in model.steps if step not in (None, "passthrough"))
        kept = _through(steps, list(features))
        return None if kept is None else chosen_by(last, kept)
    if hasattr(model, "get_support"):  # such as RFE, which also predicts
        return chosen_by(model.estimator_, [features[k] for k in model.get_support(indices=True)])
    return None if any(map(_selects, contents(model))) else list(features)


def _selects(part: Any) -> bool:
    return hasattr(type(part), "get_support") or "transformers_" in getattr(part, "__dict__", ())


def _through(steps: list[Any], features: list[str]) -> list[str] | None:
    """The features that the steps let through, as long as each keeps its column."""
    for step in steps:
        if hasattr(step, "fit_resample"):  # it changes rows, not columns
            continue
        try:
            # Given names must be those of the fit, which had none unless a step made a table.
            given = getattr(step, "feature_names_in_", [f"x{k}" for k in range(len(features))])
            names = step.get_feature_names_out(np.array(given, object))
            known = dict(zip(given, features, strict=True))
            features = [known[name.rpartition("__")[2]] for name in names]
        except (AttributeError, KeyError, TypeError, ValueError):
            return None
    return features
