"""A method to the letter of its paper, and how long its searches will then take."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from wsnlab.detect.classifiers import CLASSIFIERS, Classifier
from wsnlab.detect.model.encoding import Encoding
from wsnlab.detect.model.methods import Method
from wsnlab.detect.notes import roughly
from wsnlab.detect.search.cache import timed
from wsnlab.detect.search.loop import Search
from wsnlab.detect.search.sampling import uniform
from wsnlab.detect.space import Range

# The parameters that switch off what we added to the papers' classifiers.
AS_PUBLISHED: dict[Any, Mapping[str, Any]] = {
    CLASSIFIERS["svm"].source: {"max_rows": 2**62, "max_iter": -1},
    CLASSIFIERS["elm"].source: {"uniform": True, "C": 1e4},
    CLASSIFIERS["weighted-forest"].source: {"rule": "majority"},
}
# Uniform hidden weights need a far higher C than ours do. The paper gives neither value nor range.
RANGES = {CLASSIFIERS["elm"].source: {"C": Range(0.1, 1e8, log=True)}}
PROBES, FIRST_ROWS, GROWTH, LONG_S = 4, 2000, 4, 3.0


def to_the_letter(method: Method) -> Method:
    """`method` with its paper's fitness, and with no cheaper model in any search."""
    scout = method.paper_scout and _exact(method.paper_scout)
    classifier = _exact(method.classifier)
    return replace(method, classifier=classifier, scout=scout, paper_scout=scout, as_printed=True)


def own_categories(method: Method, columns: Sequence[Encoding]) -> Method:
    """`method`, with CatBoost told which columns are categories (GSWO, section 4.3)."""
    positions = [k for k, column in enumerate(columns) if column.categories is not None]

    def told(kind: Classifier) -> Classifier:
        is_catboost = kind.source == CLASSIFIERS["catboost"].source
        return kind.having({"cat_features": positions}) if is_catboost and positions else kind

    scout = method.scout and told(method.scout)
    return replace(method, classifier=told(method.classifier), scout=scout)


def forecast(searches: Sequence[Search], X: np.ndarray, y: np.ndarray, threads: int) -> str:
    """What to tell the user before these searches start."""
    seconds = sum(search.budget * _seconds_a_fit(search, X, y) for search in searches) / threads
    budget = sum(search.budget for search in searches)
    text = (
        f"{budget:,} evaluations on {len(y):,} rows will take up to about {roughly(seconds)}. "
        "It is often far less, since no candidate is fitted twice. `rows=` shortens it."
    )
    resumes = all(search.resume for search in searches)
    return f"{text} If stopped, the same command resumes." if resumes else text


def _exact(kind: Classifier) -> Classifier:
    source = kind.source if kind.shipped else None
    params = {**AS_PUBLISHED.get(source, {}), **kind.params}
    space = {**kind.space, **RANGES.get(source, {})}
    return replace(kind, params=params, space=space, draft={}, trial={}, judge={})


def _seconds_a_fit(search: Search, X: np.ndarray, y: np.ndarray) -> float:
    """Random candidates are timed on growing samples, and the growth is carried on to all rows."""
    rows, seconds = 0, list[float]()
    while rows < len(y) and (len(seconds) < 2 or seconds[-1] < LONG_S):
        rows = min(GROWTH * rows or FIRST_ROWS, len(y))
        part = uniform(y, 0).draw(rows).rows
        objective = search.cheap_objective(search.samples(X[part], y[part]))
        seconds.append(fmean(timed(objective, each).seconds for each in search.some(PROBES)))
    if rows == len(y):
        return seconds[-1]
    power = np.clip(math.log(seconds[-1] / max(seconds[-2], 1e-6), GROWTH), 1, 2)
    return seconds[-1] * (len(y) / rows) ** float(power)
