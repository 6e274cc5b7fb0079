import json
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from wsnlab import sim, simulation
from wsnlab.commands import app
from wsnlab.simulation import simulate

SMALL = ["runs=3", "rounds=22"]
WSN_DS_HEADER = (
    " id, Time, Is_CH, who CH, Dist_To_CH, ADV_S, ADV_R, JOIN_S, JOIN_R, SCH_S, SCH_R,Rank,"
    " DATA_S, DATA_R, Data_Sent_To_BS, dist_CH_To_BS, send_code ,Expaned Energy,Attack type"
)


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    out = tmp_path_factory.mktemp("simulated")
    return simulate("default", out=out, overrides=SMALL, seed=5, formats=simulation.FORMATS)


def test_the_files_hold_what_the_library_gives(done):
    runs = sim.simulate_runs(sim.load_scenario("default", [*SMALL, "seed=5"]))
    for name, part in (
        ("records.parquet", "records"),
        ("records.csv", "records"),
        ("rounds.csv", "rounds"),
        ("nodes.csv", "nodes"),
    ):
        read = pd.read_parquet if name.endswith("parquet") else pd.read_csv
        expected = pd.concat([getattr(run, part) for run in runs], ignore_index=True)
        pd.testing.assert_frame_equal(read(done.folder / name), expected, check_dtype=False)


def test_the_summary_counts_the_records(done):
    records = pd.read_parquet(done.folder / "records.parquet")
    assert json.loads((done.folder / "summary.json").read_text(encoding="utf-8")) == done.summary
    assert done.summary["classes"] == records["label"].value_counts().to_dict()
    delivered = records.groupby("run")["readings_delivered"].sum().tolist()
    assert [result["readings_delivered"] for result in done.summary["results"]] == delivered


def test_the_roles_travel_with_the_records(done):
    schema = pq.read_schema(done.folder / "records.parquet")
    stored = json.loads(schema.metadata[b"wsnlab"])
    assert (stored["format"], list(stored["columns"])) == (2, schema.names)
    assert stored["columns"]["victim"]["role"] == "truth"
    assert stored["columns"]["data_r"]["observable"] is False


def test_wsn_ds_csv_follows_the_originals_conventions(done):
    path = done.folder / "wsn-ds.csv"
    assert path.read_text(encoding="utf-8").partition("\n")[0] == WSN_DS_HEADER
    table, records = pd.read_csv(path), pd.read_parquet(done.folder / "records.parquet")
    ids = table[" id"].groupby(records["round"]).min()
    assert ids[[1, 20, 21]].tolist() == [101000, 120000, 201000]
    assert (table[" Time"].diff() < 0).cumsum().tolist() == records["run"].tolist()
    assert (table[" who CH"] == table[" id"]).tolist() == (records["true_is_ch"] == 1).tolist()
    np.testing.assert_allclose(table["Expaned Energy"], records["true_expended_energy"], atol=6e-6)


def test_the_header_is_that_of_the_real_file(public_data):
    with (public_data / "wsn-ds/WSN-DS.csv").open(encoding="utf-8") as file:
        assert file.readline().rstrip("\n") == WSN_DS_HEADER


def test_ids_stay_distinct_with_many_nodes_and_long_epochs(tmp_path):
    size = ["runs=1", "rounds=102", "network.nodes=1001", "protocol.head_share=0.005"]
    simulate("default", out=tmp_path, overrides=size, formats=["wsn-ds"])
    assert not (tmp_path / "records.parquet").exists()
    assert (pd.read_csv(tmp_path / "wsn-ds.csv", usecols=[0]).diff()[1:] > 0).all(axis=None)


def test_the_saved_scenario_repeats_the_run_on_any_number_of_cores(done, tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.sim.records.runs.WORTH_WORKERS", 0)
    simulate(done.folder / "scenario.toml", out=tmp_path, jobs=2)
    for name in ("records.parquet", "wsn-ds.csv", "rounds.csv", "scenario.toml"):
        assert (tmp_path / name).read_bytes() == (done.folder / name).read_bytes()


@pytest.mark.parametrize("wanted", [1, 500, 1234])
def test_a_number_of_records_is_met_exactly(tmp_path, wanted):
    summary = simulate("default", out=tmp_path, overrides=[f"records={wanted}", "rounds=5"]).summary
    assert summary["records"] == len(pd.read_parquet(tmp_path / "records.parquet")) == wanted
    assert summary["runs"] == -(-wanted // 500)
    assert len(pd.read_csv(tmp_path / "rounds.csv")) == -(-wanted // 100)


def test_the_command_reports_classes_and_harm_and_traces_a_round(tmp_path):
    options = "--set runs=1 --set rounds=8 --harm --trace 2 --out".split()  # noqa: SIM905
    result = CliRunner().invoke(app, ["simulate", "default", *options, str(tmp_path)])
    assert result.exit_code == 0
    assert "800 records from 1 run" in result.stdout
    assert all(
        word in result.stdout for word in ("Blackhole", "TDMA", "honest nodes", "scheduling")
    )
    rows = pd.read_parquet(tmp_path / "records.parquet").query("round == 2")
    rows = rows.filter(like="true_").rename(columns=lambda name: name.removeprefix("true_"))
    assert (pd.read_csv(tmp_path / "trace.csv")["kind"] == "DATA").sum() == rows["data_s"].sum()
    graph = nx.read_graphml(tmp_path / "topology.graphml", node_type=int)
    members = rows[rows["join_s"] == 1]
    assert set(zip(members["node"], members["head"], strict=True)) < set(graph.edges)


@pytest.mark.parametrize(
    "mistake",
    [
        {"formats": ["parqet"]},
        {"formats": [","]},
        {"jobs": -1},
        {"trace": (0, 61)},
        {"trace": (30, 1)},
        {"seed": -1},
    ],
)
def test_a_refusal_leaves_nothing_behind(tmp_path, mistake):
    with pytest.raises(sim.ScenarioError):
        simulate("default", out=tmp_path / "out", **mistake)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("size", ["records=1000000000", "runs=200000"])
def test_more_records_than_the_disk_can_take_are_refused_at_the_start(tmp_path, monkeypatch, size):
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=5e9))
    with pytest.raises(ValueError, match="the disk has 5 GB free"):
        simulate("default", out=tmp_path / "out", overrides=[size], jobs=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("text", "message"), [("# rounds = 3", "sets no key"), (None, "a folder")])
def test_an_empty_file_or_a_folder_is_no_scenario(tmp_path, text, message):
    path = tmp_path / "mine.toml"
    path.write_text(text) if text else path.mkdir()
    with pytest.raises(sim.ScenarioError, match=message):
        sim.load_scenario(path)


def test_the_field_of_map_coordinates_is_the_box_around_them(tmp_path):
    network = {"positions": [[-50, -20], [-10, -5]], "base_station": [0, 0]}
    summary = simulate({"rounds": 1, "network": network}, out=tmp_path).summary
    assert summary["field"] == [40, 15]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--replay-run", "30"], "no run 30. Choose from 0 to 29"),
        (["--replay-run", "30", "--defend", "model"], "no run 30"),
        (["--trace-run", "1"], "Add --trace ROUND"),
        (["--trust", "mine.Model"], "Add --defend"),
        (["--format", "CSV, arf"], "Did you mean 'arff'"),
        (["--format", "arff", "--defend", "model"], "not written with a defence"),
    ],
)
def test_options_that_cannot_work_are_refused_before_any_round(
    command, monkeypatch, options, message
):
    monkeypatch.delattr(sim.Engine, "rounds")
    status, _, error = command("simulate", "default", *options)
    assert (status, message in error) == (2, True), error


@pytest.mark.parametrize(("trace", "message"), [((1, 1), "no run 1"), ((0, 4), "with round 3")])
def test_a_trace_lies_within_the_records(tmp_path, trace, message):
    with pytest.raises(sim.ScenarioError, match=message):
        simulate("default", out=tmp_path, overrides=["records=300"], trace=trace)


def test_the_topology_names_the_members_of_head_0():
    attack = {"kind": "blackhole", "nodes": [0], "eagerness": 1}
    graph = sim.topology(sim.play_round(sim.load_scenario({"attacks": [attack]}), 1))
    assert {graph.nodes[node]["role"] for node in graph.predecessors(0)} == {"member"}


def test_a_folder_repeats_its_records_once_moved_and_without_the_plugins_files(tmp_path):
    plugins = [tmp_path / kind / "mine.py" for kind in ("one", "two")]
    for path in plugins:
        path.parent.mkdir()
        path.write_text(
            "from __future__ import annotations\n"
            "from wsnlab.sim import Attack, Share\n"
            "class Mine(Attack):\n"
            f"    kind = label = '{path.parent.name}'\n"
            "    drop: Share = 0.5\n"
            "    def forward(self, round, attackers):\n"
            "        round.withhold(attackers.acting, self.drop)\n",
            encoding="utf-8",
        )
    attacks = [{"kind": kind, "share": 0.1} for kind in ("one", "two")]
    first = simulate({"rounds": 3, "plugins": plugins, "attacks": attacks}, out=tmp_path / "first")
    for path in plugins:
        path.unlink()
    moved = first.folder.rename(tmp_path / "moved")
    again = simulate(moved / "scenario.toml", out=tmp_path / "again")
    for name in ("records.parquet", "scenario.toml"):
        assert (again.folder / name).read_bytes() == (moved / name).read_bytes()


def test_a_detector_trained_on_the_simulator_works_on_the_real_file(public_data):
    lightgbm = pytest.importorskip("lightgbm")
    from sklearn.metrics import f1_score

    names = {c.wsn_ds: c.name for c in sim.COLUMNS if c.wsn_ds}
    real = pd.read_csv(public_data / "wsn-ds/WSN-DS.csv", usecols=list(names)).rename(columns=names)
    runs = sim.simulate_runs(sim.load_scenario("wsn-ds", ["runs=32"]))
    ours = pd.concat([run.records for run in runs], ignore_index=True)
    ours = ours[(ours["is_ch"] == 1) | (ours.index % 20 == 0)]
    features = real.columns.drop("label")
    model = lightgbm.LGBMClassifier(
        n_estimators=30, num_leaves=12, reg_lambda=3, n_jobs=1, verbose=-1
    )
    model.fit(ours[features], ours["label"])
    assert f1_score(real["label"], model.predict(real[features]), average="macro") >= 0.88
