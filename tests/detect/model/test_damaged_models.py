"""A model with sound checksums and unsound contents is refused, and never run."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import (
    BaggingClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.classifiers import CLASSIFIERS
from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import Encoding
from wsnlab.detect.model.fitting import prepared

X = np.random.default_rng(0).normal(size=(120, 3)).astype(np.float32)
Y = np.digitize(X[:, 0] + X[:, 1], [-0.5, 0.5])
TREE, HISTOGRAM = DecisionTreeClassifier(), HistGradientBoostingClassifier(max_iter=1)
BOOSTING = GradientBoostingClassifier(n_estimators=1)


def detector_of(estimator):
    model = prepared(clone(estimator), 0, 1).fit(X, Y)
    columns = tuple(map(Encoding, "abc"))
    return Detector("test", columns, ("x", "y", "z"), "x", Fitted(model, np.arange(3), 3))


def refuses(detector, folder):
    detector.save(folder / "damaged")
    with pytest.raises(DataError, match="is damaged"):
        Detector.load(folder / "damaged")


def opens(detector, folder):
    detector.save(folder / "sound")
    table = pd.DataFrame(X, columns=list("abc"))
    assert (Detector.load(folder / "sound").predict(table) == detector.predict(table)).all()


def first(array, value):
    array[0] = value


def cut(model, name):
    setattr(model, name, getattr(model, name)[..., :-1].copy())


@pytest.mark.parametrize(
    ("estimator", "damage"),
    [
        (TREE, lambda m: first(m.tree_.children_left, 10**8)),
        (TREE, lambda m: first(m.tree_.children_right, 0)),
        (TREE, lambda m: first(m.tree_.feature, 3)),
        (
            make_pipeline(StandardScaler(), BaggingClassifier(n_estimators=2)),
            lambda m: first(m[-1][1].tree_.children_right, -7),
        ),
        (BOOSTING, lambda m: first(m.estimators_[0, 2].tree_.feature, -2)),
        (BOOSTING, lambda m: setattr(m, "estimators_", np.tile(m.estimators_, 2))),
        (HISTOGRAM, lambda m: first(m._predictors[0][1].nodes["left"], 10**8)),
        (HISTOGRAM, lambda m: first(m._predictors[0][1].nodes["is_categorical"], 1)),
        (SVC(), lambda m: cut(m, "_dual_coef_")),
        (KNeighborsClassifier(algorithm="brute"), lambda m: first(m._y, 10**8)),
        (KNeighborsClassifier(), lambda m: first(m._tree.get_arrays()[1], 10**8)),
        (LogisticRegression(), lambda m: cut(m, "coef_")),
    ],
)
def test_a_wrong_index_or_shape_is_refused(estimator, damage, tmp_path):
    detector = detector_of(estimator)
    opens(detector, tmp_path)
    damage(detector.fitted.model)
    refuses(detector, tmp_path)


@pytest.mark.parametrize("field", ["left_child", "split_feature"])
def test_a_lightgbm_tree_is_checked_before_it_is_read(field, tmp_path, monkeypatch):
    lightgbm = pytest.importorskip("lightgbm")
    detector = detector_of(CLASSIFIERS["lightgbm"].build({"n_estimators": 2}))
    opens(detector, tmp_path)
    text = detector.fitted.model.booster_.model_to_string()
    text = re.sub(rf"({field}=(-\d )*)\d", r"\g<1>9", text, count=1)
    monkeypatch.setattr(lightgbm.Booster, "model_to_string", lambda *_, **__: text)
    refuses(detector, tmp_path)


@pytest.mark.parametrize("field", [b"left_children", b"split_indices", b"tree_info"])
def test_an_xgboost_tree_is_checked_before_it_is_read(field, tmp_path, monkeypatch):
    xgboost = pytest.importorskip("xgboost")
    detector = detector_of(CLASSIFIERS["xgboost"].build({"n_estimators": 2}))
    opens(detector, tmp_path)
    state = detector.fitted.model.get_booster().__getstate__()
    raw = state["handle"]
    raw[raw.index(b"#L", raw.index(field)) + 11] = 100  # in the first number after the count
    monkeypatch.setattr(xgboost.Booster, "__getstate__", lambda _: state)
    refuses(detector, tmp_path)


@pytest.mark.parametrize("estimator", [TREE, CLASSIFIERS["catboost"].build({"iterations": 2})])
@pytest.mark.parametrize(
    "change",
    [
        {"columns": tuple(map(Encoding, "ab"))},
        {"columns": tuple(map(Encoding, "abcd"))},
        {"columns": tuple(map(Encoding, "aab"))},
        {"classes": ("x", "y")},
        {"classes": ("w", "x", "y", "z")},
    ],
)
def test_a_manifest_that_disagrees_with_its_classifier_is_refused(estimator, change, tmp_path):
    refuses(replace(detector_of(estimator), **change), tmp_path)


def test_the_manifest_records_the_version_of_skops(tmp_path):
    import skops

    detector_of(TREE).save(tmp_path / "model")
    manifest = json.loads((tmp_path / "model/manifest.json").read_bytes())
    assert manifest["versions"]["skops"] == skops.__version__
