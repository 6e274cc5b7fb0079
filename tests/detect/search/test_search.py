import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from wsnlab.detect.classifiers import CLASSIFIERS
from wsnlab.detect.errors import DataError
from wsnlab.detect.optimisers import OPTIMISERS, Optimiser
from wsnlab.detect.selector import Selector
from wsnlab.detect.space import Range
from wsnlab.detect.tuner import Tuner

TREE = DecisionTreeClassifier()
DEPTHS = {"max_depth": Range(1, 8, bits=3, costly=True)}


@pytest.fixture
def rows(planted):
    return planted[list("uavwbxy")], planted["label"]


def always(position):
    """An optimiser that asks for one position only."""

    class Stuck(Optimiser):
        def search(self):
            while True:
                yield np.array([position], float)

    return Stuck


@parametrize_with_checks(
    [Selector(TREE, budget=3, population=2), Tuner(TREE, DEPTHS, budget=3, population=2)]
)
def test_they_are_scikit_learn_estimators(estimator, check):
    check(estimator)


def test_the_planted_features_are_found_and_keep_their_names(rows):
    pipeline = make_pipeline(Selector(TREE, budget=100, random_state=0), clone(TREE)).fit(*rows)
    assert pipeline[0].get_feature_names_out().tolist() == ["a", "b"]


@pytest.mark.parametrize("optimiser", OPTIMISERS)
def test_any_optimiser_selects_and_tunes_within_its_budget(rows, optimiser):
    shared = {"optimiser": optimiser, "budget": 11, "population": 4, "rows": (300,)}
    selector = Selector(GaussianNB(), max_features=3, random_state=0, **shared).fit(*rows)
    tuner = Tuner(TREE, DEPTHS, random_state=0, **shared).fit(*rows)
    assert len(selector.trace_.costs) == len(tuner.trace_.costs) == 11
    assert 1 <= selector.support_.sum() <= 3
    assert 1 <= tuner.best_params_["max_depth"] <= 8


def test_the_subset_returned_is_the_one_that_was_scored(rows):
    found = Selector(TREE, budget=30, rows=(600,), random_state=0).fit(*rows)
    again = clone(found).set_params(optimiser=always(found.support_), budget=1).fit(*rows)
    assert again.trace_.costs == [min(found.trace_.costs)]


def test_results_follow_the_seed_and_not_the_workers(rows):
    def costs(seed, jobs):
        return Selector(TREE, budget=20, random_state=seed, n_jobs=jobs).fit(*rows).trace_.costs

    assert costs(0, 1) == costs(0, 2) != costs(1, 1)


def test_the_empty_subset_becomes_the_highest_position_and_is_fitted_once(rows):
    stuck = always([0, 0.4, 0, 0, 0.1, 0, 0])
    selector = Selector(TREE, optimiser=stuck, budget=9, rows=(300,)).fit(*rows)
    assert selector.get_feature_names_out().tolist() == ["a"]
    assert selector.trace_.distinct == 1


def test_a_search_that_finds_nothing_good_keeps_every_feature(rows):
    selector = Selector(TREE, optimiser=always([1, 0, 0, 0, 0, 0, 0]), budget=1).fit(*rows)
    assert selector.support_.all()


@pytest.mark.parametrize(
    ("log_size", "weight", "expected"),
    [(False, 0.1, 0.1 * 2 / 8), (True, 0.08, -0.08 * np.log10(8 / 2))],
)
def test_size_is_priced_as_in_the_gswo_and_bcoa_papers(log_size, weight, expected):
    X = np.random.default_rng(0).integers(2, size=(200, 8))
    stuck = always([1, 1, 0, 0, 0, 0, 0, 0])  # no error, so size is all that is left
    selector = Selector(TREE, optimiser=stuck, budget=1, size_weight=weight, log_size=log_size)
    assert selector.fit(X, X[:, 0]).trace_.costs == pytest.approx([expected])


def test_validation_never_tests_on_a_group_that_it_trained_on():
    groups = np.repeat(np.arange(40), 10)
    y = np.random.default_rng(0).integers(2, size=40)[groups]
    X = groups[:, None] + np.random.default_rng(1).random((400, 1)) / 2  # it names the group
    selector = Selector(TREE, budget=1, size_weight=0, random_state=0)
    assert selector.fit(X, y).trace_.cost < 0.05
    assert selector.fit(X, y, groups).trace_.cost > 0.3


@pytest.mark.parametrize("seed", range(3))
def test_the_feature_of_an_attack_in_one_run_only_is_kept(seed):
    rng = np.random.default_rng(seed)
    runs, X = np.repeat(np.arange(4), 200), rng.random((800, 5))
    attacks = (runs == 0) & (rng.random(800) < 0.15)
    X[attacks, 1] += 2
    selector = Selector(DecisionTreeClassifier(min_samples_leaf=5), budget=60, random_state=seed)
    selector.fit(X, np.where(attacks, 2, X[:, 0] > 0.5), runs)
    assert selector.support_[:2].all()


@pytest.mark.parametrize(
    ("value", "size"), [(0, 0), (2, 0.25), (8, 1), (5000, 1), (None, 1), (-1, 1)]
)
def test_a_size_is_from_0_to_1_and_no_limit_is_the_largest(value, size):
    assert Range(0, 8).size(value) == size


@pytest.mark.parametrize("bounds", [(3, 3), (5, 2), (0.0, 1.0, True), (1, 2, False, 0)])
def test_a_range_that_cannot_be_searched_is_refused(bounds):
    with pytest.raises(DataError, match="low below high"):
        Range(*bounds)


class Anything(ClassifierMixin, BaseEstimator):
    def set_params(self, **params):
        return self

    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.zeros(len(X))


@pytest.mark.parametrize(
    ("bits", "expected"),
    [
        ("0" * 42, (0.001, 2, 50, 2, 0, 0)),
        ("1" * 42, (0.5, 9, 690, 9, 10, 10)),
        (
            "10000000000000" + "100" + "000001" + "011" + "00110011" + "11001100",
            (0.001 + 0.499 * 8192 / 16383, 6, 60, 5, 2, 8),
        ),
    ],
)
def test_42_bits_span_the_gswo_papers_ranges(rows, bits, expected):
    space, stuck = CLASSIFIERS["catboost"].space, always([int(bit) for bit in bits])
    tuner = Tuner(Anything(), space, optimiser=stuck, quantised=True, budget=1, rows=(50,))
    assert tuple(tuner.fit(*rows).best_params_.values()) == pytest.approx(expected, rel=1e-5)


def test_deep_candidates_get_fewer_trees(rows):
    kind, deepest = CLASSIFIERS["catboost"], always([1] * 6)
    tuner = Tuner(Anything(), kind.space, optimiser=deepest, trim=kind.trim, budget=1, rows=(50,))
    best = tuner.fit(*rows).best_params_
    assert (best["depth"], best["iterations"]) == (9, 690 // 8)


def test_tuning_mends_a_stump_and_prefers_the_smallest_tree_that_works(rows):
    tuner = Tuner(DecisionTreeClassifier(max_depth=1), DEPTHS, budget=40, random_state=0)
    assert tuner.fit(*rows).best_params_ == {"max_depth": 2}
    assert tuner.score(*rows) == 1
