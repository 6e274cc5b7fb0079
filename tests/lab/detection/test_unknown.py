import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict


@pytest.fixture(scope="module")
def table():
    """Loud is far out in `a`, and Louder farther. Odd is far out in `b` alone."""
    rng = np.random.default_rng(0)
    label = rng.choice(["Normal", "Loud", "Louder", "Odd"], 6000, p=[0.85, 0.05, 0.05, 0.05])
    a = rng.normal(20, 1, len(label)) + 10 * (label == "Loud") + 20 * (label == "Louder")
    b = rng.normal(20, 1, len(label)) + 10 * (label == "Odd")
    is_ch = (rng.random(len(label)) < 0.1) | (label != "Normal")
    run = np.arange(len(label)) // 300
    return pd.DataFrame({"run": run, "a": a, "b": b, "is_ch": is_ch * 1, "label": label})


@pytest.fixture(scope="module")
def file(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("unknown") / "rows.csv"
    table.to_csv(path, index=False)
    return path


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")


@pytest.mark.parametrize("rate", [0.01, 0.05, 0.2])
def test_the_false_alarm_rate_is_the_one_asked_for(file, rate):
    plan = strict(api.read(file), folds=3)
    scores = evaluate(plan, recipe("normal-only", false_alarms=rate), Settings()).scores
    assert scores.false_alarm_rate == pytest.approx(rate, abs=3 * (2 * rate / 5000) ** 0.5)
    assert scores.detection_rate > 0.99


def test_neither_attack_rows_nor_test_rows_can_change_the_detector(file):
    plan, method = strict(api.read(file)), recipe("normal-only")
    table = plan.data.table.copy()
    unseen = (plan.data.labels != "Normal") | np.isin(np.arange(len(table)), plan.folds[0][1])
    table.loc[unseen, ["a", "b"]] *= 3
    changed = replace(plan.data, table=table)
    one, other = (
        evaluate(each, method, Settings()).trainings[0].detector.probabilities(plan.data.table)
        for each in (plan, replace(plan, data=changed, test=changed))
    )
    assert np.array_equal(one, other)


def test_a_file_of_normal_rows_trains_a_model_that_predict_can_use(
    table, file, tmp_path, no_figures
):
    table[table["label"] == "Normal"][::2].to_csv(tmp_path / "quiet.csv", index=False)
    trained = api.detect(
        tmp_path / "quiet.csv", method="normal-only", test=file, out=tmp_path / "a"
    )
    again = api.predict(trained.folder, file, out=tmp_path / "b").summary
    assert again["confusion"] == trained.summary["confusion"]
    assert again["detection_rate"] > 0.99


def test_a_classifier_misses_the_attack_that_resembles_none_it_saw(command, table, file, tmp_path):
    status, out, _ = command("unknown", file, "--method", "tree", "--out", "study", "--json")
    caught = pd.read_csv("study/results.csv", index_col=["detector", "attack"])["caught"]
    assert status == 0
    assert (caught["tree", "Louder"], caught["tree", "Odd"]) == (1, 0)
    assert caught["normal-only"].min() > 0.99
    summary = json.loads(out)
    rule = next(each for each in summary["detectors"] if each["detector"] == "flag every head")
    assert rule["scores"]["false_alarm_rate"] == pytest.approx(0.1, abs=0.03)
    assert rule["head_scores"]["false_alarm_rate"] == 1
    assert "ran without history" in summary["notes"][-1]
    assert "Attacks tested" in (tmp_path / "study/report.html").read_text(encoding="utf-8")


def test_an_attack_that_the_test_rows_lack_is_named(table, tmp_path, no_figures):
    table[:3000].to_csv(tmp_path / "train.csv", index=False)
    table[3000:].query("label != 'Odd'").to_csv(tmp_path / "test.csv", index=False)
    files = {"test": tmp_path / "test.csv", "out": tmp_path / "out"}
    summary = api.unknown(tmp_path / "train.csv", method=None, **files).summary
    assert "Odd has no test row, so it is left out." in summary["notes"]
    assert summary["detectors"][0]["rows"]["Loud"] == (table["label"][3000:] == "Loud").sum()
    assert list(summary["inputs"]) == ["train.csv", "test.csv"]


def test_settings_that_cannot_work_are_refused(file):
    for method, change, cause in (
        ("normal-only", {"false_alarms": 5}, "above 0 and below 1"),
        ("normal-only", {"selector": "gswo"}, "needs attack rows"),
        ("tree", {"false_alarms": 0.01}, "no threshold"),
    ):
        with pytest.raises(DataError, match=cause):
            recipe(method, **change)
    exacting = recipe("normal-only", false_alarms=1e-5)
    with pytest.raises(DataError, match="cannot be set on"):
        evaluate(strict(api.read(file)), exacting, Settings())
