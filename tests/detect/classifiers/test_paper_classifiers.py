"""What the ELM, the SVM and the weighted forest must all do."""

import numpy as np
import pytest
import skops.io
from sklearn.base import clone
from sklearn.datasets import make_blobs, make_moons
from sklearn.utils.estimator_checks import parametrize_with_checks

from wsnlab.detect.classifiers.elm import ExtremeLearningMachine
from wsnlab.detect.classifiers.svm import SampledSVM
from wsnlab.detect.classifiers.weighted_forest import WeightedForest
from wsnlab.detect.errors import DataError

MODELS = [
    ExtremeLearningMachine(hidden=40),
    SampledSVM(C=1),
    WeightedForest(n_estimators=5),
    WeightedForest(n_estimators=5, rule="majority"),
]
every = pytest.mark.parametrize("model", MODELS, ids=repr)


def bootstrap_is_random(model):
    reason = "as in scikit-learn's own forest, weights and repeats give different bootstraps"
    check = "check_sample_weight_equivalence_on_dense_data"
    return {check: reason} if isinstance(model, WeightedForest) else {}


@parametrize_with_checks(MODELS, expected_failed_checks=bootstrap_is_random)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@every
def test_it_learns_a_curved_boundary_and_is_the_same_when_saved(model):
    X, y = make_moons(600, noise=0.1, random_state=0)
    model = clone(model).set_params(random_state=0).fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.95
    saved = skops.io.dumps(model)
    ours = f"{type(model).__module__}.{type(model).__name__}"
    loaded = skops.io.loads(saved, trusted=[ours, "sklearn.tree._tree.Tree"])
    assert (loaded.predict_proba(X) == model.predict_proba(X)).all()


@pytest.mark.parametrize("model", MODELS[:2], ids=repr)
@pytest.mark.parametrize("apart", [1, 2, 4])
def test_it_is_about_as_sure_as_it_is_right_on_new_rows(model, apart):
    X, y = make_blobs(4000, centers=[[0], [apart]], random_state=0)
    model = clone(model).set_params(random_state=0).fit(X[:1000], y[:1000])
    confidence = model.predict_proba(X[1000:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[1000:], y[1000:]), abs=0.03)


@every
def test_constant_columns_and_a_class_of_one_row_are_no_trouble(model):
    X = np.column_stack([np.arange(41.0), np.full(41, 0.1)])
    y = np.array(20 * ["low"] + 20 * ["high"] + ["once"])
    model = clone(model).set_params(random_state=0)
    assert model.fit(X, y).predict([[5, 0.1], [30, 0.1]]).tolist() == ["low", "high"]
    assert np.isfinite(model.fit(X[:, 1:], y).predict_proba([[7]])).all()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ExtremeLearningMachine(activation="step"), "activation is one of"),
        (ExtremeLearningMachine(hidden=0), "must be positive"),
        (SampledSVM(kernel="linear"), "kernel is one of"),
        (SampledSVM(C=0), "must be positive"),
        (WeightedForest(rule="paper"), "rule is one of"),
    ],
)
def test_a_bad_setting_is_named(model, message):
    with pytest.raises(DataError, match=message):
        model.fit([[0], [1]], [0, 1])
