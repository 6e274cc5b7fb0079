from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from wsnlab.detect.data.reader import read
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation import diagnostics
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.methods import METHODS, recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.search.effort import EFFORTS
from wsnlab.detect.splitting.plans import strict

QUICK = Settings("quick")


@pytest.fixture(scope="module")
def plan(planted_file):
    return strict(read(planted_file))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "name", [name for name, method in METHODS.items() if not (method.history or method.normal_only)]
)
def test_every_method_learns_and_answers_the_same_once_saved(plan, name, tmp_path):
    method = recipe(name, budget=3 if METHODS[name].tuner else None)
    result = evaluate(plan, method, QUICK)
    assert result.scores.macro_f1 > 0.6  # calling every row Normal scores 0.27
    detector = result.trainings[0].detector
    detector.save(tmp_path / "model")
    loaded, table = Detector.load(tmp_path / "model"), plan.data.table
    assert np.array_equal(loaded.probabilities(table), detector.probabilities(table))


def test_test_rows_cannot_change_the_model(plan):
    held = plan.folds[0][1]
    labels, table = plan.data.labels.copy(), plan.data.table.copy()
    labels[held] = labels[held][::-1]
    table.loc[held, ["a", "b", "u"]] = [1e6, np.nan, -5]
    changed = replace(plan.data, labels=labels, table=table)
    method = recipe("elm", selector="gswo", tuner="random", budget=6)
    before = evaluate(plan, method, QUICK).trainings[0]
    after = evaluate(replace(plan, data=changed, test=changed), method, QUICK).trainings[0]
    assert before.selection.costs == after.selection.costs
    assert before.tuning.costs == after.tuning.costs
    assert np.array_equal(*(one.detector.probabilities(table) for one in (before, after)))


@pytest.mark.parametrize("name", ["catboost", "weighted-forest", "lightgbm"])
def test_threads_do_not_change_the_answers(plan, name):
    one, two = (evaluate(plan, recipe(name), replace(QUICK, threads=n)) for n in (1, 2))
    assert np.array_equal(one.verdicts.probabilities, two.verdicts.probabilities)


def test_each_fold_has_a_search_of_its_own(plan):
    result = evaluate(strict(plan.data, folds=3), recipe("sma-tree", budget=8), QUICK)
    assert result.verdicts.rows.tolist() == list(range(1500))
    assert len({tuple(training.selection.costs) for training in result.trainings}) == 3
    assert {len(training.detector.features) for training in result.trainings} == {5}


def test_a_class_with_one_row_is_trained_on_and_reported_as_untested(plan):
    labels = plan.data.labels.copy()
    labels[0] = "Rare"
    lonely = strict(replace(plan.data, labels=labels))
    result = evaluate(lonely, recipe("xgboost", selector="random", budget=4), QUICK)
    assert "Rare" in result.trainings[0].detector.classes
    assert result.notes == ("Rare has no test row, so it is left out of the means.",)


def test_a_pipeline_without_probabilities_can_be_brought(plan):
    own = recipe(
        make_pipeline(StandardScaler(), SVC()), selector="random", max_features=2, budget=200
    )
    assert evaluate(plan, own, QUICK).trainings[0].detector.features == ["a", "b"]


def test_full_effort_has_the_gswo_papers_populations_and_iterations(plan, monkeypatch):
    asked = []

    def note(stage, done, total):
        asked.append(total)
        raise InterruptedError

    for change in ({}, {"selector": "none"}):
        with pytest.raises(InterruptedError):
            evaluate(plan, recipe(**change), Settings("full", progress=note))
    finals = len(EFFORTS["full"].selection.rows) - 1
    # 30 whales, then 30 moves and 20 children in each of 30 iterations, or 40 for tuning.
    assert asked == [30 + 30 * 50 + finals, 30 + 40 * 50 + finals]


def test_importance_and_the_learning_curve_reflect_the_planted_rule(plan):
    result = evaluate(plan, recipe("tree"), QUICK)
    falls = diagnostics.importance(result)
    assert {name for name, fall in falls.items() if fall} == {"a", "b"}
    curve = diagnostics.learning_curve(result)
    assert [point.rows for point in curve] == [14, 44, 133, 399, 1199]
    assert {point.training.macro_f1 for point in curve} == {1}
    assert curve[0].test.macro_f1 < curve[-1].test.macro_f1 == result.scores.macro_f1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gswo"}, "no method called 'gswo'"),
        ({"selector": "wolf"}, "grey-wolf"),
        ({"method": "tree", "max_features": 3}, "needs a selector"),
        ({"method": "tree", "budget": 3}, "has no search"),
        ({"method": SVC(), "tuner": "gswo"}, "needs ranges"),
        ({"method": "normal-only", "classifier": "tree"}, "takes no `classifier=`"),
        ({"max_features": 0}, "1 or more"),
        ({"method": SVC}, "no scikit-learn estimator object"),
    ],
)
def test_a_recipe_that_makes_no_sense_is_refused(options, message):
    with pytest.raises(DataError, match=message):
        recipe(**options)
