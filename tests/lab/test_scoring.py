import pandas as pd
import pytest

from wsnlab import scoring
from wsnlab.detect.errors import DataError

TRUTH = ["Normal"] * 6 + ["Flood"] * 3 + ["Sink"]
CALLED = ["Normal"] * 5 + ["Flood"] * 3 + ["Normal", "Sink"]
MACRO_F1 = (5 / 6 + 2 / 3 + 1) / 3


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Score a table, or a file's text, against ten labelled rows."""

    def run(predictions, truth=TRUTH, report=False, **options):
        if not report:
            monkeypatch.setattr(scoring, "write_report", lambda *_: None)
        size = [3.5, 1.5, 4.5, 1.5, 5.5, 9.5, 2.5, 6.5, 5.5, 3.5]
        pd.DataFrame({"size": size, "label": truth}).to_csv(tmp_path / "data.csv", index=False)
        if not isinstance(predictions, str):
            predictions = pd.DataFrame(predictions).to_csv(index=False)
        (tmp_path / "said.csv").write_text(predictions)
        files = tmp_path / "said.csv", tmp_path / "data.csv"
        return scoring.score(*files, out=tmp_path / "out", **options).summary

    return run


def test_the_scores_are_those_worked_by_hand(scored, tmp_path):
    summary = scored({"predicted": CALLED}, report=True)
    assert summary["macro_f1"] == pytest.approx(MACRO_F1)
    assert summary["false_alarm_rate"] == pytest.approx(1 / 6)
    assert summary["confusion"] == [[5, 1, 0], [1, 2, 0], [0, 0, 1]]
    assert "0.8333" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "predictions",
    [
        {"row": range(9, -1, -1), "predicted": CALLED[::-1]},
        {"Predicted": [f" {name.upper()}" for name in CALLED]},
        "Row;Predicted\n" + "".join(f"{k};{name}\n\n" for k, name in enumerate(CALLED)),
    ],
)
def test_order_letter_case_and_separator_change_nothing(scored, predictions):
    assert scored(predictions)["macro_f1"] == pytest.approx(MACRO_F1)


def test_probabilities_give_areas(scored):
    flood = [0.1, 0.1, 0.1, 0.1, 0.1, 0.6, 0.9, 0.9, 0.4, 0.0]  # one of 21 pairs is out of order
    summary = scored({"predicted": CALLED, "p_Normal": 0.5, "p_Flood": flood, "p_Sink": 0.1})
    assert summary["classes"]["Flood"]["auc"] == pytest.approx(20 / 21)


def test_classes_minus_one_and_one_stay_apart(scored):
    summary = scored({"predicted": [1] * 7 + [-1] * 3}, truth=[1] * 6 + [-1] * 4, normal=1)
    assert summary["confusion"] == [[6, 0], [1, 3]]


@pytest.mark.parametrize("called", [CALLED, [n if n == "Normal" else "Attack" for n in CALLED]])
def test_binary_gathers_the_attacks_on_both_sides(scored, called):
    assert scored({"predicted": called}, binary=True)["confusion"] == [[5, 1], [1, 3]]


def test_some_rows_are_scored_only_on_request_and_it_is_said(scored):
    summary = scored({"row": [0, 5, 6], "predicted": ["Normal", "Flood", "Flood"]}, partial=True)
    assert summary["accuracy"] == pytest.approx(2 / 3)
    assert any("cover 3 of the data's 10 rows" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ({"row": range(10), "guess": CALLED}, "no column `predicted`"),
        ({"predicted": CALLED[1:]}, "9 predictions, and the data has 10"),
        ({"row": range(1, 11), "predicted": CALLED}, "Count from 0"),
        ({"row": [0, *range(9)], "predicted": CALLED}, "row 0 is predicted twice"),
        ({"row": range(9), "predicted": CALLED[:9]}, "--partial"),
        ({"label": TRUTH[::-1], "predicted": CALLED}, "`label` differs"),
        ({"predicted": [0] * 6 + [1] * 4}, "Spell them alike"),
        ({"predicted": [0.2] * 10}, "fractions"),
        ({"predicted": ["Normal"] * 6 + ["Attack"] * 4}, "--binary"),
        ({"row": range(10), "predicted": [None, *CALLED[1:]]}, "empty in 1 rows"),
        ({"predicted": CALLED, "p_Normal": 0.5}, "no column p_Flood"),
    ],
)
def test_predictions_that_do_not_fit_the_data_are_refused(scored, predictions, message, tmp_path):
    with pytest.raises(DataError, match=message):
        scored(predictions)
    assert not (tmp_path / "out").exists()
