import numpy as np
import pytest
from sklearn.datasets import make_classification

from wsnlab.detect.classifiers.weighted_forest import WeightedForest

X, y = make_classification(120, n_classes=3, n_informative=4, flip_y=0.2, random_state=0)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 2, len(y))


def fitted(rule, reward, penalty):
    forest = WeightedForest(7, rule, reward, penalty, random_state=0).fit(X, y, WEIGHTS)
    return forest, [tree.predict(X) for tree in forest.forest_]


def tally(weights, votes, row):
    return [sum(w for w, v in zip(weights, votes, strict=True) if v[row] == k) for k in range(3)]


def test_the_papers_rule_rewards_agreement_with_the_vote_so_far():
    forest, votes = fitted("majority", 0.1, 0.2)
    weights = [1.0] * 7
    for row, size in enumerate(WEIGHTS):
        decision = np.argmax(tally(weights, votes, row))
        for k in range(7):
            weights[k] += size * (0.1 if votes[k][row] == decision else -0.2)
    assert forest.tree_weights_ == pytest.approx(np.array(weights) / sum(weights))
    shares = [tally(forest.tree_weights_, votes, row) for row in range(len(y))]
    assert forest.predict_proba(X) == pytest.approx(np.array(shares))


def test_the_out_of_bag_rule_scores_unseen_rows_and_stops_at_zero():
    forest, votes = fitted("out-of-bag", 0.1, 0.1)
    weights = []
    for vote, bag in zip(votes, forest.forest_.estimators_samples_, strict=True):
        unseen = [row for row in range(len(y)) if row not in bag]
        right = sum(WEIGHTS[row] for row in unseen if vote[row] == y[row]) / sum(WEIGHTS[unseen])
        weights.append(max(0, 1 + sum(WEIGHTS) * (0.1 * right - 0.1 * (1 - right))))
    assert min(weights) == 0 < max(weights)
    assert forest.tree_weights_ == pytest.approx(np.array(weights) / sum(weights))


def test_where_every_tree_is_voted_down_all_count_alike():
    forest, _ = fitted("out-of-bag", 0, 10)
    assert forest.tree_weights_ == pytest.approx([1 / 7] * 7)
