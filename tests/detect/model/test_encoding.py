import numpy as np
import pandas as pd
import pytest

from wsnlab.detect.errors import DataError
from wsnlab.detect.model.encoding import Encoding, encode


def encoded(training, later, scaled=False):
    column = Encoding.learn(pd.Series(training, name="f"), scaled)
    return encode(pd.DataFrame({"f": later}), [column])[:, 0].tolist()


def test_a_gap_or_an_infinity_becomes_the_training_median():
    assert encoded([1.0, 2.0, np.nan, 9.0], [np.nan, np.inf, 100.0]) == [2, 2, 100]


def test_a_huge_number_stays_finite():
    assert np.isfinite(encoded([1.0], [1e300, -1e300])).all()


def test_categories_rank_by_frequency_and_unseen_ones_come_last():
    training = pd.Categorical(["udp", "tcp", "udp"], categories=["gre", "tcp", "udp"])
    assert encoded(training, pd.Categorical(["tcp", "udp", "gre", None])) == [1, 0, 2, 2]


def test_a_category_of_digits_is_known_when_it_comes_as_a_number():
    assert encoded(pd.Categorical(["80", "80", "x", "443", "443"]), [443.0, 80.0, 7.0]) == [0, 1, 3]


def test_scaling_standardises_the_signed_logarithm():
    assert encoded([0, np.e**2 - 1], [0, np.e - 1, 1 - np.e], True) == pytest.approx(
        [-1, 0, -2], abs=1e-6
    )


def test_text_in_a_column_of_numbers_is_refused():
    with pytest.raises(DataError, match="'f' held numbers"):
        encoded([1.0], pd.Categorical(["high"]))


@pytest.mark.parametrize("dtype", ["str", object, "category"])
def test_text_is_encoded_alike_however_pandas_holds_it(dtype):
    later = pd.Series(["TCP", "udp", "gre", None], dtype=dtype)
    assert encoded(pd.Categorical(["udp", "tcp", "udp"]), later) == [1, 0, 2, 2]
    with pytest.raises(DataError, match="such as 'high'"):
        encoded([1.0], pd.Series(["2", "high"], dtype=dtype))


@pytest.mark.parametrize("dtype", ["float32", "Int64", "double[pyarrow]", object])
def test_numbers_are_encoded_alike_however_pandas_holds_them(dtype):
    assert encoded([1.0, 2.0, 9.0], pd.Series([7, None], dtype=dtype)) == [7, 2]
