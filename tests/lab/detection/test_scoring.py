import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detection import scoring

TRUTH = ["Normal"] * 6 + ["Flood"] * 3 + ["Sink"]
CALLED = ["Normal"] * 5 + ["Flood"] * 3 + ["Normal", "Sink"]
NODES = [4, 3, 2, 1, 0] * 2
MACRO_F1 = (5 / 6 + 2 / 3 + 1) / 3


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Score a table, or a file's text, against ten labelled rows."""

    def run(predictions, truth=TRUTH, report=False, **options):
        if not report:
            monkeypatch.setattr(scoring, "write_report", lambda *_: None)
        size = [3.5, 1.5, 4.5, 1.5, 5.5, 9.5, 2.5, 6.5, 5.5, 3.5]
        table = pd.DataFrame({"node": NODES, "size": size, "label": truth})
        table.to_csv(tmp_path / "data.csv", index=False)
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
        pd.DataFrame({"predicted": CALLED}).to_csv(),
        pd.DataFrame({"predicted": CALLED}, index=range(90, 0, -9)).to_csv(),
        {"node": NODES, "predicted": CALLED},
        {"other model": CALLED, "y_pred": CALLED, "predicted": CALLED},
        {"predicted": [name.replace("Normal", "BENIGN") for name in CALLED]},
    ],
)
def test_order_letter_case_and_separator_change_nothing(scored, predictions):
    assert scored(predictions)["macro_f1"] == pytest.approx(MACRO_F1)


def test_probabilities_give_areas(scored):
    flood = [0.1, 0.1, 0.1, 0.1, 0.1, 0.6, 0.9, 0.9, 0.4, 0.0]  # one of 21 pairs is out of order
    summary = scored({"predicted": CALLED, "p_Normal": 0.5, "p_Flood": flood, "p_Sink": 0.1})
    assert summary["classes"]["Flood"]["auc"] == pytest.approx(20 / 21)


def test_a_class_without_probabilities_has_none_only_if_the_others_have_all(scored):
    summary = scored({"predicted": ["Normal"] * 9 + ["Flood"], "p_Normal": 0.7, "p_Flood": 0.3})
    assert summary["classes"]["Sink"]["auc"] == 0.5
    assert any("no p_Sink" in note for note in summary["notes"])


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("normal", "attack"), [(1, -1), (-1, 1), (10, 1), (1, 10)])
def test_numbered_classes_stay_apart(scored, binary, normal, attack):
    truth, belief = [normal] * 6 + [attack] * 4, np.array([0.1] * 7 + [0.9] * 3)
    said = {"label": truth, "predicted": [normal] * 7 + [attack] * 3}
    said |= {f"p_{normal}.0": 1 - belief, f"p_{attack}.0": belief}
    summary = scored(said, truth=truth, normal=normal, binary=binary)
    assert summary["confusion"] == [[6, 0], [1, 3]]
    assert summary["macro_auc"] == pytest.approx(3 / 4 + 1 / 8)  # one attack in four ties


@pytest.mark.parametrize("normal", [0, 1])
def test_classes_that_are_numbered_in_another_way_are_refused(scored, normal):
    with pytest.raises(DataError, match="Spell them alike"):
        scored({"predicted": [1] * 6 + [-1] * 4}, truth=[0] * 6 + [1] * 4, normal=normal)


@pytest.mark.parametrize("row", [{}, {"row": range(11)}])
def test_the_last_row_may_lack_its_label(tmp_path, monkeypatch, row):
    monkeypatch.setattr(scoring, "write_report", lambda *_: None)
    said, data = tmp_path / "said.csv", tmp_path / "data.csv"
    pd.DataFrame({"size": [1.5, 2] * 5 + [3], "label": [*TRUTH, None]}).to_csv(data, index=False)
    pd.DataFrame(row | {"predicted": [*CALLED, "Sink"]}).to_csv(said, index=False)
    summary = scoring.score(said, data, out=tmp_path / "out").summary
    assert summary["macro_f1"] == pytest.approx(MACRO_F1)


@pytest.mark.parametrize("label", [None, "label", "Attack type"])
def test_predictions_beside_a_known_formats_columns_keep_their_names(tmp_path, monkeypatch, label):
    monkeypatch.setattr(scoring, "write_report", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    data = api.simulate(overrides=["runs=1", "rounds=5"]).folder / "wsn-ds.csv"
    table = pd.read_csv(data)
    truth = table.pop("Attack type")
    table = table.assign(**{label: truth} if label else {}, predicted=truth)
    table.to_csv("said.csv", index=False)
    assert scoring.score("said.csv", data).summary["macro_f1"] == 1
    table.sample(frac=1, random_state=0).to_csv("said.csv", index=False)
    with pytest.raises(DataError, match=f"`{(label or 'id').lower()}` differs"):
        scoring.score("said.csv", data)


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
        ({"predicted": ["Normal"] * 10, "p_Normal": 0.5, "p_Flood": 0.3}, "no column p_Sink"),
        ({"predicted": [name.replace("Normal", "ok") for name in CALLED]}, "Spell them alike"),
        ({"node": sorted(NODES), "predicted": CALLED}, "`node` differs"),
        (pd.DataFrame({"predicted": CALLED})[::-1].to_csv(), "Keep the data's order"),
    ],
)
def test_predictions_that_do_not_fit_the_data_are_refused(scored, predictions, message, tmp_path):
    with pytest.raises(DataError, match=message):
        scored(predictions)
    assert not (tmp_path / "out").exists()


SHUFFLE = [6, 0, 1, 9, 2, 7, 3, 8, 4, 5]
SIZES = np.array([3.5, 1.5, 4.5, 1.5, 5.5, 9.5, 2.5, 6.5, 5.5, 3.5])


@pytest.mark.parametrize(
    "column",
    [
        {"y_true": TRUTH},
        {"what it was": TRUTH},
        {"actual": pd.factorize(np.array(TRUTH))[0]},
        {"Size": SIZES},
        {"size": SIZES + 1e-6},
    ],
)
def test_any_column_that_the_data_has_too_shows_a_shuffle(scored, column):
    perfect = pd.DataFrame(column | {"predicted": TRUTH})
    with pytest.raises(DataError, match="Keep the data's order"):
        scored(perfect.iloc[SHUFFLE])
    summary = scored(perfect)
    assert summary["macro_f1"] == 1
    assert not any("order" in note for note in summary["notes"])


@pytest.mark.parametrize(
    ("column", "questioned"), [({}, True), ({"size": SIZES / 10}, False), ({"gold": TRUTH}, False)]
)
def test_a_score_at_chance_is_questioned_unless_a_column_shows_the_order(
    scored, column, questioned
):
    notes = scored(column | {"predicted": np.array(TRUTH)[SHUFFLE]})["notes"]
    assert any("Were they shuffled?" in note for note in notes) == questioned
