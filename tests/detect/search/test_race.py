"""When a finalist replaces the choice that needs no search, and when tuning gives up."""

import numpy as np
import pytest
from sklearn.metrics import f1_score
from sklearn.tree import DecisionTreeClassifier

from wsnlab.detect.search import race
from wsnlab.detect.search.objective import Cost
from wsnlab.detect.selector import Selector
from wsnlab.detect.space import Range
from wsnlab.detect.tuner import Tuner


def cost(mistakes, rows=100):
    """Of two classes with `rows` rows in each block, and so many mistakes in the first class."""
    blocks = [[[rows - wrong, wrong], [0, rows]] for wrong in mistakes]
    return Cost(np.array(blocks, float), size=0, metric="accuracy", size_weight=0)


def test_the_standard_error_is_that_of_the_blocks_mean_and_of_one_more_mistake_a_class():
    gap, error = cost([2, 4, 6, 12]).above(cost([0, 0, 0, 0]))
    rates = np.array([2, 4, 6, 12]) / 200
    assert gap == pytest.approx(0.03)
    assert error**2 == pytest.approx(rates.var(ddof=1) / 4 + 2 * (1 / 800) ** 2)


def test_a_small_lead_wins_only_if_it_is_measured_precisely():
    steady, unsteady, incumbent = cost([19] * 4), cost([0, 40, 0, 32]), cost([20] * 4)
    assert race.winner({"all": incumbent, "few": steady}, "all") == "few"
    assert race.winner({"all": incumbent, "few": unsteady}, "all") == "all"
    assert race.winner({"all": incumbent, "a": unsteady, "b": steady}, "all") == "b"
    assert race.winner({"a": unsteady, "b": steady}, None) == "a"


def test_those_clearly_behind_the_leader_leave_the_race():
    costs = {"all": cost([10] * 4), "near": cost([9, 12, 8, 13]), "far": cost([30] * 4)}
    assert race.survivors(costs, "all") == ["near"]


def rare_attacks(rows, rng):
    """Two of three attacks have about ten rows in 700. Each shows in two of twelve features."""
    y, X = rng.choice(4, rows, p=[0.9, 0.07, 0.015, 0.015]), rng.normal(size=(rows, 12))
    for k in (1, 2, 3):
        X[y == k, 2 * k - 2 : 2 * k] += 3
    return X, y


@pytest.mark.parametrize("seed", range(200, 206))
def test_luck_on_a_few_rare_rows_does_not_make_the_winner_worse_than_all_features(seed):
    rng, tree = np.random.default_rng(seed), DecisionTreeClassifier(min_samples_leaf=2)
    (X, y), (unseen, truth) = rare_attacks(700, rng), rare_attacks(10_000, rng)
    tree.set_params(random_state=0)
    kept = Selector(tree, budget=60, population=8, random_state=seed).fit(X, y).support_

    def tested(columns):
        return f1_score(
            truth, tree.fit(X[:, columns], y).predict(unseen[:, columns]), average="macro"
        )

    assert tested(kept) > tested(slice(None)) - 0.02


@pytest.mark.parametrize(("depth", "evaluations", "best"), [(2, 6, {}), (1, 30, {"max_depth": 2})])
def test_tuning_gives_up_only_if_the_defaults_are_not_beaten(planted, depth, evaluations, best):
    tree, space = DecisionTreeClassifier(max_depth=depth), {"max_depth": Range(1, 4, costly=True)}
    tuner = Tuner(tree, space, optimiser="random", budget=30, patience=6, random_state=0)
    tuner.fit(planted[["a", "b"]], planted["label"])
    assert (len(tuner.trace_.costs), tuner.best_params_) == (evaluations, best)
