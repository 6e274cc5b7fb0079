"""The front: the best score at each price of the features, or at each count of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.origin import Prices
from wsnlab.detect.evaluation.folds import Evaluation, evaluate
from wsnlab.detect.evaluation.scores import Scores
from wsnlab.detect.evaluation.verdicts import numbered
from wsnlab.detect.model.history import sources
from wsnlab.detect.model.methods import Step
from wsnlab.detect.model.training import encoded, for_class_numbers
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.effort import EFFORTS
from wsnlab.detect.search.front import FrontSearch, Tariff
from wsnlab.detect.splitting.plans import Plan

TOLERANCE = 0.01  # of validation macro-F1, which the chosen point may lose
PRICE_SHARES = (0, 0.1, 0.2, 0.35, 0.5, 0.75)
MOST_COUNTS = 8
FITTED_ROWS = 25_000  # in place of a classifier's own limit, since there is a fit for each point
DEFAULT_SEARCH = Step("gswo")


@dataclass(frozen=True)
class Point:
    features: list[str]
    price: float | None  # joules for each record, if the data has prices
    share: float  # of the price of all features, or else of their count
    validation_macro_f1: float
    test_macro_f1: float
    test_accuracy: float
    chosen: bool


@dataclass(frozen=True)
class Front:
    optimiser: str
    points: list[Point]  # cheapest first; the last has all features

    @property
    def chosen(self) -> Point:
        """The cheapest point whose validation score is within `TOLERANCE` of the last one's."""
        return next(point for point in self.points if point.chosen)

    def table(self) -> pd.DataFrame:
        """A row for each point: its `count` of features, its figures, and then their names."""
        table = pd.DataFrame(self.points)
        features = table.pop("features")
        table.insert(0, "count", features.map(len))
        return table.assign(features=features.map(" ".join))


def find_front(result: Evaluation, prices: Prices | None = None) -> Front:
    """Search the training rows for the best features at each price, and test each set.

    Parameters
    ----------
    result : Evaluation
        Of one fold. It gives the split, the classifier, the optimiser and the effort.
    prices : Prices, optional
        What the features cost. Without them, each feature costs the same.

    Examples
    --------
    >>> find_front(evaluate(strict(data), recipe("tree"), Settings())).chosen  # doctest: +SKIP
    """
    data = result.plan.data.without(result.trainings[0].excluded)
    names, step = data.features, result.method.selector or DEFAULT_SEARCH
    tariff = prices and _tariff(data, prices)
    if tariff and (full := tariff.price(tariff.measurements(range(len(names))))):
        priced, limits = True, [share * full for share in PRICE_SHARES]
    else:
        tariff = Tariff([frozenset([name]) for name in names], dict.fromkeys(names, 1.0))
        priced, full = False, len(names)
        counts = _counts(min(len(names), result.method.max_features or len(names)))
        limits = [count for count in counts if count < full] or counts

    def price(columns: Candidate) -> float:
        return tariff.price(tariff.measurements(columns))

    errors = _validation_errors(result, data, step, tariff, limits)
    every = tuple(range(len(names)))
    sets: list[Candidate] = []
    for columns in sorted(errors.keys() - {every}, key=lambda c: (price(c), errors[c], c)):
        if not sets or errors[columns] < errors[sets[-1]]:
            sets.append(columns)
    sets.append(every)
    chosen = next(columns for columns in sets if errors[columns] <= errors[every] + TOLERANCE)

    points = []
    for done, columns in enumerate(sets):
        result.settings.progress("Testing the front", done, len(sets))
        features = [names[k] for k in columns]
        scores = scores_with(features, result.plan, result)
        points.append(
            Point(
                features,
                price=price(columns) if priced else None,
                share=price(columns) / full,
                validation_macro_f1=1 - errors[columns],
                test_macro_f1=scores.macro_f1,
                test_accuracy=scores.accuracy,
                chosen=columns == chosen,
            )
        )
    result.settings.progress("Testing the front", len(sets), len(sets))
    return Front(step.name, points)


def scores_with(features: Sequence[str], plan: Plan, result: Evaluation) -> Scores:
    """The scores of the front's classifier, with these columns of `plan` and no search."""
    kind = result.method.classifier
    kind = replace(kind.having(kind.trial), rows=min(kind.rows or FITTED_ROWS, FITTED_ROWS))
    method = replace(result.method, classifier=kind, selector=None, tuner=None, history=False)
    data = replace(plan.data, features=tuple(features))
    return evaluate(replace(plan, data=data), method, result.settings.quiet()).scores


def collected_for(features: Sequence[str], data: Dataset) -> list[str]:
    """The columns that a network must report, for a detector to have these features."""
    own = [name for name in features if name not in data.history]
    return list(dict.fromkeys([*own, *sources(name for name in features if name not in own)]))


def _tariff(data: Dataset, prices: Prices) -> Tariff:
    def needs(feature: str) -> frozenset[str]:
        return frozenset().union(*(prices.needs.get(c, ()) for c in collected_for([feature], data)))

    return Tariff([needs(name) for name in data.features], prices.measurements)


def _counts(most: int) -> list[float]:
    """Each count up to `most`, or where those are too many, counts that grow by a factor."""
    spread = np.geomspace(1, most, min(most, MOST_COUNTS)).round()
    return np.maximum(spread, np.arange(1, len(spread) + 1)).tolist()


def _validation_errors(
    result: Evaluation, data: Dataset, step: Step, tariff: Tariff, limits: Sequence[float]
) -> Mapping[Candidate, float]:
    """No test row is looked at."""
    settings, rows = result.settings, result.plan.folds[0][0]
    classes = list(result.trainings[0].detector.classes)
    method = for_class_numbers(result.method, classes, data)
    kind, scout = method.classifier, method.scout or method.classifier
    allowance = EFFORTS[settings.effort].selection
    assert allowance.rows
    search = FrontSearch(
        kind.build(kind.trial),
        tariff,
        limits,
        draft=scout.build(scout.draft),
        optimiser=step.optimiser,
        budget=step.budget or (allowance.budget or step.population * step.iterations) // 2,
        population=allowance.population,
        rows=(allowance.rows[0], allowance.rows[-1]),
        finalists=max((allowance.finalists - 1) // 2, 1),
        random_state=settings.seed,
        n_jobs=settings.threads,
        progress=partial(settings.progress, "Searching the front"),
    )
    X, y = encoded(data, rows, method)[1], numbered(data.known_labels[rows], classes)
    return search.fit(X, y, result.plan.groups[rows]).errors_
