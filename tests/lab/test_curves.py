import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import auc, average_precision_score, roc_auc_score

from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.report.detection_plots import precision_recall_curves, roc_curves


@pytest.mark.parametrize("decimals", [0, 1, 6])  # with many ties, some and none
def test_the_curves_enclose_the_areas_that_scikit_learn_finds(decimals):
    rng = np.random.default_rng(decimals)
    truth = (rng.random(300) < 0.2) * 1
    belief = (0.3 * truth + 0.7 * rng.random(300)).round(decimals)
    verdicts = Verdicts(truth, ("a", "b"), None, truth, np.c_[1 - belief, belief], truth)
    roc, precise = Figure().subplots(2)
    roc_curves(verdicts, verdicts.scores(), roc)
    precision_recall_curves(verdicts, verdicts.scores(), precise)
    assert auc(*roc.get_lines()[1].get_data()) == pytest.approx(roc_auc_score(truth, belief))
    steps = precise.get_lines()[1].get_path().vertices.T
    assert auc(*steps) == pytest.approx(average_precision_score(truth, belief))
