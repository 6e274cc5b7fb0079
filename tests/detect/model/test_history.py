from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.history import offered, with_history
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.plans import strict
from wsnlab.detection.planning import read_plans


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    overrides = ["runs=5", "rounds=12", "network.nodes=40", "protocol.head_share=0.1"]
    return api.simulate(overrides=overrides, out=tmp_path_factory.mktemp("runs")).folder


@pytest.fixture(scope="module")
def data(folder):
    return api.read(folder)


@pytest.fixture(scope="module")
def detector(data):
    method = recipe("tree", history=True)
    return evaluate(strict(data), method, Settings()).trainings[0].detector


def saved(table, tmp_path, **options):
    table.to_csv(tmp_path / "table.csv", index=False)
    return api.read(tmp_path / "table.csv", **options)


def test_features_match_hand_arithmetic(tmp_path):
    columns = [
        "round",
        "node",
        "head",
        "is_ch",
        "join_r",
        "data_r",
        "data_s",
        "data_sent_to_bs",
        "expended_energy",
    ]
    rows = [
        (1, 0, 0, 1, 2, 80, 0, 10, 2.0),
        (1, 1, 0, 0, 0, 0, 40, 0, 0.5),
        (1, 2, 0, 0, 0, 0, 30, 0, 0.5),
        (2, 0, 1, 0, 0, 0, 60, 0, 1.0),
        (2, 1, 1, 1, 1, 60, 0, 60, 3.0),
        (2, 2, -1, 0, 0, 0, 13, 13, 1.0),
        (3, 0, 0, 1, 1, 60, 0, 45, 3.0),
        (3, 1, 0, 0, 0, 0, 60, 0, 1.0),
    ]
    table = pd.DataFrame(rows, columns=columns).assign(label="Normal")
    data = replace(saved(table, tmp_path, keep=columns[3:]), excluded={"head": "identifies"})
    made = with_history(data).table
    expected = {
        "cluster.members": [2, -1, -1, -1, 1, -1, 1, -1],
        "cluster.forwarded": [0.25, -1, -1, -1, 1, -1, 0.75, -1],
        "cluster.forwarded_seen": [0.25, -1, -1, -1, 1, -1, 0.75, -1],
        "cluster.slots_used": [-1, 1, 0.75, 1, -1, -1, -1, 1],
        "cluster.forwarded.as_head": [0.25, -1, -1, 0.25, 1, -1, 0.5, 1],
        "data_sent_to_bs.all_heads": [10, 10, 10, 35, 35, 35, 115 / 3, 115 / 3],
        "expended_energy.mean": [2, 0.5, 0.5, 1.5, 1.75, 0.75, 2, 1.5],
        "expended_energy.total": [2, 0.5, 0.5, 3, 3.5, 1.5, 6, 4.5],
        "node.terms": [1, 0, 0, 1, 1, 0, 2, 1],
        "node.since_term": [-1, -1, -1, 1, -1, -1, 2, 1],
    }
    for name, values in expected.items():
        assert made[name].tolist() == pytest.approx(values), name


@pytest.mark.parametrize("last", [1, 4, 9])
def test_later_rows_other_runs_and_labels_cannot_change_a_verdict(data, detector, last):
    kept = (data.table["round"].to_numpy() <= last) & (data.run == 2)
    whole = detector.table(data)[kept]
    table = data.table.copy()
    for name in data.features:
        table.loc[~kept, name] = np.random.default_rng(last).permutation(table[name][~kept])
    scrambled = detector.table(replace(data, table=table, labels=None))[kept]
    alone = detector.table(data.take(np.flatnonzero(kept)))
    assert detector.history
    for other in (scrambled, alone):
        pd.testing.assert_frame_equal(other, whole, check_exact=True)
        assert np.array_equal(detector.probabilities(other), detector.probabilities(whole))


def test_records_that_name_their_rounds_may_come_in_any_order(data):
    shuffled = data.take(np.random.default_rng(0).permutation(len(data)))
    again = with_history(shuffled).table.sort_index()
    pd.testing.assert_frame_equal(again, with_history(data).table, check_exact=True)


def test_observable_history_reads_nothing_that_is_a_nodes_own_word(folder):
    data = api.read(folder, observable=True)
    seen = replace(data, table=data.table[[*data.features, "head"]])
    assert "cluster.forwarded_seen" in with_history(seen).features
    assert not [name for name in offered(data) if "energy" in name or "data_r" in name]


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("wsn-ds.csv", lambda t: t.sample(frac=1, random_state=0), "lost its order"),
        ("wsn-ds.csv", lambda t: t.iloc[:, 1:], "its id column"),
        ("wsn-ds.csv", lambda t: t.sample(frac=0.7, random_state=0).sort_index(), "follow a gap"),
        ("records.parquet", lambda t: t.drop(columns="run"), "repeat a node's round"),
        ("records.parquet", lambda t: t.drop(columns="node"), "columns node and round"),
    ],
)
def test_a_file_that_has_lost_its_order_is_refused(folder, tmp_path, file, change, cause):
    table = (pd.read_csv if file.endswith("csv") else pd.read_parquet)(folder / file)
    with pytest.raises(DataError, match=cause):
        with_history(saved(change(table), tmp_path))


def test_history_finds_what_no_single_row_shows(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.MultiIndex.from_product([range(5), range(30), range(20)]).to_frame(index=False)
    table.columns = ["run", "round", "node"]
    biased = (rng.random((5, 20)) < 0.4)[table["run"], table["node"]]
    table = table.assign(load=rng.normal(biased), label=np.where(biased, "Biased", "Normal"))
    plan = strict(saved(table, tmp_path))
    plain, remembering = (
        evaluate(plan, recipe("naive-bayes", history=on), Settings()).scores.accuracy
        for on in (False, True)
    )
    assert plain < 0.78  # two normal curves one deviation apart allow about 0.7
    assert remembering > 0.85


def test_a_saved_model_predicts_as_it_was_scored(command, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")
    file = folder / "wsn-ds.csv"
    assert command("detect", file, "--method", "tree", "--history", "--out", "a")[0] == 0
    api.predict("a", folder, out="b")  # the same rows, under other names and in another format
    scored, again = (pd.read_csv(f"{name}/predictions.csv", index_col="row") for name in "ab")
    assert (again["predicted"][scored.index] == scored["predicted"]).all()
    with pytest.raises(DataError, match="uses history"):
        api.Detector.load("a").predict(api.read(file).table)


def test_the_paper_protocol_drops_its_copies_after_history_is_made(folder, tmp_path):
    table = pd.read_csv(folder / "wsn-ds.csv")
    pd.concat([table, table[:200]]).to_csv(tmp_path / "copies.csv", index=False)
    method = recipe("tree", history=True)
    plan = read_plans(tmp_path / "copies.csv", None, method, "paper", 1, 0, {})[1]
    result = evaluate(plan, method, Settings())
    assert result.plan.data.table["node.rounds"].iloc[0] == 6  # 200 rows are five rounds
    assert "flatters history" in result.notes[-1]


def test_a_test_file_gets_its_own_history(data):
    train, test = (data.take(np.flatnonzero(side)) for side in (data.run < 4, data.run == 4))
    plan = strict(train, replace(test, checksums={}))
    method = recipe("history-catboost").fixed({"iterations": 10})
    result = evaluate(plan, method, Settings())
    detector = result.trainings[0].detector
    expected = detector.probabilities(detector.table(data))[data.run == 4]
    assert np.array_equal(result.verdicts.probabilities[:, : len(detector.classes)], expected)


def test_a_users_column_is_never_taken_for_history(tmp_path):
    rows = {
        "round": [1, 2, 3],
        "node": 0,
        "x1": [1.0, 5, 3],
        "x1.total": [9.0, 7, 8],
        "label": list("aba"),
    }
    pd.DataFrame(rows).to_csv(tmp_path / "own.csv", index=False)
    assert with_history(api.read(tmp_path / "own.csv")).history == ("x1.mean", "x1.total.mean")
    pd.DataFrame(rows | {"x1.mean": [4.0, 2, 6]}).to_csv(tmp_path / "own.csv", index=False)
    with pytest.raises(DataError, match="Rename that column"):
        with_history(api.read(tmp_path / "own.csv"))
