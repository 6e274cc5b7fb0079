"""Methods: each is a recipe of a selector, a tuner and a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from wsnlab.detect.classifiers import CLASSIFIERS, Classifier
from wsnlab.detect.errors import DataError, choose

DEFAULT_METHOD = "gswo-catboost"


@dataclass(frozen=True)
class Step:
    """One search of a method."""

    optimiser: str
    population: int = 30  # these two are the paper's, and are used at full effort
    iterations: int = 30
    budget: int | None = None  # evaluations, at any effort
    size_weight: float | None = None  # default: just enough to break ties


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    classifier: Classifier
    selector: Step | None = None
    tuner: Step | None = None
    fitness: Classifier | None = None  # explores subsets; default: a draft of `classifier`
    min_features: int = 1
    max_features: int | None = None
    paper: str = "gswo"  # whose columns, cleaning and split the paper protocol follows
    paper_params: Mapping[str, Any] = field(default_factory=dict)  # set under that protocol

    def fixed(self, params: Mapping[str, Any]) -> "Method":
        """The classifier with these parameters, and no search."""
        return replace(self, classifier=self.classifier.having(params), selector=None, tuner=None)


METHODS = {
    method.name: method
    for method in (
        Method(
            "gswo-catboost",
            "GSWO selects the features of CatBoost, and tunes it",
            CLASSIFIERS["catboost"],
            selector=Step("gswo", 30, 30),
            tuner=Step("gswo", 30, 40),
        ),
        *(Method(name, f"{kind.summary}, alone", kind) for name, kind in CLASSIFIERS.items()),
    )
}


def recipe(
    method: str | Method | Any = DEFAULT_METHOD,
    *,
    selector: str | None = None,
    tuner: str | None = None,
    classifier: str | Classifier | Any = None,
    max_features: int | None = None,
    budget: int | None = None,
    size_weight: float | None = None,
) -> Method:
    """A method by name, or a scikit-learn estimator alone, with any of its parts changed.

    `selector` and `tuner` name an optimiser, or "none". `budget` is the number of evaluations in
    each search. `size_weight` is the share of each fitness that goes to size, not to error.
    """
    if isinstance(method, str):
        method = choose("method", method, METHODS)
    elif not isinstance(method, Method):
        method = Method(type(method).__name__, "Your estimator", _classifier(method))
    changes = []
    if classifier is not None:
        changes.append(classifier if isinstance(classifier, str) else "your classifier")
        method = replace(method, classifier=_classifier(classifier), fitness=None, paper_params={})
    steps = {"selector": method.selector, "tuner": method.tuner}
    for role, optimiser in (("selector", selector), ("tuner", tuner)):
        if optimiser is not None:
            changes.append(f"{role} {optimiser}")
            steps[role] = _step(steps[role], optimiser.lower())
    if max_features is not None:
        if steps["selector"] is None:
            raise DataError("--max-features needs a selector. Add, for example, --selector gswo.")
        changes.append(f"at most {max_features} features")
        fewest = min(method.min_features, max_features)
        method = replace(method, min_features=fewest, max_features=max_features)
    for key, value in (("budget", budget), ("size_weight", size_weight)):
        if value is not None:
            if not any(steps.values()):
                raise DataError(f"{method.name} has no search, so it takes no {key}.")
            change: dict[str, Any] = {key: value}
            steps = {role: step and replace(step, **change) for role, step in steps.items()}
    if steps["tuner"] and not method.classifier.space:
        raise DataError(
            "A tuner needs ranges to search. Give Classifier(..., space=...), or no tuner."
        )
    name = f"{method.name} ({', '.join(changes)})" if changes else method.name
    return replace(method, name=name, selector=steps["selector"], tuner=steps["tuner"])


def _step(step: Step | None, optimiser: str) -> Step | None:
    from wsnlab.detect.optimisers import OPTIMISERS

    if choose("optimiser", optimiser, {**OPTIMISERS, "none": None}) is None:
        return None
    return replace(step, optimiser=optimiser) if step else Step(optimiser)


def _classifier(given: str | Classifier | Any) -> Classifier:
    if isinstance(given, str):
        return choose("classifier", given, CLASSIFIERS)
    if isinstance(given, Classifier):
        return given
    if isinstance(given, type) or not all(hasattr(given, name) for name in ("fit", "get_params")):
        raise DataError(f"{given!r} is no method name and no scikit-learn estimator object.")
    return Classifier(type(given).__name__, given)
