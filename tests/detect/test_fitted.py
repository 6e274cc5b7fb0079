from types import SimpleNamespace

import numpy as np
import pytest

from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted

X = np.zeros((2, 1), np.float32)


def answering(method, answers):
    return Fitted(SimpleNamespace(**{method: lambda _: answers}), np.array([0, 2]), 3)


@pytest.mark.parametrize(
    ("method", "answers"),
    [
        ("predict", [1, 0]),
        ("predict", np.array([[1.0], [0.0]])),
        ("predict", np.array([True, False])),
        ("predict_proba", [[0, 1], [1, 0]]),
    ],
)
def test_answers_in_any_plain_form_skip_the_class_that_was_not_seen(method, answers):
    fitted = answering(method, answers)
    assert fitted.probabilities(X).tolist() == [[0, 0, 1], [1, 0, 0]]
    assert fitted.predict(X).tolist() == [2, 0]


@pytest.mark.parametrize(
    ("method", "answers", "message"),
    [
        ("predict", [1, -1], "predicted -1"),
        ("predict", [0.9, 0], "predicted 0.9"),
        ("predict", ["Normal", "Flood"], "predicted 'Normal'"),
        ("predict", [1], r"shape \(1, 2\)"),
        ("predict_proba", [[0.2], [0.7]], r"shape \(2, 1\)"),
    ],
)
def test_answers_that_name_no_class_are_refused(method, answers, message):
    with pytest.raises(DataError, match=message):
        answering(method, answers).probabilities(X)
