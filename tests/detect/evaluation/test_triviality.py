from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.evaluation.triviality import triviality


def dataset(attack, **columns):
    labels = np.where(attack, "Attack", "Normal").astype(object)
    return Dataset(pd.DataFrame(columns), tuple(columns), labels, "Normal")


def test_one_threshold_finds_half_of_what_two_levels_find():
    a, b, noise = np.array(list(product(range(4), range(10), range(3)))).T
    data = dataset((a == 0) & (b >= 8), noise=noise, a=a, b=b)
    found = triviality(data, data)["Attack"]
    # b > 7.5 flags 24 rows, among them all 6 attacks.
    assert (found.column, found.threshold_f1, found.tree_f1) == ("b", 2 * 6 / (24 + 6), 1)


@pytest.mark.parametrize("attacks", [[0, 1], [8, 9]])
@pytest.mark.parametrize("missing_is_attack", [False, True])
def test_missing_values_go_to_the_side_that_suits_them(attacks, missing_is_attack):
    a = np.array([*range(10), np.nan, np.nan])
    data = dataset(np.isin(a, attacks) | (np.isnan(a) & missing_is_attack), a=a)
    assert triviality(data, data)["Attack"].threshold_f1 == 1


def test_no_threshold_and_no_ordinary_tree_fits_noisy_rows_better():
    rng = np.random.default_rng(3)
    X = rng.integers(20, size=(400, 3))
    attack = X[:, 0] - X[:, 1] + rng.normal(0, 4, 400) > 10
    data = dataset(attack, **dict(zip("abc", X.T, strict=True)))
    found = triviality(data, data)["Attack"]
    rules = [(x > cut) == side for x in X.T for cut in range(20) for side in (False, True)]
    best = max(2 * (rule & attack).sum() / (rule.sum() + attack.sum()) for rule in rules)
    assert found.threshold_f1 == pytest.approx(best)
    for weights in (None, "balanced"):
        tree = DecisionTreeClassifier(max_depth=2, class_weight=weights).fit(X, attack)
        assert found.tree_f1 >= f1_score(attack, tree.predict(X))


@pytest.mark.parametrize("group", ["run", "node"])
def test_a_rule_is_scored_on_other_runs_or_else_on_other_nodes(group):
    a, number = np.tile(np.arange(10), 2), np.repeat([0, 1], 10)
    data = dataset(np.where(number, a < 2, a > 7), a=a)
    data = replace(data, **{"run": np.zeros(20, int), group: number})
    found = triviality(data)["Attack"]
    assert found.threshold_f1 == found.tree_f1 == 0


def test_a_sampled_class_keeps_its_weight():
    # Flagging 1 too would find all 200 attacks, at the price of 1,000 false alarms.
    a = np.repeat([0, 1, 1, 2], [1000, 1000, 100, 100])
    data = dataset(np.arange(2200) >= 2000, a=a)
    assert triviality(data, data, rows=200)["Attack"].threshold_f1 == 2 * 100 / (100 + 200)
