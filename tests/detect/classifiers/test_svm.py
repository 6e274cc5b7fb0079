import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from wsnlab.detect.classifiers.svm import SampledSVM
from wsnlab.detect.errors import DataError


@pytest.mark.parametrize("kernel", ["rbf", "poly"])
@pytest.mark.parametrize("classes", [2, 4])
def test_on_few_rows_it_is_the_exact_machine(kernel, classes):
    X, y = make_blobs(300, centers=classes, center_box=(-2, 2), random_state=0)
    X, y = np.vstack([X, X[:50]]), np.append(y, y[:50])
    ours = SampledSVM(kernel, C=1).fit(X, y)
    exact = OneVsRestClassifier(SVC(kernel=kernel, C=1, coef0=1)).fit(X, y)
    expected = exact.decision_function(X)
    expected = np.column_stack([-expected, expected]) if classes == 2 else expected
    assert ours._scores(X) == pytest.approx(expected, abs=0.02)  # libsvm stops at a tolerance


def chequers(rows, seed):
    X = np.random.default_rng(seed).random((rows, 2))
    return X, np.floor(3 * X).sum(axis=1).astype(int) % 2


def test_on_many_rows_it_is_nearer_the_exact_machine_than_a_uniform_sample_is():
    (X, y), (test, _) = chequers(5000, 0), chequers(3000, 1)
    exact = SVC(C=100, gamma=20).fit(X, y).predict(test)
    uniform = SVC(C=100, gamma=20).fit(X[:600], y[:600]).predict(test)
    ours = SampledSVM(C=100, gamma=20, max_rows=600, random_state=0).fit(X, y).predict(test)
    assert np.mean(ours != exact) < np.mean(uniform != exact) / 3


def test_sampling_keeps_a_rare_class():
    X, y = make_blobs([2000, 2000, 3], centers=[[0, 0], [6, 0], [0, 9]], random_state=0)
    svm = SampledSVM(max_rows=100, random_state=0).fit(X, y)
    assert svm.predict([[0, 0], [6, 0], [0, 9]]).tolist() == [0, 1, 2]


@pytest.mark.filterwarnings("error")
def test_a_c_too_large_to_converge_gives_the_exact_machine_of_a_smaller_one():
    X, y = make_blobs(200, centers=[[0, 0], [2, 0]], random_state=0)
    svm = SampledSVM("poly", C=1e4, max_iter=2000).fit(X, y)
    assert svm.C_ < 1e4
    exact = SVC(kernel="poly", C=svm.C_, coef0=1).fit(X, y)
    assert svm._scores(X)[:, 1] == pytest.approx(exact.decision_function(X), abs=0.02)
    with pytest.raises(DataError, match="does not converge"):
        svm.set_params(max_iter=1).fit(X, y)
