import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.classifiers import CLASSIFIERS
from wsnlab.detect.data.discovery import discover
from wsnlab.detect.data.formats import NSL_KDD
from wsnlab.detect.search.effort import EFFORTS, Allowance, Effort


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


def test_gswo_meets_its_rivals_at_one_budget_and_missing_data_is_named(data, tmp_path, monkeypatch):
    tiny = Allowance(2, 2, (100,), 1)
    monkeypatch.setitem(EFFORTS, "quick", Effort(tiny, tiny, 0.005))
    monkeypatch.setitem(CLASSIFIERS["catboost"].params, "iterations", 5)
    monkeypatch.setattr(
        type(CLASSIFIERS["catboost"].space["depth"]), "at", lambda span, share: span.low
    )
    result = api.reproduce(data, ["gswo-catboost"], seeds=1, effort="quick", out=tmp_path / "out")
    names = {line["experiment"] for line in result.summary["results"]}
    assert {"no search", "selection only", "tuning only", "bat selects", "optuna tunes"} <= names
    skipped = [note for note in result.summary["notes"] if note.startswith("Skipped")]
    assert [note.split(":")[0].split(" on ")[1] for note in skipped] == [
        "WSN-DS",
        "CICIDS2017",
        "WSN-BFSF",
    ]
    assert "Only 5,500 of the 148,517 rows of NSL-KDD" in " ".join(result.summary["notes"])
    assert (result.folder / "figures" / "nsl-kdd-selection.pdf").exists()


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
