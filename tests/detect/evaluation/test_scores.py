import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from wsnlab.detect.evaluation.scores import score


def test_scores_match_hand_arithmetic():
    matrix = np.array([[90, 6, 4], [2, 16, 2], [0, 5, 5]])
    truth, predicted = (np.repeat(axis.ravel(), matrix.ravel()) for axis in np.indices((3, 3)))
    scores = score(truth, predicted, ["Normal", "A", "B"], normal="Normal")
    assert scores.confusion == matrix.tolist()
    assert scores.accuracy == pytest.approx(111 / 130)
    assert scores.macro_f1 == pytest.approx((180 / 192 + 32 / 47 + 10 / 21) / 3)
    assert scores.false_alarm_rate == pytest.approx(10 / 100)
    assert scores.detection_rate == pytest.approx(28 / 30)
    assert scores.classes["A"].specificity == pytest.approx(99 / 110)
    assert scores.mean_class_accuracy == pytest.approx((118 + 115 + 119) / 390)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=60))
def test_macro_scores_agree_with_scikit_learn_over_the_classes_present(pairs):
    truth, predicted = np.array(pairs).T
    scores = score(truth, predicted, list("abcd"))
    expected = metrics.precision_recall_fscore_support(
        truth, predicted, labels=np.unique(truth), average="macro", zero_division=0
    )
    assert (scores.macro_precision, scores.macro_recall, scores.macro_f1) == pytest.approx(
        expected[:3]
    )


def test_an_absent_class_has_no_score():
    scores = score(np.array([0, 0, 1]), np.array([0, 2, 1]), list("abc"))
    assert scores.classes["c"].f1 is None
    assert scores.macro_f1 == pytest.approx((2 / 3 + 1) / 2)


def test_auc_is_the_share_of_pairs_in_order():
    belief = np.array([0.1, 0.4, 0.35, 0.8])
    truth, both = np.array([0, 0, 1, 1]), np.column_stack([1 - belief, belief])
    assert score(truth, truth, ["a", "b"], probabilities=both).macro_auc == pytest.approx(3 / 4)


def test_the_interval_is_resampled_by_group():
    truth = np.tile([0, 1], 1000)
    predicted = np.where(np.arange(2000) < 200, 1 - truth, truth)  # all errors in the first run

    def interval(groups):
        return score(truth, predicted, ["a", "b"], groups=groups).macro_f1_interval

    # The bad run is drawn Binomial(10, 0.1) times: 0 and 3 at the 2.5% and 97.5% points.
    assert interval(np.arange(2000) // 200) == pytest.approx((0.7, 1.0))
    margin = 1.96 * (0.9 * 0.1 / 2000) ** 0.5
    assert interval(np.arange(2000)) == pytest.approx((0.9 - margin, 0.9 + margin), abs=0.003)
    assert interval(np.arange(2000) // 1000) is None


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 6)), max_size=40))
def test_a_tie_counts_half_in_the_auc(rows):
    truth, sixths = np.array([(0, 3), (1, 3), *rows]).T
    both = np.column_stack([6 - sixths, sixths]) / 6
    found = score(truth, truth, ["a", "b"], probabilities=both).classes["b"]
    pairs = np.subtract.outer(sixths[truth == 1], sixths[truth == 0])
    assert found.auc == pytest.approx(np.mean(pairs > 0) + np.mean(pairs == 0) / 2)
    assert found.average_precision == pytest.approx(metrics.average_precision_score(truth, sixths))
