"""The classifiers that can be asked for by name. Each library is imported only when it is used."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.parts import copied
from wsnlab.detect.space import Range


@dataclass(frozen=True)
class Classifier:
    """An estimator, and how to search and fit it at a bearable cost."""

    summary: str
    source: Any  # "module:Class", or an estimator
    params: Mapping[str, Any] = field(default_factory=dict)
    draft: Mapping[str, Any] = field(default_factory=dict)  # cheaper settings, for exploring
    trial: Mapping[str, Any] = field(default_factory=dict)  # for the finalists' samples
    judge: Mapping[str, Any] = field(default_factory=dict)  # and if those are subsets, these too
    space: Mapping[str, Range] = field(default_factory=dict)
    scaled: bool = False  # whether it needs features on one scale
    rows: int | None = None  # the most that a final fit takes, at normal effort
    trim: Callable[[dict], dict] | None = None  # bounds a candidate's cost, below full effort
    patience: int | None = None  # candidates after which tuning may give up, below full effort

    @property
    def shipped(self) -> bool:
        """Whether its code is ours or a library's, and not the user's."""
        return any(self.source == kind.source for kind in CLASSIFIERS.values())

    def having(self, params: Mapping[str, Any]) -> "Classifier":
        """The same, with these parameters set."""
        return replace(self, params={**self.params, **params})

    def build(self, changes: Mapping[str, Any] | None = None) -> Any:
        """A new, unfitted estimator."""
        params = {**self.params, **(changes or {})}
        if not isinstance(self.source, str):
            return copied(self.source).set_params(**params)
        module, name = self.source.split(":")
        try:
            return getattr(import_module(module), name)(**params)
        except ModuleNotFoundError as error:
            raise DataError(
                f"{error.name} is not installed. Run: pip install {error.name}"
            ) from error


def _fewer_deep_trees(params: dict) -> dict:
    """No more leaves than 690 trees of depth 6 have. As many of depth 9 take minutes to fit."""
    if {"iterations", "depth"} <= params.keys():
        return params | {"iterations": min(params["iterations"], 690 * 2**6 >> params["depth"])}
    return params


BOOSTING = {
    "learning_rate": Range(0.01, 0.5, log=True),
    "n_estimators": Range(50, 400, costly=True),
    "max_depth": Range(2, 9, costly=True),
}
FOREST = {"max_features": Range(0.1, 0.7), "min_samples_leaf": Range(1, 10, log=True)}

CLASSIFIERS = {
    "catboost": Classifier(
        "CatBoost",
        "catboost:CatBoostClassifier",
        params={
            "iterations": 400,
            "depth": 6,
            "learning_rate": 0.25,
            "bootstrap_type": "Bayesian",  # the only one in which bagging_temperature acts
            "leaf_estimation_iterations": 1,
            "metric_period": 1000,  # nobody reads the training loss
            "verbose": False,
        },
        draft={"iterations": 40, "depth": 4, "learning_rate": 0.5, "border_count": 32},
        trial={"border_count": 64},  # on a sample, more borders cost time and change little
        judge={"iterations": 80, "depth": 4, "learning_rate": 0.4, "border_count": 32},
        # The 42 bits of section 4.5 of the GSWO paper.
        space={
            "learning_rate": Range(0.001, 0.5, bits=14),
            "depth": Range(2, 9, bits=3, costly=True),
            "iterations": Range(50, 690, bits=6, costly=True),
            "l2_leaf_reg": Range(2, 9, bits=3),
            "random_strength": Range(0.0, 10.0),
            "bagging_temperature": Range(0.0, 10.0),
        },
        rows=80_000,
        trim=_fewer_deep_trees,
        patience=6,
    ),
    "tree": Classifier(
        "A decision tree",
        "sklearn.tree:DecisionTreeClassifier",
        space={"max_depth": Range(2, 40, costly=True), "min_samples_leaf": Range(1, 30, log=True)},
        rows=500_000,
    ),
    "forest": Classifier(
        "A random forest",
        "sklearn.ensemble:RandomForestClassifier",
        draft={"n_estimators": 10},
        space=FOREST,
        rows=150_000,
    ),
    "weighted-forest": Classifier(
        "WS-AWRE's forest, with a learned weight for each tree",
        "wsnlab.detect.classifiers.weighted_forest:WeightedForest",
        draft={"n_estimators": 10},
        space=FOREST,
        rows=150_000,
    ),
    "elm": Classifier(
        "BCOA-MLID's extreme learning machine, with a cost for each class",
        "wsnlab.detect.classifiers.elm:ExtremeLearningMachine",
        draft={"hidden": 200},
        space={
            "hidden": Range(100, 800, costly=True),
            "C": Range(0.1, 1000.0, log=True),
            "balance": Range(0.0, 0.6),
        },
        scaled=True,
    ),
    "svm": Classifier(
        "An SVM with an RBF kernel, fitted on the rows near its margin",
        "wsnlab.detect.classifiers.svm:SampledSVM",
        draft={"C": 10.0},
        # Small samples prefer a lower C than all the rows do, so the range starts high.
        space={"C": Range(10.0, 300.0, log=True), "gamma": Range(0.01, 1.0, log=True)},
        scaled=True,
    ),
    "polynomial-svm": Classifier(
        "An SVM with a cubic kernel, fitted on the rows near its margin",
        "wsnlab.detect.classifiers.svm:SampledSVM",
        params={"kernel": "poly", "C": 1.0},
        space={"C": Range(0.1, 3.0, log=True)},
        scaled=True,
    ),
    "knn": Classifier(
        "Five nearest neighbours",
        "sklearn.neighbors:KNeighborsClassifier",
        params={"algorithm": "brute"},
        space={"n_neighbors": Range(1, 15)},
        scaled=True,
        rows=100_000,
    ),
    "adaboost": Classifier(
        "AdaBoost on stumps",
        "sklearn.ensemble:AdaBoostClassifier",
        params={"n_estimators": 200},
        draft={"n_estimators": 20},
        space={"learning_rate": Range(0.05, 2.0, log=True)},
        rows=80_000,
    ),
    "gradient-boosting": Classifier(
        "scikit-learn's histogram gradient boosting",
        "sklearn.ensemble:HistGradientBoostingClassifier",
        # Without the penalty, boosting diverges on rare classes.
        params={"l2_regularization": 1.0, "early_stopping": False},
        draft={"max_iter": 10, "learning_rate": 0.4, "max_bins": 32},
        space={name: BOOSTING[name] for name in ("learning_rate", "max_depth")},
        rows=300_000,
    ),
    "xgboost": Classifier(
        "XGBoost (needs the baselines extra)",
        "xgboost:XGBClassifier",
        params={"n_estimators": 100, "max_depth": 6},
        draft={"n_estimators": 20, "max_bin": 32},
        space=BOOSTING,
        rows=300_000,
    ),
    "lightgbm": Classifier(
        "LightGBM (needs the baselines extra)",
        "lightgbm:LGBMClassifier",
        params={
            "reg_lambda": 1.0,
            "max_depth": 9,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        },
        draft={"n_estimators": 20, "learning_rate": 0.3, "max_bin": 32},
        space=BOOSTING,
        rows=300_000,
    ),
    "naive-bayes": Classifier(
        "Gaussian naive Bayes",
        "sklearn.naive_bayes:GaussianNB",
        space={"var_smoothing": Range(1e-9, 1.0, log=True)},
        scaled=True,
    ),
    "mlp": Classifier(
        "A multilayer perceptron",
        "sklearn.neural_network:MLPClassifier",
        params={"max_iter": 60, "learning_rate_init": 0.003},
        draft={"hidden_layer_sizes": (32,), "max_iter": 20, "learning_rate_init": 0.02},
        space={
            "alpha": Range(1e-6, 0.1, log=True),
            "learning_rate_init": Range(1e-4, 0.05, log=True),
        },
        scaled=True,
        rows=150_000,
    ),
}
