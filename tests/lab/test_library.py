"""The library as a notebook uses it: tables in memory, typed results, and recipes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from wsnlab import api, sim
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.methods import METHODS

pytestmark = pytest.mark.usefixtures("blank_figures", "command")  # `command` gives a folder


@pytest.fixture(scope="module")
def frame():
    runs = sim.simulate_runs(sim.load_scenario("default", ["runs=3", "rounds=8"]))
    return pd.concat([run.records for run in runs])


def test_a_path_a_dataframe_and_a_dataset_give_the_same_result(planted, planted_file):
    shuffled_index = planted.set_axis(planted.index[::-1])
    first, *others = (
        api.detect(data, method="tree")
        for data in (planted_file, shuffled_index, api.read(planted_file))
    )
    for other in others:
        pd.testing.assert_frame_equal(other.predictions, first.predictions)
    written = pd.read_csv(first.folder / "predictions.csv")
    assert written["predicted"].tolist() == first.predictions["predicted"].tolist()
    assert first.tables["confusion"].to_numpy().sum() == first.summary["rows"]
    assert set(first.figures) == {path.stem for path in (first.folder / "figures").iterdir()}
    assert first.figures["roc"].axes[0].get_xlabel() == "False positive rate"


def test_a_dataframe_of_records_keeps_its_ground_truth_out_and_its_runs_apart(frame):
    before = frame.copy()
    result = api.detect(frame, method="tree")
    assert not [name for name in result.model.features if name.startswith("true_")]
    assert frame["run"].iloc[result.predictions["row"]].nunique() == 1
    pd.testing.assert_frame_equal(frame, before)
    again = api.predict(result.model, frame)  # only the run that it never saw is scored
    assert again.summary["macro_f1"] == result.summary["macro_f1"]
    scored = api.score(result.predictions, api.read(frame))
    assert scored.summary["macro_f1"] == result.summary["macro_f1"]
    assert api.export(result.model).summary["features"] == result.model.features
    assert api.inspect(frame).runs == 3


def test_detect_takes_what_its_command_takes_as_often_as_a_notebook_asks(planted):
    Path("noted.py").write_text("from sklearn.tree import *\ndetector = DecisionTreeClassifier()")
    for _ in range(2):
        result = api.detect(planted, method="noted.py", selector="random", budget=9, max_features=2)
        assert len(result.model.features) <= 2


def test_a_test_table_that_is_the_training_table_is_refused(planted):
    with pytest.raises(DataError):
        api.detect(planted, test=planted.copy(), method="tree")


def test_a_dataset_takes_binary_and_drop_and_refuses_what_only_a_read_can_do(planted):
    data = api.read(planted)
    again = api.read(data, binary=True, drop="u")
    assert (set(again.labels), "u" in again.features) == ({"Normal", "Attack"}, False)
    with pytest.raises(DataError, match="Give `label=` to that read"):
        api.detect(data, label="kind")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((3, 3)), "not ndarray"),
        (pd.DataFrame(), "no rows"),
        (pd.Series([1, 2]), "A Series cannot be read"),
        (pd.DataFrame({"a": [1, "x", 2.5] * 9, "b": 1}), "which column is its label"),
    ],
)
def test_what_is_no_table_gets_one_message(data, message):
    with pytest.raises(DataError, match=message):
        api.read(data)


@pytest.mark.usefixtures("tiny_models")
@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].selector])
def test_each_papers_method_is_a_classifier_that_learns(planted, name):
    X, y = planted[["a", "b"] + ["kind"] * ("sma" not in name)][:400], planted["label"][:400]
    scores = cross_val_score(api.recipe(name, selector="none"), X, y, cv=2, error_score="raise")
    assert scores.min() > 0.75  # "Normal" alone gets 0.68


def test_a_recipe_selects_within_a_pipeline_and_a_grid_search(planted):
    X, y = planted[list("uavwb")].to_numpy(), planted["label"].map({"Normal": 7}).fillna(3)
    pipeline = make_pipeline(StandardScaler(), api.recipe("tree", selector="genetic", budget=30))
    search = GridSearchCV(pipeline, {"recipe__max_features": [1, 2]}, cv=2).fit(X, y)
    fitted = search.best_estimator_[-1]
    assert fitted.detector_.features == ["x1", "x4"]
    assert fitted.classes_.tolist() == [3, 7]
    assert (search.predict_proba(X)[:, 0] > 0.5).tolist() == (y == 3).tolist()
    assert not hasattr(clone(fitted), "detector_")


def test_a_recipe_with_history_takes_its_places_from_the_table_and_not_as_features(frame):
    X = frame[["run", "round", "node", "head", "is_ch", "adv_s"]]
    fitted = api.recipe("tree", history=True).fit(X, frame["label"])
    assert "adv_s.mean" in fitted.detector_.features
    assert not {"run", "round", "node", "head"} & set(fitted.detector_.features)
    assert fitted.score(X, frame["label"]) > 0.95


def test_normal_only_answers_in_the_callers_labels(planted):
    X = planted[["a", "b"]].assign(a=lambda table: table["a"] + 9 * (table["a"] > 0.8))
    y = np.where(planted["a"] > 0.8, "Attack!", "benign")
    assert api.recipe("normal-only").fit(X, y).score(X, y) > 0.97


class FollowsItsHead(BaseEstimator):
    """Right only if the links are: it gives each row the first feature of its head."""

    def fit(self, X, y, context):
        self.rounds_ = len(set(zip(context.run, context.round, strict=True)))
        return self

    def predict(self, X, context):
        answer = np.zeros(len(X), int)
        answer[context.links[:, 0]] = X[context.links[:, 1], 0]
        return answer


def test_a_classifier_that_asks_gets_whole_rounds_and_the_links_between_their_rows(frame):
    frame = frame.reset_index(drop=True)
    odd = (frame["is_ch"] == 1) & (frame["node"] % 2 == 1)
    marked = frame[odd].set_index(["run", "round", "node"]).index
    follows = frame.set_index(["run", "round", "head"]).index.isin(marked)
    follows &= frame["head"] != frame["node"]
    table = frame.assign(is_ch=odd * 1.0, label=np.where(follows, "Odd", "Normal"))
    result = api.detect(table, method=FollowsItsHead())
    assert (result.summary["macro_f1"], result.model.estimator.rounds_) == (1, 16)
    assert api.predict(result.model, table).summary["macro_f1"] == 1
    with pytest.raises(DataError, match="break this classifier's context"):
        api.recipe(FollowsItsHead(), selector="gswo")


def test_a_table_without_places_has_no_context(planted):
    with pytest.raises(DataError, match="no run or round or node"):
        api.detect(planted, method=FollowsItsHead())
