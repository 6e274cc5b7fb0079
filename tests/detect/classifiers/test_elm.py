import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from wsnlab.detect.classifiers import base
from wsnlab.detect.classifiers.elm import ExtremeLearningMachine


def test_output_weights_solve_the_weighted_problem_across_blocks(monkeypatch):
    monkeypatch.setattr(base, "BLOCK_CELLS", 30 * 7)
    X = np.random.default_rng(0).normal(size=(100, 4))
    y = np.repeat([0, 1], [90, 10])
    elm = ExtremeLearningMachine(hidden=30, C=2, balance=0.5, random_state=0).fit(X, y)
    assert elm.class_costs_.tolist() == [2, 6]  # 2 x sqrt(90 / 10)
    hidden = np.maximum(X @ elm.input_weights_ + elm.biases_, 0)
    ridge = Ridge(alpha=1, fit_intercept=False).fit(hidden, 2 * y - 1, np.where(y, 6, 2))
    assert elm.output_weights_[:, 1] == pytest.approx(ridge.coef_, abs=1e-8)


def test_a_higher_cost_finds_more_of_the_rare_class():
    X, y = make_classification(3000, n_features=5, weights=[0.95], class_sep=0.5, random_state=0)
    plain, balanced = (
        ExtremeLearningMachine(50, balance=balance, random_state=0)
        .fit(X[:2000], y[:2000])
        .predict(X[2000:][y[2000:] == 1])
        for balance in (0, 1)
    )
    assert balanced.mean() > plain.mean() + 0.1


def test_it_reaches_the_papers_accuracy_on_wsn_ds(public_data):
    table = pd.read_csv(public_data / "wsn-ds" / "WSN-DS.csv").rename(columns=str.strip)
    y = table.pop("Attack type").factorize()[0]
    X = table.drop(columns=["id", "Time", "who CH"])
    train, test, y_train, y_test = train_test_split(X, y, test_size=0.2, random_state=0)
    scaler = MinMaxScaler().fit(train)
    elm = ExtremeLearningMachine(random_state=0).fit(scaler.transform(train), y_train)
    assert elm.score(scaler.transform(test), y_test) >= 0.9907
