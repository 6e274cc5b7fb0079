"""A model meets data that was saved differently from its training data."""

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.splitting.papers import Setup
from wsnlab.detect.splitting.plans import paper


@pytest.fixture(autouse=True)
def in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")
    monkeypatch.chdir(tmp_path)


def both_ways(train, test, **options):
    """The summaries of `detect --test`, and of `predict` with its model."""
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    trained = api.detect("train.csv", test="test.csv", method="tree", jobs=1, **options)
    return trained.summary, api.predict(trained.folder, "test.csv", jobs=1).summary


@pytest.mark.parametrize(
    "options", [{}, {"normal": "Normal"}, {"normal": "Normal", "binary": True}]
)
@pytest.mark.parametrize(
    "names", [{"Flood": "FLOOD", "Sink": "sink.", "Normal": "normal."}, {"Normal": "Benign"}]
)
def test_the_spelling_of_classes_changes_no_score(planted, names, options):
    clean = both_ways(planted[:1000], planted[1000:], **options)[0]
    for summary in both_ways(planted[:1000], planted[1000:].replace({"label": names}), **options):
        for score in ("confusion", "macro_f1", "false_alarm_rate", "macro_f1_interval"):
            assert summary[score] == clean[score]


def test_numbered_classes_are_not_all_attacks_to_a_model_of_named_ones(planted, planted_file):
    model = api.detect(planted_file, method="tree", normal="Normal", binary=True).folder
    planted.assign(label=(planted["label"] != "Normal") * 1).to_csv("n.csv", index=False)
    assert "macro_f1" not in api.predict(model, "n.csv").summary
    assert api.predict(model, "n.csv", normal=0).summary["macro_f1"] > 0.98


def test_a_kept_text_column_is_known_again_in_capitals(planted):
    table = planted.assign(kind=planted["label"].map({"Normal": "TCP", "Flood": "UDP"}))
    table = table[["u", "kind", "label"]].dropna()
    for summary in both_ways(table[:900], table[900:], keep=["kind"]):
        assert summary["accuracy"] == 1


@pytest.mark.parametrize("absent", [[], ["u"]])
def test_a_dropped_column_may_be_dirty_or_absent_later(planted, absent):
    dirty = planted.astype({"u": object})
    dirty.loc[[3, 1003], "u"] = "broken"
    for summary in both_ways(dirty[:1000], dirty[1000:].drop(columns=absent), drop=["u"]):
        assert summary["accuracy"] > 0.98


def test_test_rows_that_training_holds_are_left_out(planted):
    table = planted.assign(count=np.arange(1500) % 7)
    test = table[900:].astype({"count": float})
    test.loc[1400, "count"] = 0.5
    notes = both_ways(table[:1000], test)[0]["notes"]
    assert "100 of the 600 rows repeat data that the model learned from" in " ".join(notes)


def test_the_strict_figure_keeps_its_notes_and_checksums_under_paper(planted):
    planted[:1000].to_csv("train.csv", index=False)
    planted[1000:].replace({"label": {"Sink": "New"}}).to_csv("test.csv", index=False)
    paths = iter(["train.csv"])
    summary = api.detect(paths, test="test.csv", method="tree", protocol="paper").summary
    assert "Under strict: New has no training row, so it cannot be found." in summary["notes"]
    assert len(summary["inputs"]) == 2


def test_the_paper_protocol_does_not_bring_back_a_dropped_column(planted_file):
    plan = paper(api.read(planted_file, drop=["u"]), Setup(columns=("u",)))
    assert "u" not in plan.data.features


def test_predict_takes_the_normal_class_and_refuses_an_unknown_label(planted):
    planted.assign(label=(planted["label"] != "Normal") * 1).to_csv("n.csv", index=False)
    folder = api.detect("n.csv", method="tree").folder
    summary = api.predict(folder, "n.csv", normal=0).summary
    rows = pd.read_csv(api.predict(folder, "n.csv").folder / "predictions.csv")
    assert summary["detection_rate"] == pytest.approx(rows["predicted"][rows["label"] == 1].mean())
    with pytest.raises(ValueError, match="no 'lable'"):
        api.predict(folder, "n.csv", label="lable")
    assert (
        api.Detector.load(api.detect("n.csv", method="tree", normal=np.int64(0)).folder).normal == 0
    )


def test_an_excerpt_of_the_training_file_is_no_test(planted):
    with pytest.raises(ValueError, match="All rows repeat data"):
        both_ways(planted, planted.sample(200, random_state=0))


def test_cells_that_were_filled_in_are_counted(planted):
    test = planted[1000:].assign(a=np.nan)
    test.loc[1000:1002, "kind"] = "sctp"
    for summary in both_ways(planted[:1000], test):
        assert summary["notes"][-1].endswith("were filled in: a (500), kind (3).")


@pytest.mark.parametrize("names", [("ok", "bad"), (7, 3)])
def test_a_test_file_may_hold_attacks_only(planted, tmp_path, names):
    table = planted.assign(label=[names[label != "Normal"] for label in planted["label"]])
    attacks = table[1000:][table["label"][1000:] == names[1]]
    table[:1000].to_csv(tmp_path / "train.csv", index=False)
    attacks.to_csv(tmp_path / "attacks.csv", index=False)
    trained = api.detect(
        tmp_path / "train.csv",
        test=tmp_path / "attacks.csv",
        method="tree",
        normal=str(names[0]),
        out=tmp_path / "a",
    )
    later = api.predict(trained.folder, tmp_path / "attacks.csv", out=tmp_path / "b").summary
    assert trained.summary["detection_rate"] == later["detection_rate"] > 0.95
    assert later["false_alarm_rate"] is None
