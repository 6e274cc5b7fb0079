import json
import re

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import check_array

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.detect.model.methods import recipe
from wsnlab.report.detection_plots import roc_curves


@pytest.fixture(scope="module")
def detected(planted_file, tmp_path_factory):
    method = recipe("tree", selector="gswo", tuner="gswo")
    out = tmp_path_factory.mktemp("detected")
    return api.detect(planted_file, method=method, learning_curve=True, out=out)


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")


def test_metrics_agree_with_the_predictions_and_the_input(detected, planted):
    metrics = json.loads((detected.folder / "metrics.json").read_text(encoding="utf-8"))
    rows = pd.read_csv(detected.folder / "predictions.csv")
    assert rows["label"].tolist() == planted["label"][rows["row"]].tolist()
    assert metrics["macro_f1"] == pytest.approx(
        f1_score(rows["label"], rows["predicted"], average="macro")
    )
    assert metrics["features"] == ["a", "b"]
    assert metrics["split"]["test_rows"] == [len(rows)]


def test_the_report_is_self_contained_and_its_figures_are_saved(detected):
    page = (detected.folder / "report.html").read_text(encoding="utf-8")
    assert all(
        link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)', page)
    )
    assert f"{detected.summary['macro_f1']:.4f}" in page
    names = "confusion roc precision-recall importance learning-curve"
    names += " convergence-selection convergence-tuning"
    expected = {f"{name}.{kind}" for name in names.split() for kind in ("png", "pdf")}
    assert {path.name for path in (detected.folder / "figures").iterdir()} == expected


def test_predict_answers_every_row_of_a_file_without_labels(detected, planted, tmp_path):
    planted[["b", "a"]].rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", index=False)
    result = api.predict(detected.folder / "model", tmp_path / "new.csv", out=tmp_path / "out")
    rows = pd.read_csv(result.folder / "predictions.csv")
    assert rows["row"].tolist() == list(range(1500))
    assert (rows["predicted"] == planted["label"]).mean() > 0.99
    assert "macro_f1" not in result.summary


def test_predict_reads_labels_as_training_did(planted_file, tmp_path, no_figures):
    trained = api.detect(planted_file, method="tree", binary=True, out=tmp_path / "a")
    summary = api.predict(trained.folder, planted_file, out=tmp_path / "b").summary
    assert list(summary["classes"]) == ["Normal", "Attack"]
    assert summary["accuracy"] > 0.99


def test_predict_gives_no_score_against_labels_of_another_kind(detected, planted, tmp_path):
    two = planted.assign(label=np.where(planted["label"] == "Normal", "Normal", "Attack"))
    two.to_csv(tmp_path / "two.csv", index=False)
    summary = api.predict(detected.folder, tmp_path / "two.csv", out=tmp_path / "out").summary
    assert "macro_f1" not in summary
    assert any("divide attacks differently" in note for note in summary["notes"])


def test_numbered_labels_stay_numbers(planted, tmp_path, no_figures):
    numbers = planted.assign(label=planted["label"].map({"Normal": 10, "Flood": -1, "Sink": 2}))
    numbers.to_csv(tmp_path / "n.csv", index=False)
    result = api.detect(tmp_path / "n.csv", method="tree", normal=10, out=tmp_path / "out")
    assert set(pd.read_csv(result.folder / "predictions.csv")["predicted"]) == {10, -1, 2}
    assert api.Detector.load(result.folder).classes == (10, -1, 2)


def test_users_text_stays_text(planted, tmp_path):
    names = {"Flood": "<script>alert(1)</script>", "Sink": "=SUM($a$\\x)", "Normal": "Normal"}
    planted.assign(label=planted["label"].map(names)).to_csv(tmp_path / "odd.csv", index=False)
    result = api.detect(tmp_path / "odd.csv", method="tree", out=tmp_path / "out")
    assert "<script" not in (result.folder / "report.html").read_text(encoding="utf-8")
    assert "'=SUM($a$\\x)" in set(pd.read_csv(result.folder / "predictions.csv")["predicted"])


def test_the_paper_protocol_comes_with_the_strict_figure(command, planted_file, no_figures):
    status, output, _ = command(
        "detect", planted_file, "--method=tree", "--protocol=paper", "--json"
    )
    summary = json.loads(output)
    assert (status, summary["protocol"], summary["strict"]["protocol"]) == (0, "paper", "strict")


def test_with_folds_every_row_is_scored_and_the_model_has_seen_all(
    planted_file, tmp_path, no_figures
):
    result = api.detect(planted_file, method="tree", folds=3, out=tmp_path / "out")
    assert result.summary["rows"] == 1500
    assert api.Detector.load(result.folder).fitted.model.tree_.n_node_samples[0] == 1500


def test_a_test_file_is_scored_whole(command, planted, no_figures):
    planted[:1000].to_csv("train.csv", index=False)
    planted[1000:].assign(kind="sctp").to_csv("test.csv", index=False)
    _, output, _ = command("detect", "train.csv", "--test=test.csv", "--method=tree", "--json")
    split = json.loads(output)["split"]
    assert (split["train_rows"], split["test_rows"]) == ([1000], [500])


class Threshold(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return X[:, 1] > 0.8


def test_a_model_with_outside_code_opens_only_when_trusted(planted_file, tmp_path, no_figures):
    folder = api.detect(planted_file, method=Threshold(), out=tmp_path / "out").folder
    with pytest.raises(ValueError, match="`trusted=`"):
        api.Detector.load(folder)
    assert api.Detector.load(folder, [f"{__name__}.Threshold"]).method == "Threshold"


def test_predict_scores_only_the_rows_that_were_held_out(detected, planted, planted_file, tmp_path):
    planted[planted["label"] != "Sink"].to_csv(tmp_path / "other.csv", index=False)
    same, other = (
        api.predict(detected.folder, file, out=tmp_path / file.stem).summary
        for file in (planted_file, tmp_path / "other.csv")
    )
    assert same["confusion"] == detected.summary["confusion"]
    assert other["rows"] == same["rows"] - same["classes"]["Sink"]["support"]
    assert "repeat data that the model learned from" in other["notes"][-2]


def test_results_do_not_tell_where_the_data_was_kept(planted, tmp_path, no_figures):
    files = [tmp_path / "private" / part / "WSN-DS.csv" for part in ("a", "b", "test")]
    for k, file in enumerate(files):
        file.parent.mkdir(parents=True)
        file.write_text("A title\n" + planted[k::3].to_csv(index=False), encoding="utf-8")
    result = api.detect(files[:2], test=files[2], method="tree", out=tmp_path / "out")
    assert list(result.summary["inputs"]) == ["a/WSN-DS.csv", "b/WSN-DS.csv", "test/WSN-DS.csv"]
    for name in ("metrics.json", "report.html", "model/manifest.json"):
        assert "private" not in (result.folder / name).read_text(encoding="utf-8")


def test_a_method_may_be_a_file(command, planted_file, tmp_path, no_figures):
    source = "from sklearn.dummy import DummyClassifier\ndetector = DummyClassifier()"
    (tmp_path / "commonest.py").write_text(source)
    summary = json.loads(command("detect", planted_file, "--method=commonest.py", "--json")[1])
    assert (summary["method"], summary["detection_rate"]) == ("DummyClassifier", 0)


def test_earlier_results_are_never_overwritten(command, detected, planted_file):
    before = (detected.folder / "metrics.json").read_bytes()
    status, _, errors = command("detect", planted_file, "--out", detected.folder)
    assert status == 2
    assert "already in use" in errors
    assert (detected.folder / "metrics.json").read_bytes() == before


def test_a_coarse_roc_curve_is_drawn_where_it_lies():
    truth, belief = np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1.0])
    verdicts = Verdicts(truth, ("a", "b"), None, truth, np.c_[1 - belief, belief], truth)
    axes = Figure().add_subplot()
    roc_curves(verdicts, verdicts.scores(), axes)
    rates, recall = axes.get_lines()[1].get_data()
    assert np.count_nonzero((rates > 0.01) & (rates < 1)) > 50
    assert recall[rates > 0] == pytest.approx(0.5 + rates[rates > 0] / 2)


@pytest.mark.parametrize("method", ["knn", "sma-tree"])
def test_fewer_rows_than_neighbours_are_enough(tmp_path, no_figures, method):
    rows = "".join(f"{k * k % 7}.5,{['Normal', 'Flood'][k % 2]}\n" for k in range(4))
    (tmp_path / "tiny.csv").write_text("a,label\n" + rows + "9.5,Normal\n8.5,Flood\n")
    result = api.detect(tmp_path / "tiny.csv", method=method, effort="quick", out=tmp_path / "out")
    assert result.summary["rows"] == 2


def test_an_estimator_that_refuses_the_rows_is_named(planted, tmp_path):
    planted.assign(u=-planted["u"]).to_csv(tmp_path / "negative.csv", index=False)
    with pytest.raises(DataError, match="MultinomialNB cannot be fitted"):
        api.detect(tmp_path / "negative.csv", method=MultinomialNB(), out=tmp_path / "out")


def test_a_function_is_not_trusted_for_being_scikit_learns(planted_file, tmp_path, no_figures):
    own = make_pipeline(FunctionTransformer(check_array), RidgeClassifier())
    result = api.detect(planted_file, method=own, out=tmp_path / "out")
    assert any("no probabilities" in note for note in result.summary["notes"])
    with pytest.raises(ValueError, match="check_array"):
        api.Detector.load(result.folder)


def test_bcoas_own_accuracy_is_reported_under_its_protocol(planted_file, tmp_path, no_figures):
    method = recipe("bcoa-mlid", selector="none", tuner="none", classifier="naive-bayes")
    result = api.detect(planted_file, method=method, protocol="paper", out=tmp_path / "out")
    mean = 1 - 2 * (1 - result.summary["accuracy"]) / 3  # each error wrongs two of three classes
    assert f"here {mean:.2%}." in (result.folder / "report.html").read_text(encoding="utf-8")
