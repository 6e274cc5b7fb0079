import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wsnlab.study.statistics import fewest_cells, holm, intervals, rank, stability


def test_an_interval_is_students_and_one_repeat_has_none():
    table = pd.DataFrame({"cell": list("aaabc"), "f1": [0.5, 0.6, 0.7, 0.9, np.nan]})
    a, b, c = intervals(table, ["cell"], "f1").to_dict("records")
    half = 4.3027 * 0.1 / math.sqrt(3)  # t for 2 degrees of freedom
    assert (a["low"], a["high"]) == pytest.approx((0.6 - half, 0.6 + half), abs=1e-4)
    assert b["mean"] == 0.9
    assert np.isnan([b["low"], b["high"], c["mean"]]).all()


def test_holm_steps_down():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm_lies_between_no_correction_and_bonferronis(p):
    assert all(raw <= new <= min(1, raw * len(p)) for raw, new in zip(p, holm(p), strict=True))


def ordered(cells, methods="abc"):
    step = np.arange(1, cells + 1) / 100
    return pd.DataFrame({name: 0.9 - k * step for k, name in enumerate(methods)})


def test_a_clean_sweep_has_the_exact_p_values():
    found = rank(ordered(8))
    assert found.ranks == {"a": 1, "b": 2, "c": 3}
    assert found.friedman_p == pytest.approx(math.exp(-16 / 2))  # chi-squared is 2n, with 2 degrees
    assert [each.holm_p for each in found.comparisons] == pytest.approx([3 * 2 / 2**8] * 3)
    assert found.groups == []
    assert list(rank(ordered(8), lower_is_better=True).ranks) == ["c", "b", "a"]


@pytest.mark.parametrize(("methods", "cells"), [("ab", 6), ("abc", 7), ("abcde", 9)])
def test_tests_begin_at_the_fewest_cells_that_could_show_a_difference(methods, cells):
    assert fewest_cells(len(methods), False) == cells
    assert rank(ordered(cells - 1, methods)) is None
    assert all(each.differ for each in rank(ordered(cells, methods)).comparisons)


def test_a_bar_joins_only_methods_that_cannot_be_told_apart():
    scores = ordered(10)
    scores["b"] = scores["a"] + np.resize([0.001, -0.002], 10)
    assert rank(scores).groups == [["a", "b"]]
    against = rank(scores, baseline="c").comparisons
    assert [(each.first, each.second, each.wins) for each in against] == [
        ("a", "c", 10),
        ("b", "c", 10),
    ]


def test_methods_that_always_tie_do_not_differ():
    found = rank(pd.DataFrame(1.0, range(9), list("abc")))
    assert (found.friedman_p, found.groups) == (1, [["a", "b", "c"]])


def test_equal_methods_are_seldom_called_different():
    rng = np.random.default_rng(0)
    draws = (pd.DataFrame(rng.random((10, 3)), columns=list("abc")) for _ in range(60))
    assert sum(any(each.differ for each in rank(draw).comparisons) for draw in draws) <= 6


def test_stability_is_1_for_one_subset_and_near_0_for_chance():
    assert stability(np.array([[1, 1, 0, 0]] * 3, bool)) == 1
    assert stability(np.array([[1, 1, 0, 0], [1, 0, 1, 0]], bool)) == 0  # one shared, as by chance
    assert abs(stability(np.random.default_rng(0).random((200, 20)) < 0.3)) < 0.01
    assert stability(np.ones((3, 4), bool)) is None


def test_an_interval_of_rounds_is_not_cut_at_one():
    table = pd.DataFrame({"cell": "a", "rounds_until_found": [2.0, 4.0]})
    [found] = intervals(table, ["cell"], "rounds_until_found").to_dict("records")
    assert (found["low"], found["high"]) == (0, pytest.approx(3 + 12.706, abs=0.001))
