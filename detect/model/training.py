"""Follow a method's recipe on training rows: encode, select, tune, fit."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from wsnlab.detect.context import Context
from wsnlab.detect.data.dataset import Dataset, two_classes
from wsnlab.detect.data.formats import ATTACK, NORMAL
from wsnlab.detect.errors import DataError, choose
from wsnlab.detect.evaluation.verdicts import class_order, numbered
from wsnlab.detect.fitted import Fitted
from wsnlab.detect.limits import checked
from wsnlab.detect.model.class_params import needs_sorted, outer_params, renumbered
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import Encoding, encode
from wsnlab.detect.model.fitting import categories_among, fit_sampled, prepared
from wsnlab.detect.model.history import made
from wsnlab.detect.model.literal import forecast, own_categories, to_the_letter
from wsnlab.detect.model.methods import Fitness, Method, Step
from wsnlab.detect.model.parts import takes_context
from wsnlab.detect.mote.size_budget import Small
from wsnlab.detect.optimisers.choice import optimiser_class
from wsnlab.detect.search import Trace
from wsnlab.detect.search.effort import EFFORTS, Allowance
from wsnlab.detect.selector import Selector
from wsnlab.detect.tuner import Tuner

# The weight of size in a fitness: about a tenth of the error that a good detector has.
TIE_BREAKER = {"macro_f1": 0.004, "macro_precision": 0.004, "accuracy": 0.0004}


def _silent(*_: Any) -> None:
    """Show no progress."""


@dataclass(frozen=True)
class Settings:
    """How to train. Results depend on neither `threads` nor `progress`."""

    effort: str = "normal"
    seed: int = 0
    threads: int = 1
    fitness: str = "strict"  # or "paper", for the metric of the method's paper
    progress: Callable[[str, int, int], None] = _silent
    announce: Callable[[str], None] | None = None  # is told how long a literal search will take

    def __post_init__(self) -> None:
        choose("effort", self.effort, EFFORTS)
        object.__setattr__(self, "effort", self.effort.lower())
        checked("seed", self.seed)
        checked("jobs", self.threads)

    @property
    def literal(self) -> bool:
        return self.effort == "literal"

    def quiet(self) -> "Settings":
        return replace(self, progress=_silent, announce=None)

    def within(self, part: str) -> "Settings":
        """The same settings, with `part` before the name of each stage."""
        return replace(self, progress=lambda stage, *steps: self.progress(part + stage, *steps))


@dataclass(frozen=True)
class Training:
    """A detector, and how it came to be."""

    detector: Detector
    params: dict[str, Any]  # what tuning changed
    selection: Trace | None
    tuning: Trace | None
    rows: int  # training rows
    fitted_rows: int  # those in the final fit
    fit_seconds: float
    seconds: float  # with the searches
    excluded: dict[str, str] = field(default_factory=dict)  # column -> why it was not offered


def train(
    data: Dataset, rows: np.ndarray, groups: np.ndarray, method: Method, settings: Settings
) -> Training:
    """Train on the positions `rows`. No other row of `data` or of `groups` is looked at."""
    if method.normal_only:
        return _train_on_normal(two_classes(data), rows, groups, method, settings)
    start, effort = time.perf_counter(), EFFORTS[settings.effort]
    labels = data.known_labels[rows]
    classes = class_order(labels, data.normal)
    if len(classes) < 2:
        raise DataError(f"Every training row is {classes[0]!r}. A detector needs two classes.")
    if needs_sorted(method.classifier.build(), classes):
        classes = class_order(labels, None)
    method = for_class_numbers(to_the_letter(method) if settings.literal else method, classes, data)
    y, groups = numbered(labels, classes), groups[rows]
    columns, X = encoded(data, rows, method, min_max=settings.literal)
    if settings.literal:
        method = own_categories(method, columns)
        _announce(method, X, y, settings)

    selection = tuning = None
    params: dict[str, Any] = {}
    if method.selector:
        selector = selector_of(method, settings).fit(X, y, groups)
        kept = selector.get_support(indices=True)
        X, columns, selection = X[:, kept], [columns[k] for k in kept], selector.trace_
        moved = categories_among(method.classifier.build(), kept.tolist())
        method = replace(method, classifier=method.classifier.having(moved))
    if method.tuner:
        tuner = tuner_of(method, settings).fit(X, y, groups)
        params, tuning = tuner.best_params_, tuner.trace_

    kind = method.classifier
    settings.progress("Fitting", 0, 1)
    searched = time.perf_counter()
    limit = int(kind.rows * effort.final_rows) if kind.rows and effort.final_rows else len(y)
    with threadpool_limits(settings.threads):
        estimator = kind.build(params)
        if takes_context(estimator):  # on every row, since a sample would break its sequences
            estimator, limit = prepared(estimator, settings.seed, settings.threads), len(y)
            estimator.fit(X, y, context=Context.of(data.with_places().iloc[rows]))
            fitted = Fitted(estimator, np.arange(len(classes)), len(classes))
        else:
            fitted = fit_sampled(estimator, X, y, limit, settings.seed, settings.threads)
    if isinstance(fitted.model, Small):
        fitted = replace(fitted, model=fitted.model.model_)
    settings.progress("Fitting", 1, 1)
    end = time.perf_counter()
    return Training(
        _detector(data, method, columns, classes, fitted),
        params,
        selection,
        tuning,
        rows=len(y),
        fitted_rows=min(limit, len(y)),
        fit_seconds=end - searched,
        seconds=end - start,
    )


def encoded(
    data: Dataset, rows: np.ndarray, method: Method, min_max: bool = False
) -> tuple[list[Encoding], np.ndarray]:
    """The encoding of each feature, learned from the positions `rows`, and their matrix."""
    scaled = method.classifier.scaled or (method.scout or method.classifier).scaled
    columns = _encodings(data, rows, scaled, min_max)
    return columns, encode(data.table, columns, rows)


def selector_of(method: Method, settings: Settings) -> Selector:
    """The unfitted selector of a method that has one."""
    assert method.selector
    kind, scout = method.classifier, method.scout or method.classifier
    allowance = EFFORTS[settings.effort].selection
    return Selector(
        kind.build({**kind.trial, **kind.judge}),
        draft=scout.build(scout.draft),
        min_features=method.min_features,
        max_features=method.max_features,
        log_size=_fitness(method, method.selector, settings).log_size,
        resume=settings.literal and scout.shipped,
        **_search_params(method, method.selector, allowance, settings, "Selecting features"),
    )


def tuner_of(method: Method, settings: Settings) -> Tuner:
    """The unfitted tuner of a method that has one. It finds parameters, and makes no final fit."""
    assert method.tuner
    kind, allowance = method.classifier, EFFORTS[settings.effort].tuning
    return Tuner(
        kind.build(kind.trial),
        kind.space,
        draft=kind.build(kind.draft),
        trim=kind.trim if allowance.budget else None,
        patience=kind.patience if allowance.budget and not method.tuner.budget else None,
        resume=settings.literal and kind.shipped,
        refit=False,
        **_search_params(method, method.tuner, allowance, settings, "Tuning"),
    )


def for_class_numbers(method: Method, classes: list[Any], data: Dataset) -> Method:
    """`method`, with each label in its classifier's parameters replaced by the class's number."""
    kind, absent = method.classifier, set(class_order(data.known_labels, None)) - set(classes)

    def changed(params: Mapping[str, Any]) -> dict[str, Any]:
        return {**params, **renumbered(params, classes, absent, numbers_too=True)}

    own = renumbered(outer_params(kind.build()), classes, absent, numbers_too=True)
    kind = replace(kind.having(own), draft=changed(kind.draft), trial=changed(kind.trial))
    return replace(method, classifier=kind)


def _announce(method: Method, X: np.ndarray, y: np.ndarray, settings: Settings) -> None:
    steps = ((method.selector, selector_of), (method.tuner, tuner_of))
    searches = [build(method, settings) for step, build in steps if step]
    if searches and settings.announce:
        with threadpool_limits(1):
            settings.announce(f"{method.name}: {forecast(searches, X, y, settings.threads)}")


def _train_on_normal(
    data: Dataset, rows: np.ndarray, groups: np.ndarray, method: Method, settings: Settings
) -> Training:
    start, rows = time.perf_counter(), rows[data.known_labels[rows] == NORMAL]
    if not len(rows):
        raise DataError("No training row is normal, and normal-only learns from no other.")
    settings.progress("Fitting", 0, 1)
    columns = _encodings(data, rows, scaled=True)
    with threadpool_limits(1):  # sums over threads differ in their last digits
        model = prepared(method.classifier.build(), settings.seed, 1)
        model.fit(encode(data.table, columns, rows), groups=groups[rows])
    settings.progress("Fitting", 1, 1)
    detector = _detector(data, method, columns, [NORMAL, ATTACK], Fitted(model, np.arange(2), 2))
    seconds = time.perf_counter() - start
    return Training(detector, {}, None, None, len(rows), len(rows), seconds, seconds)


def _encodings(
    data: Dataset, rows: np.ndarray, scaled: bool, min_max: bool = False
) -> list[Encoding]:
    columns = (data.table[name].iloc[rows] for name in data.features)
    return [Encoding.learn(values, scaled, data.is_observed, min_max) for values in columns]


def _detector(
    data: Dataset, method: Method, columns: list[Encoding], classes: list[Any], fitted: Fitted
) -> Detector:
    derived = made(data) if method.history else ()
    history = tuple(column.name for column in columns if column.name in derived)
    return Detector(
        method.name,
        tuple(columns),
        tuple(classes),
        data.normal,
        fitted,
        data.labelling,
        history,
        data.dropped,
    )


def _fitness(method: Method, step: Step, settings: Settings) -> Fitness:
    if method.as_printed:
        return step.printed
    metric = step.printed.metric if settings.fitness == "paper" else "macro_f1"
    return Fitness(metric, TIE_BREAKER[metric])


def _search_params(
    method: Method, step: Step, allowance: Allowance, settings: Settings, stage: str
) -> dict[str, Any]:
    population = allowance.population if allowance.budget else step.population
    as_published = optimiser_class(step.optimiser).budget_for(step.population, step.iterations)
    fitness = _fitness(method, step, settings)
    return {
        "optimiser": step.optimiser,
        "budget": step.budget or allowance.budget or as_published,
        "population": population,
        "rows": allowance.rows,
        "finalists": allowance.finalists,
        "metric": fitness.metric,
        "size_weight": fitness.size_weight,
        "random_state": settings.seed,
        "n_jobs": settings.threads,
        "progress": partial(settings.progress, stage),
    }
