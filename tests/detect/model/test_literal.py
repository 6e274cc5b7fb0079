"""`--effort literal`: the paper's fitness, model, scaling, rows and budget, and resuming."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from sklearn.tree import DecisionTreeClassifier

from wsnlab import api
from wsnlab.detect.model import literal
from wsnlab.detect.model.encoding import encode
from wsnlab.detect.model.methods import METHODS, recipe
from wsnlab.detect.model.training import Settings, selector_of, train, tuner_of
from wsnlab.detect.search import validation
from wsnlab.detect.selector import Selector

LITERAL = Settings("literal")


@pytest.fixture
def data(planted_file):
    return api.read(planted_file)


def trained(data, method, settings=LITERAL):
    rows = np.arange(len(data))
    return train(data, rows, rows, method, settings)


def test_gswo_has_the_settings_of_its_paper():
    method = literal.to_the_letter(METHODS["gswo-catboost"])
    selector, tuner = selector_of(method, LITERAL), tuner_of(method, LITERAL)
    model = selector.draft.get_params()
    assert (model["iterations"], model["depth"], model["learning_rate"]) == (500, 2, 0.05)
    # 30 whales, and then 30 or 40 times 30 whales and 20 children
    assert (selector.budget, tuner.budget, selector.population) == (1530, 2030, 30)
    assert {(each.metric, each.size_weight) for each in (selector, tuner)} == {("accuracy", 0.1)}
    assert (tuner.trim, tuner.patience, tuner.draft.get_param("border_count")) == (None,) * 3


def test_the_fitness_is_the_plain_error_on_a_fifth_of_all_rows_scaled_by_min_max(data):
    done = trained(data, recipe("sma-tree", budget=20))
    X, y = encode(data.table, done.detector.columns), pd.factorize(data.labels)[0]
    numbers = [k for k, column in enumerate(done.detector.columns) if column.categories is None]
    raw = data.table[[done.detector.features[k] for k in numbers]]
    assert X[:, numbers] == pytest.approx(minmax_scale(raw), abs=1e-6)
    seed = np.random.RandomState(0).randint(2**31)
    held = validation.sides(X, y, np.arange(len(y)), seed, (1, 4)) == 0
    assert held.mean() == pytest.approx(0.2, abs=0.005)
    knn = KNeighborsClassifier(20).fit(X[~held], y[~held])
    assert done.selection.cost == min(done.selection.costs)
    assert done.selection.cost == pytest.approx(1 - knn.score(X[held], y[held]), abs=0.004)


@pytest.mark.usefixtures("tiny_models")
def test_catboost_encodes_categories_itself_and_its_model_opens_again(planted, tmp_path):
    table = planted.assign(label=np.where(planted["kind"] == "udp", "Flood", "Normal"))
    table.loc[::7, "label"] = "Normal"  # or `kind` would be taken for a second label
    table[["u", "v", "kind", "label"]].to_csv(tmp_path / "a.csv", index=False)
    data = api.read(tmp_path / "a.csv")
    trained(data, recipe("gswo-catboost", budget=5)).detector.save(tmp_path / "model")
    detector = api.Detector.load(tmp_path / "model")
    assert detector.fitted.model.get_cat_feature_indices() == [detector.features.index("kind")]
    assert (detector.predict(data.table) == "Flood").tolist() == (table["kind"] == "udp").tolist()


def test_a_stopped_search_resumes_and_ends_as_if_never_stopped(planted, tmp_path, monkeypatch):
    monkeypatch.setenv("WSNLAB_CACHE", str(tmp_path))
    X, y, fits, confusion = (
        planted[list("uavwbxy")],
        planted["label"],
        [],
        validation.Validation.confusion,
    )

    def counted(*arguments):
        if len(fits) == stop_at:
            raise KeyboardInterrupt
        fits.append(arguments[-1])
        return confusion(*arguments)

    def search(resume, depth=3):
        tree = DecisionTreeClassifier(max_depth=depth)
        return Selector(tree, budget=30, rows=None, resume=resume, random_state=0).fit(X, y).trace_

    whole, stop_at = search(resume=False), 10
    monkeypatch.setattr(validation.Validation, "confusion", counted)
    with pytest.raises(KeyboardInterrupt):
        search(resume=True)
    [file] = tmp_path.glob("searches/*")
    file.write_bytes(file.read_bytes()[:-4])  # the last line was cut short
    stop_at = None
    assert search(resume=True).costs == whole.costs
    assert len(fits) == whole.distinct + 1
    other = search(resume=True, depth=1)  # another model must not get those costs
    assert len(fits) == whole.distinct + 1 + other.distinct


def test_the_time_is_announced_before_the_search_starts(data):
    events = []
    settings = replace(LITERAL, announce=events.append, progress=lambda *step: events.append(step))
    trained(data, recipe("sma-tree", budget=3), settings)
    assert re.search(r"3 evaluations on 1,500 rows .* \d+ seconds.* resumes", events[0])


def test_a_cost_that_grows_with_the_square_of_the_rows_is_carried_on_to_all(monkeypatch):
    def quadratic(objective, candidate):
        rows = sum(len(part.y) for part in objective.validation.folds[0])
        return type("Entry", (), {"seconds": (rows / 2000) ** 2})

    monkeypatch.setattr(literal, "timed", quadratic)
    search = Selector(DecisionTreeClassifier(), budget=72, rows=None)
    X, y = np.arange(40_000.0)[:, None], np.arange(40_000) % 2
    assert "about 4 hours" in literal.forecast([search], X, y, threads=2)  # 72 x 400 s / 2
