"""Each contender gets the training rows, and answers with columns and CatBoost parameters.

The rivals share one set-up: a stratified sample, three folds that keep groups whole, macro-F1, and
the CatBoost that scores our own finalists. Folds are fitted side by side, in threads.
"""

import random
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import mealpy
import numpy as np
import optuna
from joblib import parallel_config
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score, train_test_split
from sklearn_genetic import GAFeatureSelectionCV

from wsnlab.detect.model.fitting import prepared
from wsnlab.detect.model.methods import METHODS
from wsnlab.detect.model.training import Settings, selector_of, tuner_of

CORES = 2
METHOD = METHODS["gswo-catboost"]
CATBOOST = METHOD.classifier
SAMPLE_ROWS, FOLDS = 15_000, 3
SELECTING_TREES = 100  # all 400 would cost the rivals four times as much
POPULATION, EVALUATIONS = 16, 240  # as many evaluations as ours
TRIALS = 30  # TPE's first ten are random


@dataclass(frozen=True)
class Choice:
    columns: tuple[int, ...]
    params: tuple[tuple[str, Any], ...] = ()


def no_search(X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    return Choice(tuple(range(X.shape[1])))


def our_selector(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int, effort: str = "normal"
) -> Choice:
    return _kept(selector_of(METHOD, Settings(effort, seed, CORES)).fit(X, y, groups).support_)


def our_tuner(X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    tuner = tuner_of(METHOD, Settings(seed=seed, threads=CORES)).fit(X, y, groups)
    return Choice(tuple(range(X.shape[1])), tuple(tuner.best_params_.items()))


def genetic(X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    X, y, folds = _sample(X, y, groups, seed)
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002 (the library draws from the global generators)
    search = GAFeatureSelectionCV(
        _catboost({"iterations": SELECTING_TREES}, seed),
        cv=folds,
        scoring="f1_macro",
        population_size=POPULATION,
        generations=(EVALUATIONS - POPULATION) // (2 * POPULATION),  # two children a member
        crossover_probability=0.8,  # the default mutation, 0.8 a bit, leaves little to inherit
        mutation_probability=0.1,
        use_cache=True,
        refit=False,
        verbose=False,
        n_jobs=FOLDS,
    )
    with parallel_config("threading"):
        return _kept(search.fit(X, y).support_)


def whales(X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    X, y, folds = _sample(X, y, groups, seed)
    model = _catboost({"iterations": SELECTING_TREES}, seed)

    @cache  # mealpy has none of its own
    def fitness(choice: Choice) -> float:
        kept = X[:, list(choice.columns)]
        if not np.ptp(kept, axis=0).any():
            return 0.0
        return cross_val_score(model, kept, y, cv=folds, scoring="f1_macro", n_jobs=FOLDS).mean()

    problem = {
        "obj_func": lambda position: fitness(_kept(position > 0)),
        # Whales drift to the origin, so it must not stand for the empty subset.
        "bounds": mealpy.FloatVar(lb=[-1.0] * X.shape[1], ub=[1.0] * X.shape[1]),
        "minmax": "max",
        "log_to": None,
    }
    search = mealpy.WOA.OriginalWOA(epoch=EVALUATIONS // POPULATION - 1, pop_size=POPULATION)
    with parallel_config("threading"):
        return _kept(search.solve(problem, seed=seed).solution > 0)


def tpe(X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int) -> Choice:
    """Over our ranges, with our limit on deep trees. A poor trial is pruned after any fold."""
    X, y, folds = _sample(X, y, groups, seed)

    def objective(trial: optuna.Trial) -> float:
        for name, span in CATBOOST.space.items():
            suggest = trial.suggest_int if isinstance(span.low, int) else trial.suggest_float
            suggest(name, span.low, span.high, log=span.log)
        model, scores = _catboost(CATBOOST.trim(trial.params), seed), []
        for step, (train, held) in enumerate(folds):
            predicted = model.fit(X[train], y[train]).predict(X[held], thread_count=1)
            scores.append(f1_score(y[held], predicted, average="macro"))
            trial.report(np.mean(scores), step)
            if step < FOLDS - 1 and trial.should_prune():
                raise optuna.TrialPruned
        return np.mean(scores)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=seed, constant_liar=True),
        pruner=optuna.pruners.MedianPruner(),
    )
    # The default parameters compete, as they do in our search. The last three are CatBoost's own.
    defaults = {"l2_leaf_reg": 3, "random_strength": 1.0, "bagging_temperature": 1.0}
    study.enqueue_trial({name: {**defaults, **CATBOOST.params}[name] for name in CATBOOST.space})
    study.optimize(objective, n_trials=TRIALS, n_jobs=CORES)
    return Choice(tuple(range(X.shape[1])), tuple(CATBOOST.trim(study.best_params).items()))


def _sample(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    rows = np.arange(len(y))
    rows = train_test_split(rows, train_size=SAMPLE_ROWS, stratify=y, random_state=seed)[0]
    folds = StratifiedGroupKFold(FOLDS).split(rows, y[rows], groups[rows])
    return X[rows], y[rows], list(folds)


def _catboost(params: dict[str, Any], seed: int) -> Any:
    return prepared(CATBOOST.build({**CATBOOST.trial, **params}), seed, threads=1)


def _kept(mask: np.ndarray) -> Choice:
    return Choice(tuple(np.flatnonzero(mask).tolist()))


# The first in each contest is what a user gets by default, and the others are set against it.
CONTESTS = {
    "selection": {
        "wsnlab": our_selector,
        "sklearn-genetic-opt": genetic,
        "mealpy": whales,
        "wsnlab, quick effort": partial(our_selector, effort="quick"),
    },
    "tuning": {"wsnlab": our_tuner, "Optuna": tpe},
}
