"""Weights, labels and parameters reach a user's estimator meaning what they meant."""

import warnings

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import (
    BaggingClassifier,
    ExtraTreesClassifier,
    RandomForestClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from wsnlab import api
from wsnlab.detect.classifiers.weighted_forest import WeightedForest
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.errors import DataError
from wsnlab.detect.model.fitting import fit, takes_hard_rows
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train
from wsnlab.detect.optimisers.gswo import GSWO
from wsnlab.output import versions

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 4)).astype(np.float32)
SECOND = (X[:, 0] + RNG.normal(size=200) > 0) * 1
SEARCH = {"budget": 2, "population": 2, "random_state": 0}


def trained(method, labels, normal=None):
    table, rows = pd.DataFrame(X, columns=list("abcd")), np.arange(len(X))
    data = Dataset(table, tuple(table), np.array(labels.tolist(), object), normal)
    return train(data, rows, rows, recipe(method), Settings("Quick")).detector, table


@pytest.mark.parametrize(
    "forest",
    [
        RandomForestClassifier(15, random_state=0),
        ExtraTreesClassifier(15, bootstrap=True, random_state=0),
        BaggingClassifier(n_estimators=15, random_state=0),
        WeightedForest(15, random_state=0),
    ],
)
def test_a_forest_learns_the_rare_rows_that_weigh_little(forest):
    y = (X[:, 0] > 1.2) * 1
    model = fit(forest, X, y, np.where(y, 1.0, 1000.0), 2)
    assert model.predict(X)[y == 1].mean() > 0.9


@pytest.mark.parametrize("inner", [RandomForestClassifier(), KNeighborsClassifier()])
def test_weights_that_a_part_would_misread_or_lose_mean_a_uniform_draw(inner):
    assert not takes_hard_rows(CalibratedClassifierCV(inner))
    assert takes_hard_rows(CalibratedClassifierCV(GaussianNB()))


def test_balanced_classes_are_balanced_in_the_data_and_not_in_the_sample():
    stump = DecisionTreeClassifier(class_weight="balanced", min_samples_split=1000)
    model = fit(stump, X, SECOND, np.where(SECOND, 1.0, 30.0), 2)
    assert model.probabilities(X[:1])[0] == pytest.approx([0.5, 0.5])


def by_label(first, second):
    weighted = LogisticRegression(class_weight={first: 50})
    return [
        weighted,
        make_pipeline(StandardScaler(), weighted),
        GridSearchCV(LogisticRegression(), {"class_weight": [{second: 50}]}, cv=2),
        GaussianNB(priors=[0.95, 0.05]),
        DummyClassifier(strategy="constant", constant=first),
    ]


@pytest.mark.parametrize("case", range(5))
@pytest.mark.parametrize("names", [(1, 2), (0, 1), ("Flood", "Normal")])
def test_a_parameter_names_the_class_that_it_would_in_a_plain_fit(names, case):
    y, estimator = np.array(names)[SECOND], by_label(*names)[case]
    detector, table = trained(estimator, y, normal=names[1])
    assert detector.predict(table).tolist() == estimator.fit(X, y).predict(X).tolist()


@pytest.mark.parametrize("names", [(1, 2), ("Flood", "Normal")])
def test_the_tuner_and_the_selector_weigh_classes_as_a_grid_search_does(names):
    y, estimator = (
        np.array(names)[SECOND],
        LogisticRegression(class_weight={names[0]: 50}, n_jobs=2),
    )
    with warnings.catch_warnings(action="error"):
        tuner = api.Tuner(estimator, {"C": api.Range(1.0, 1.001)}, n_jobs=2, **SEARCH).fit(X, y)
        selector = api.Selector(estimator, metric="accuracy", size_weight=0, **SEARCH).fit(X, y)
    grid = GridSearchCV(estimator.set_params(n_jobs=None), {"C": [1.0]}, cv=2).fit(X, y)
    assert tuner.predict(X).tolist() == grid.predict(X).tolist()
    assert selector.trace_.cost == pytest.approx(SECOND.mean(), abs=0.05)  # all called the first


@pytest.mark.parametrize("wrap", [OneVsRestClassifier, lambda one: VotingClassifier([("a", one)])])
def test_an_ensemble_that_numbers_the_classes_itself_keeps_its_own_numbers(wrap):
    y, estimator = SECOND + 1, wrap(LogisticRegression(class_weight={1: 50}))
    detector, table = trained(estimator, y, normal=2)
    assert detector.predict(table).tolist() == estimator.fit(X, y).predict(X).tolist()


def test_class_numbers_still_name_named_classes_and_a_misspelt_name_is_refused():
    y = np.array(["Normal", "Flood"])[SECOND]
    detector, table = trained(LogisticRegression(class_weight={1: 50}), y, "Normal")
    assert np.mean(detector.predict(table) == "Flood") > 0.9
    with pytest.raises(DataError, match="'Flod', which is no class"):
        trained(LogisticRegression(class_weight={"Flod": 50}), y, "Normal")


def test_catboost_takes_its_class_weights_by_label():
    boost = CatBoostClassifier(iterations=20, class_weights={1: 50, 2: 1}, verbose=False)
    detector, table = trained(boost, SECOND + 1, normal=2)
    assert np.mean(detector.predict(table) == 1) > 0.9


def test_probabilities_are_read_in_the_order_of_the_estimators_own_classes():
    model = fit(LogisticRegression(), X, SECOND, np.ones(200), 2)
    model.model.classes_ = np.array([1, 0])
    assert model.predict(X).tolist() == model.model.predict(X).tolist()


def test_a_weight_stays_with_its_class_in_a_fold_that_lacks_another():
    model = fit(LogisticRegression(class_weight={0: 9, 1: 50}), X, SECOND + 1, np.ones(200), 3)
    assert np.mean(model.predict(X) == 1) > 0.9


@pytest.mark.parametrize("optimiser", ["GSWO", GSWO])
def test_gswo_searches_bits_however_it_is_named(optimiser):
    tried = []
    space, note = {"C": api.Range(1.0, 2.0, bits=1)}, lambda p: tried.append(p["C"]) or p
    api.Tuner(LogisticRegression(), space, optimiser=optimiser, trim=note, **SEARCH).fit(X, SECOND)
    assert set(tried) <= {1.0, 2.0}


def test_a_size_limit_keeps_the_parameters_or_refuses_them():
    tree = DecisionTreeClassifier(max_depth=1, class_weight={1: 50})
    detector, table = trained(recipe(tree, max_bytes=4096), SECOND + 1)
    assert detector.predict(table).tolist() == tree.fit(X, SECOND + 1).predict(X).tolist()
    boost = CatBoostClassifier(iterations=3, depth=2, verbose=False)
    model = trained(recipe(boost, max_bytes=4096), SECOND)[0].fitted.model
    assert model.get_tree_leaf_counts().tolist() == [4, 4, 4]
    for other in (ExtraTreeClassifier(), CatBoostClassifier(rsm=0.5)):
        with pytest.raises(DataError, match="`max_bytes=`"):
            recipe(other, max_bytes=4096)


@pytest.mark.parametrize(
    ("estimator", "chosen"),
    [
        (make_pipeline(StandardScaler(), SelectKBest(k=1), GaussianNB()), ["a"]),
        (RFE(LogisticRegression(), n_features_to_select=1), ["a"]),
        (make_pipeline(StandardScaler(), GaussianNB()), list("abcd")),
        (make_pipeline(PCA(3), SelectKBest(k=1), GaussianNB()), None),
        (CalibratedClassifierCV(make_pipeline(SelectKBest(k=1), GaussianNB()), cv=2), None),
    ],
)
def test_the_chosen_features_are_those_that_the_estimator_keeps(estimator, chosen):
    assert trained(estimator, SECOND)[0].chosen == chosen


def test_the_note_on_gaps_counts_the_rows_that_have_one():
    detector, table = trained("tree", SECOND)
    table.loc[3, ["a", "b"]] = np.nan
    assert detector.gaps(table[:20])[0].startswith("In 1 of 20 rows")


@pytest.mark.parametrize(
    ("library", "method"),
    [("lightgbm", {}), ("xgboost", {}), ("optuna", {"method": "tree", "tuner": "optuna"})],
)
def test_an_optional_library_is_recorded_only_where_it_is_used(library, method):
    installed = pytest.importorskip(library).__version__
    assert versions(recipe(**method or {"method": library}).modules)[library] == installed
    assert library not in versions(recipe("tree").modules)
