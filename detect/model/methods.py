"""Methods: each is a recipe of a selector, a tuner and a classifier."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from wsnlab.detect.classifiers import CLASSIFIERS, Classifier
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.model.libraries import modules_in
from wsnlab.detect.model.parts import contents, takes_context
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.optimisers.choice import OptimiserLike, is_file, name_of, optimiser_class

DEFAULT_METHOD = "gswo-catboost"
MOST_EVALUATIONS = 1_000_000
NORMAL_ONLY = Classifier(
    "A Gaussian mixture of normal rows alone, which flags what is unlike them",
    "wsnlab.detect.classifiers.normal_only:NormalOnly",
    scaled=True,
)


@dataclass(frozen=True)
class Fitness:
    """A search minimises (1 - size_weight) x (1 - metric) + size_weight x size."""

    metric: str = "accuracy"
    size_weight: float = 0.0
    log_size: bool = False


@dataclass(frozen=True)
class Step:
    """One search of a method."""

    optimiser: str | type[Optimiser]  # a name in OPTIMISERS, or a user's class
    population: int = 30  # these two are used at full effort: the paper's, if it gives them
    iterations: int = 30
    printed: Fitness = Fitness()
    budget: int | None = None  # evaluations, at any effort

    @property
    def name(self) -> str:
        return name_of(self.optimiser)


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    classifier: Classifier
    selector: Step | None = None
    tuner: Step | None = None
    scout: Classifier | None = None  # explores subsets; default: a draft of `classifier`
    paper_scout: Classifier | None = None  # does so at literal effort; default: `classifier`
    min_features: int = 1
    max_features: int | None = None
    paper: str = "gswo"  # whose columns, cleaning and split the paper scheme follows
    paper_params: Mapping[str, Any] = field(default_factory=dict)  # set under that scheme
    as_printed: bool = False  # whether each search has its paper's fitness, whatever the scheme
    history: bool = False  # whether it also gets features from earlier rounds

    @property
    def normal_only(self) -> bool:
        """Whether it learns from normal rows alone."""
        return self.classifier.source == NORMAL_ONLY.source

    @property
    def optimisers(self) -> list[Any]:
        """Names, files and classes. A user's estimator may hold a Selector or a Tuner too."""
        searches: list[Any] = [self.selector, self.tuner, *contents(self._built())]
        return [search.optimiser for search in searches if hasattr(search, "optimiser")]

    @property
    def modules(self) -> list[str]:
        """The top-level modules that its classifiers and its optimisers come from."""
        needed = (getattr(OPTIMISERS.get(str(x).lower(), x), "needs", ()) for x in self.optimisers)
        return sorted(set(modules_in(self._built())).union(*needed))

    def _built(self) -> list[Any]:
        return [kind.build() for kind in (self.classifier, self.scout) if kind]

    def fixed(self, params: Mapping[str, Any]) -> "Method":
        """The classifier with these parameters, and no search."""
        return replace(self, classifier=self.classifier.having(params), selector=None, tuner=None)


def _slime_mould(name: str, title: str, classifier: str) -> Method:
    neighbours = CLASSIFIERS["knn"].having({"n_neighbors": 20})
    return Method(
        name,
        f"Slime mould selects five features, by a KNN's error, for {title}",
        CLASSIFIERS[classifier],
        selector=Step("slime-mould", 20, 100),
        scout=neighbours,
        paper_scout=neighbours,
        min_features=5,
        max_features=5,
        paper="sma",
    )


# One tree ranks subsets much as CatBoost does, if its leaves are too large for single rows to rule.
ONE_TREE = CLASSIFIERS["tree"].having({"criterion": "entropy", "min_samples_leaf": 5})
# The GSWO paper's settings for selection, from the text at its Table 6.
TABLE_6 = {"iterations": 500, "depth": 2, "learning_rate": 0.05}
# History gives over a hundred features here, so each split looks at a few of them.
WITNESS_PARAMS = {
    "learning_rate": 0.12,
    "iterations": 400,
    "depth": 4,
    "rsm": 0.15,
    "border_count": 32,
    "auto_class_weights": "SqrtBalanced",
}
METHODS = {
    method.name: method
    for method in (
        Method(
            "gswo-catboost",
            "GSWO selects the features of CatBoost, and tunes it",
            CLASSIFIERS["catboost"],
            selector=Step("gswo", 30, 30, Fitness(size_weight=0.1)),  # equation 16
            tuner=Step("gswo", 30, 40, Fitness(size_weight=0.1)),  # equation 20
            scout=ONE_TREE,
            paper_scout=CLASSIFIERS["catboost"].having(TABLE_6),
        ),
        Method(
            "fa-ml",
            "Fireflies select the features of an SVM, and grey wolves tune it",
            CLASSIFIERS["svm"],
            selector=Step("firefly"),
            tuner=Step("grey-wolf"),
            paper="fa-ml",
        ),
        Method(
            "ws-awre",
            "OWSA selects the features of a forest with learned tree weights",
            CLASSIFIERS["weighted-forest"],
            selector=Step("owsa"),
            paper="ws-awre",
            paper_params={"rule": "majority"},
        ),
        Method(
            "bcoa-mlid",
            "Chimps select the features of an extreme learning machine, and sine-cosine tunes it",
            CLASSIFIERS["elm"],
            selector=Step("chimp", printed=Fitness(size_weight=0.08, log_size=True)),
            tuner=Step("sine-cosine", printed=Fitness("macro_precision")),
            paper="bcoa-mlid",
        ),
        _slime_mould("sma-tree", "a decision tree", "tree"),
        _slime_mould("sma-svm", "a polynomial SVM", "polynomial-svm"),
        Method(
            "history-catboost",
            "CatBoost, told also what each node and its network did in earlier rounds",
            replace(
                CLASSIFIERS["catboost"].having({"learning_rate": 0.12, "border_count": 128}),
                rows=25_000,
            ),
            history=True,
        ),
        Method(
            "witness-catboost",
            "The same for the observer's records, with small trees and more weight on rare classes",
            replace(CLASSIFIERS["catboost"].having(WITNESS_PARAMS), rows=25_000),
            history=True,
        ),
        Method("normal-only", NORMAL_ONLY.summary, NORMAL_ONLY),
        *(Method(name, kind.summary, kind) for name, kind in CLASSIFIERS.items()),
    )
}


def recipe(
    method: str | Method | Any = DEFAULT_METHOD,
    *,
    selector: OptimiserLike | None = None,
    tuner: OptimiserLike | None = None,
    classifier: str | Classifier | Any = None,
    max_features: int | None = None,
    budget: int | None = None,
    printed_fitness: bool = False,
    history: bool = False,
    false_alarms: float | None = None,
    max_bytes: int | None = None,
) -> Method:
    """A method by name, or an estimator alone, with any of its parts changed. See `Recipe`."""
    if hasattr(method, "as_method"):  # a Recipe
        method = method.as_method()
    if isinstance(method, str):
        method = choose("method", method, METHODS)
    elif not isinstance(method, Method):
        method = Method(type(method).__name__, "Your estimator", _classifier(method))
    changes = []
    if classifier is not None:
        if method.normal_only:
            raise DataError(
                "normal-only takes no `classifier=`: the others learn from attack rows."
            )
        changes.append(classifier if isinstance(classifier, str) else "your classifier")
        method = replace(method, scout=None, paper_scout=None, paper_params={})
        method = replace(method, classifier=_classifier(classifier))
    if history and not method.history:
        changes.append("history")
        method = replace(method, history=True)
    if false_alarms is not None:
        changes.append(f"false alarms {false_alarms:g}")
        method = _with_false_alarms(method, false_alarms)
    if max_bytes is not None:
        changes.append(f"at most {max_bytes} bytes")
        method = _with_size(method, max_bytes)
    steps = {"selector": method.selector, "tuner": method.tuner}
    for role, optimiser in (("selector", selector), ("tuner", tuner)):
        if optimiser is not None:
            changes.append(f"{role} {name_of(optimiser)}")
            steps[role] = _step(steps[role], optimiser)
    if method.normal_only and any(steps.values()):
        raise DataError("A search needs attack rows to score with, which normal-only never sees.")
    if any(steps.values()) and takes_context(method.classifier.source):
        raise DataError("A search samples rows, which would break this classifier's context.")
    if max_features is not None:
        if steps["selector"] is None:
            raise DataError(
                "`max_features=` needs a selector. Add, for example, `selector='gswo'`."
            )
        if max_features < 1:
            raise DataError(f"`max_features=` must be 1 or more, not {max_features}.")
        changes.append(f"at most {max_features} features")
        fewest = min(method.min_features, max_features)
        method = replace(method, min_features=fewest, max_features=max_features)
    if (budget or printed_fitness) and not any(steps.values()):
        raise DataError(f"{method.name} has no search, so it takes no budget and no fitness.")
    if budget is not None:
        if not 1 <= budget <= MOST_EVALUATIONS:
            raise DataError(f"`budget=` must be from 1 to {MOST_EVALUATIONS:,}, not {budget}.")
        changes.append(f"budget {budget}")
        steps = {role: step and replace(step, budget=budget) for role, step in steps.items()}
    if printed_fitness:
        changes.append("fitness as printed")
        method = replace(method, as_printed=True)
    if steps["tuner"] and not method.classifier.space:
        raise DataError(
            "A tuner needs ranges to search. Give Classifier(..., space=...), or no tuner."
        )
    name = f"{method.name} ({', '.join(changes)})" if changes else method.name
    return replace(method, name=name, selector=steps["selector"], tuner=steps["tuner"])


def _with_false_alarms(method: Method, share: float) -> Method:
    if not method.normal_only:
        raise DataError(f"{method.name} has no threshold to set. Use `method='normal-only'`.")
    if not 0 < share < 1:
        raise DataError(
            f"`false_alarms=` is a share above 0 and below 1, such as 0.01: not {share}."
        )
    return replace(method, classifier=method.classifier.having({"false_alarms": share}))


def _with_size(method: Method, max_bytes: int) -> Method:
    from wsnlab.detect.mote.size_budget import within

    if method.history:
        raise DataError(
            "`max_bytes=` is for a mote, which keeps no history. Leave one of them out."
        )
    return replace(method, classifier=within(method.classifier, max_bytes))


def _step(step: Step | None, given: OptimiserLike) -> Step | None:
    named = isinstance(given, str) and not is_file(given)
    if named and choose("optimiser", str(given), {**OPTIMISERS, "none": None}) is None:
        return None
    kind = optimiser_class(given)
    optimiser = name_of(given) if named else kind
    return replace(step, optimiser=optimiser) if step else Step(optimiser)


def _classifier(given: str | Classifier | Any) -> Classifier:
    if isinstance(given, str):
        return choose("classifier", given, CLASSIFIERS)
    if isinstance(given, Classifier):
        return given
    if isinstance(given, type) or not all(hasattr(given, name) for name in ("fit", "get_params")):
        raise DataError(
            f"{given!r} is no method name and no scikit-learn estimator object. Give an instance, "
            "such as SVC(), of a class that derives from sklearn.base.BaseEstimator."
        )
    return Classifier(type(given).__name__, given)
