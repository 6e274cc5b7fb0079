from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.origin import Prices
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.evaluation.front import collected_for, find_front
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict

# `a` and `b` set the class and share a header. `copy` is `a` at a higher price, and `u` is free.
PRICES = Prices(
    {"header": 1.0, "a": 1.0, "b": 1.0, "copy": 12.0, "v": 5.0},
    {"a": ["header", "a"], "b": ["header", "b"], "copy": ["copy"], "v": ["v"], "u": []},
)


@pytest.fixture(scope="module")
def plan(planted):
    table = planted[list("uavb")].assign(copy=planted["a"])
    return strict(Dataset(table, tuple(table), planted["label"].to_numpy(object), "Normal"))


def front_of(plan, prices=None, threads=1, **changes):
    method = recipe("tree", **changes)
    return find_front(evaluate(plan, method, Settings("quick", threads=threads)), prices)


@pytest.fixture(scope="module")
def front(plan):
    return front_of(plan, PRICES)


def test_the_cheapest_sufficient_features_are_chosen_and_a_shared_header_is_paid_once(front):
    chosen, first, last = front.chosen, front.points[0], front.points[-1]
    assert (chosen.features, chosen.price, chosen.share) == (["u", "a", "b"], 3, 3 / 20)
    assert chosen.test_macro_f1 > 0.98
    assert (first.features, first.price) == (["u"], 0)
    assert first.test_macro_f1 < 0.45
    assert (len(last.features), last.price) == (5, 20)


def test_no_test_label_and_no_thread_changes_the_choice(plan, front):
    labels, held = plan.data.labels.copy(), plan.folds[0][1]
    labels[held] = np.where(plan.data.table["v"].iloc[held] > 0.5, "Flood", "Normal")
    data = replace(plan.data, labels=labels)
    other = front_of(replace(plan, data=data, test=data), PRICES, threads=2)
    tests = ["test_macro_f1", "test_accuracy"]
    pd.testing.assert_frame_equal(*(each.table().drop(columns=tests) for each in (front, other)))
    assert other.chosen.test_macro_f1 < 0.5


@pytest.mark.parametrize("optimiser", ["genetic", "grid"])
def test_without_prices_any_optimiser_finds_the_best_at_each_count(plan, optimiser):
    data = plan.data.without({"copy": "is left out"})
    front = front_of(replace(plan, data=data, test=data), selector=optimiser)
    assert (front.optimiser, front.chosen.features) == (optimiser, ["a", "b"])
    assert (front.chosen.price, front.chosen.share) == (None, 2 / 4)
    assert len(front.points[0].features) == 1


def test_a_history_feature_needs_the_columns_that_it_comes_from(plan):
    data = replace(plan.data, history=("a.as_head", "node.rounds"))
    assert collected_for(["b", "a.as_head", "node.rounds"], data) == ["b", "a", "is_ch"]
