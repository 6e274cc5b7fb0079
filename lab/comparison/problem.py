"""One dataset as a problem for optimisers: a fitness on its training rows, and a test score."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, combinations
from pathlib import Path

import numpy as np

from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import without_labels
from wsnlab.detect.evaluation.verdicts import class_order, mismatch, numbered
from wsnlab.detect.model.encoding import encode
from wsnlab.detect.model.methods import Method
from wsnlab.detect.model.training import encoded, for_class_numbers
from wsnlab.detect.search import Candidate
from wsnlab.detect.search.loop import Search
from wsnlab.detect.search.objective import Objective
from wsnlab.detect.search.validation import Rows, Validation
from wsnlab.detect.selector import Selector
from wsnlab.detect.splitting.plans import Plan
from wsnlab.detect.tuner import Tuner

TESTED_ROWS = 20_000  # that a run's winner learns from, before it is tested


@dataclass(frozen=True)
class Rules:
    """What is the same for every optimiser and every dataset."""

    tune: bool
    budget: int
    population: int
    rows: int
    metric: str
    size_weight: float
    max_features: int | None
    seed: int  # of the split and the samples


@dataclass(frozen=True)
class Problem:
    """It holds samples, and not the dataset, so it is cheap to send to a worker."""

    search: Search  # says what a position means
    fitness: Objective
    test: Objective
    features: tuple[str, ...]
    split: str
    file: Path | None  # in which the fitnesses are kept

    @property
    def no_search(self) -> Candidate:
        """The default parameters, or all features."""
        return () if isinstance(self.search, Tuner) else tuple(range(len(self.features)))

    @property
    def subset_count(self) -> int:
        return sum(math.comb(len(self.features), size) for size in self._sizes)

    def subsets(self) -> Iterator[Candidate]:
        return chain(*(combinations(range(len(self.features)), size) for size in self._sizes))

    def described(self, candidate: Candidate) -> str:
        if isinstance(self.search, Tuner):
            return " ".join(f"{name}={value}" for name, value in candidate)
        return " ".join(self.features[k] for k in candidate)

    @property
    def _sizes(self) -> range:
        most = getattr(self.search, "max_features", None) or len(self.features)
        return range(1, min(most, len(self.features)) + 1)


def problem_of(plan: Plan, method: Method, rules: Rules, threads: int) -> Problem:
    """Only `test` sees a test row."""
    [(rows, held)] = plan.folds
    data = without_labels(plan.data, rows)
    labels, truth = data.known_labels[rows], plan.test.known_labels[held]
    classes, found = (class_order(each, data.normal) for each in (labels, truth))
    if fault := mismatch(classes, found):
        raise DataError(fault)
    method = for_class_numbers(method, classes, data)
    columns, X = encoded(data, rows, method)
    search = _search(method, rules).set_params(n_jobs=threads, resume=method.classifier.shipped)
    samples = search.samples(X, numbered(labels, classes), plan.groups[rows])
    fitness = search.objective(samples, search.estimator, rules.rows, folds=1)

    if not all(len(part.y) for part in fitness.validation.folds[0]):
        raise DataError(f"{data.name} has too few training rows to validate on. Give more data.")

    classes += [name for name in found if name not in classes]
    unseen, ones = encode(plan.test.table, columns, held), np.ones(len(held))
    fold = (
        samples.rows(samples.training(max(TESTED_ROWS, rules.rows), search.estimator)),
        Rows(unseen, numbered(truth, classes), ones, np.zeros(len(held), int)),
    )
    test = replace(fitness, validation=Validation((fold,), len(classes)))
    return Problem(search, fitness, test, data.features, plan.description, search.file_of(fitness))


def _search(method: Method, rules: Rules) -> Search:
    kind = method.classifier
    search: Search = Selector(kind.build(kind.draft), max_features=rules.max_features)
    if rules.tune:
        search = Tuner(kind.build(kind.draft), kind.space, trim=kind.trim)
    return search.set_params(
        budget=rules.budget,
        population=rules.population,
        metric=rules.metric,
        size_weight=rules.size_weight,
        random_state=rules.seed,
    )
