import json
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.classifiers import CLASSIFIERS
from wsnlab.detect.data.discovery import discover
from wsnlab.detect.data.formats import NSL_KDD
from wsnlab.detect.model.methods import METHODS, TABLE_6, Step, recipe
from wsnlab.detect.search.effort import EFFORTS, Allowance, Effort
from wsnlab.detect.splitting.papers import CLAIMS
from wsnlab.detection.planning import read_plans
from wsnlab.reproduction.tables import rows_of
from wsnlab.reproduction.trials import Trial, summarise


@pytest.fixture
def data(tmp_path):
    """Made-up rows in NSL-KDD's layout, where `src_bytes` tells the attack."""
    rng = np.random.default_rng(0)
    folder = tmp_path / "data" / "kdd"
    folder.mkdir(parents=True)
    for name, size in (("KDDTrain+.txt", 4500), ("KDDTest+.txt", 1000)):
        table = pd.DataFrame(rng.integers(100, size=(size, 43)), columns=NSL_KDD.columns)
        table[["protocol_type", "service", "flag"]] = ["tcp", "http", "SF"]
        table["class"] = np.select(
            [table["src_bytes"] > 70, table["src_bytes"] < 20], ["neptune", "nmap"], "normal"
        )
        table.to_csv(folder / name, header=False, index=False)
    return folder.parent


@pytest.mark.usefixtures("blank_figures")
def test_a_paper_is_run_under_both_protocols_and_with_its_own_subset(command, data):
    status, output, _ = command(
        "reproduce",
        "sma-tree",
        "--data",
        data,
        "--seeds=2",
        "--effort=quick",
        "--out=out",
        "--json",
    )
    lines = {(line["experiment"], line["protocol"]): line for line in json.loads(output)["results"]}
    rows = pd.read_csv("out/results.csv")
    assert status == 0
    assert list(lines) == [
        ("its own search", "paper"),
        ("its own search", "strict"),
        ("published subset", "paper"),
        ("Table 4: all features (ours)", "paper"),
    ]
    assert lines["published subset", "paper"]["accuracy"] == 1
    assert lines["its own search", "paper"]["published_accuracy"] == 0.9939
    assert rows["features"][2] == "service src_bytes hot serror_rate dst_host_srv_serror_rate"
    assert rows["split"][:2].tolist() == [
        "Random 80:20; the test file is not used",
        "The test file given",
    ]
    assert set(rows["classes"]) == {2}
    assert "<b>n/a</b>" in Path("out/report.html").read_text(encoding="utf-8")  # these are excerpts


@pytest.mark.usefixtures("blank_figures")
def test_gswo_meets_its_rivals_at_one_budget_and_missing_data_is_named(data, tmp_path, monkeypatch):
    tiny = Allowance(2, 2, (100,), 1)
    monkeypatch.setitem(EFFORTS, "quick", Effort(tiny, tiny, 0.005))
    for params in (CLASSIFIERS["catboost"].params, CLASSIFIERS["catboost"].judge, TABLE_6):
        monkeypatch.setitem(params, "iterations", 3)
    monkeypatch.setattr(
        type(CLASSIFIERS["catboost"].space["depth"]), "at", lambda span, share: span.low
    )
    result = api.reproduce(data, ["gswo-catboost"], seeds=1, effort="quick", out=tmp_path / "out")
    names = {line["experiment"] for line in result.summary["results"]}
    wanted = {"Table 6: all features", "Table 6: bat selects", "Table 8: optuna tunes"}
    assert wanted | {"Table 9: ten folds"} <= names
    assert {row["experiment"] for row in result.summary["not_run"]} == {
        "Table 10: DNN",
        "Table 10: autoencoder",
    }
    skipped = [note for note in result.summary["notes"] if note.startswith("Skipped")]
    assert [note.split(":")[0].split(" on ")[1] for note in skipped] == [
        "WSN-DS",
        "CICIDS2017",
        "WSN-BFSF",
    ]
    assert "Only 5,500 of the 148,517 rows of NSL-KDD" in " ".join(result.summary["notes"])
    assert (result.folder / "figures" / "nsl-kdd-selection.pdf").exists()


@pytest.mark.usefixtures("blank_figures")
def test_at_literal_effort_the_fast_search_stands_beside_it(command, data, monkeypatch):
    short = replace(METHODS["sma-tree"], selector=Step("slime-mould", budget=4))
    monkeypatch.setitem(METHODS, "sma-tree", short)
    options = "sma-tree --effort literal --rows 300 --seeds 1 --out out"
    status, _, errors = command("reproduce", *options.split(), "--data", data)
    rows = pd.read_csv("out/results.csv")
    assert status == 0
    assert "4 evaluations on 300 rows" in errors
    assert rows["effort"].tolist() == ["literal", "normal"]
    assert rows["split"].str.contains("trained on 300 rows").all()


def judged(method, dataset, **scores):
    [claim] = [each for each in CLAIMS if (each.method, each.format) == (method, dataset)]
    trial = dict.fromkeys((each.name for each in fields(Trial)), 0) | {"attack_share": None}
    trial |= {"method": method, "dataset": dataset, "protocol": "paper", "features": ()}
    trial |= {"published_accuracy": claim.accuracy, "published_f1": claim.f1}
    [line] = summarise([Trial(**trial | scores)])
    return line


def test_a_third_of_a_point_falls_short_if_it_is_five_times_the_published_error():
    line = judged("ws-awre", "nsl-kdd", accuracy=0.996, attack_f1=0.996)
    assert (line.error_ratio, line.verdict) == (pytest.approx(0.4 / 0.08), "falls short")


def test_f1_is_judged_too_and_as_each_paper_defines_it():
    assert judged("gswo-catboost", "wsn-ds", accuracy=0.997, macro_f1=0.95).verdict == "falls short"
    assert judged("sma-tree", "nsl-kdd", accuracy=0.994, attack_f1=0.993).verdict == "reproduced"
    assert judged("fa-ml", "nsl-kdd", mean_class_accuracy=0.99, macro_f1=1).verdict == "reproduced"


def test_far_fewer_errors_than_published_is_not_called_the_same():
    assert judged("sma-svm", "nsl-kdd", accuracy=0.98, attack_f1=0.98).verdict == "better"


def test_always_answering_attack_does_not_reproduce_ws_awre_on_bot_iot():
    share = 1 - 477 / 3_668_522
    line = judged("ws-awre", "bot-iot", accuracy=share, attack_f1=share, attack_share=share)
    assert line.verdict == "not comparable"


def test_every_row_of_the_papers_tables_names_a_method_that_exists():
    rows = [row for claim in CLAIMS for row in rows_of(claim)]
    for row in rows:
        method = recipe(row.classifier or "tree", selector=row.selector, tuner=row.tuner)
        assert bool(method.selector) == (row.selector != "none")
    assert len([row for row in rows if row.table == 6 and row.name.endswith("selects")]) == 4 * 5


def test_a_test_share_sets_both_splits_and_rows_thins_only_training(data):
    method, file = METHODS["sma-tree"], data / "kdd/KDDTrain+.txt"
    for plan in read_plans(file, None, method, "paper", 1, 0, {}, test_share=0.4, rows=500):
        [(train, held)] = plan.folds
        assert (len(train), len(held)) == (500, pytest.approx(0.4 * 4500, abs=3))
    with pytest.raises(ValueError, match="each choose the test rows"):
        read_plans(file, None, method, "strict", 5, 0, {}, test_share=0.4)


def test_nsl_kdd_has_the_classes_of_the_gswo_papers_table_3(public_data):
    files = (public_data / f"nsl-kdd/KDD{part}+.txt" for part in ("Train", "Test"))
    plan = read_plans(*files, METHODS["gswo-catboost"], "paper", 1, 0, {})[1]
    printed = {"DoS": 37_424 + 16_138, "Probe": 9780 + 4299, "R2L": 2490 + 1079, "U2R": 173 + 79}
    counts = pd.Series(plan.data.labels).value_counts()
    assert counts[list(printed)].to_dict() == pytest.approx(printed, abs=1)


def test_an_empty_folder_is_refused_with_where_the_data_is(command):
    Path("empty").mkdir()
    status, _, errors = command("reproduce", "--data=empty")
    assert status == 2
    assert "kaggle.com" in errors


def test_a_billion_seeds_are_refused(tmp_path):
    with pytest.raises(ValueError, match="`seeds=` must be"):
        api.reproduce(tmp_path, seeds=10**9)


def test_the_whole_files_are_preferred_to_their_excerpts(public_data):
    copy = discover(public_data / "nsl-kdd")["nsl-kdd"]
    assert [path.name for path in copy.paths + copy.test] == ["KDDTrain+.txt", "KDDTest+.txt"]
