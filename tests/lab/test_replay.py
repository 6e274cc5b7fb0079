"""The data in a replay."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from replays import EVERY_ATTACK, small, unpack
from sklearn.tree import DecisionTreeClassifier

from wsnlab import api, sim
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.fitting import Fitted
from wsnlab.detect.model.history import with_history
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train
from wsnlab.replay import footage
from wsnlab.replay.judging import shapley


def test_run_replays_a_test_run_with_its_records_and_the_scored_verdicts(run_folder, run_records):
    html = (run_folder / "replay.html").read_text("utf-8")
    data = unpack(html)
    assert "never saw this one" in html
    verdicts = np.array(data["detector"]["classes"])[data["verdicts"]["verdict"].astype(int)]
    assert verdicts.tolist() == run_records["predicted"].tolist()  # only test rows have one
    shown = data["records"].drop(columns="label")
    np.testing.assert_allclose(shown, run_records[shown.columns].astype(float), rtol=1e-6)


def test_a_replay_of_a_training_run_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.detection.running.write_report", lambda *_: None)  # drawing is slow
    api.run(method="tree", overrides=["runs=1", "rounds=12"], jobs=1, out=tmp_path)
    html = (tmp_path / "replay.html").read_text("utf-8")
    assert "networks that the model learned from, so the verdicts flatter it" in html
    assert "never saw this one" not in html


def test_the_students_copy_holds_no_answer(run_folder):
    html = (run_folder / "replay-students.html").read_text("utf-8")
    data = unpack(html)
    answers = {c.name for c in sim.load_scenario("default").columns if c.role in ("label", "truth")}
    on_the_field = {f"true_{n}" for n in ("head", "is_ch", "join_r", "rank", "adv_s", "adv_power")}
    assert (answers | {"network"}) & set(data["records"]) == on_the_field  # network has the seed
    assert not {"verdicts", "detector", "labels", "shunned", "beside", "owners"} & set(data)
    assert "sender" not in data["links"]
    assert "attack" not in data["nodes"]
    assert not re.search("Blackhole|Grayhole|Flooding|WSN-DS|of seed", html)


def test_the_default_scenario_fits_in_a_megabyte():
    assert len(api.replay().html().encode()) < 1_000_000


@pytest.mark.parametrize("kind", sim.ATTACKS)
def test_the_schedule_counts_the_packets_of_the_trace(kind):
    keys = {"base": "default", "rounds": 3, "protocol": {"multi_hop": True}}
    attacks = [{"kind": kind, "share": 0.1, "eagerness": 0.5}]
    scenario = sim.load_scenario(keys | {"attacks": attacks}, ["network.nodes=40"])
    data = unpack(api.replay(scenario).html())
    packets = sim.trace(sim.play_round(scenario, 3))
    links, uplinks = (data[name].query("round == 3") for name in ("links", "uplinks"))
    fates = packets.query("kind in ['DATA', 'AGGREGATE', 'RELAY']")["outcome"].value_counts()
    assert fates.get("arrived", 0) == links["received"].sum() + uplinks["received"].sum()
    assert fates.get("collided", 0) == links.query("collided == 1")["sent"].sum()
    assert fates.get("dropped", 0) == (uplinks["due"] - uplinks["sent"]).sum()


def test_history_verdicts_in_a_part_come_from_the_whole_run(monkeypatch, tmp_path):
    scenario = sim.load_scenario("default", ["runs=1", "rounds=15"])
    data = with_history(api.read(api.simulate(scenario, out=tmp_path).folder))
    rows = np.arange(len(data))
    detector = train(data, rows, rows, recipe("tree", history=True), Settings()).detector
    monkeypatch.setattr(footage, "MOST_NODES", 30)
    monkeypatch.setattr(footage, "MOST_ROWS", 500)
    replay = api.replay(scenario, detector=detector)
    judged, shown = replay.judgement, replay.footage.records
    expected = detector.predict(data.table)[(shown["round"] - 1) * 100 + shown["node"]]
    assert np.array(judged.classes)[judged.table["verdict"]].tolist() == expected.tolist()
    assert [name for name, words in judged.features if name == words] == []


def test_shapley_values_split_an_and_evenly_and_give_noise_nothing():
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], np.float32)
    tree = DecisionTreeClassifier().fit(X, (X[:, 0] * X[:, 1]).astype(int))
    detector = Detector("tree", (), (0, 1), 0, Fitted(tree, np.arange(2), 2))
    pushes = shapley(detector, X[-1:], np.array([1]), X[:1], 2000, np.random.default_rng(0))[0]
    assert pushes[0] == pytest.approx([0.5, 0.5, 0], abs=0.04)


def test_simulate_replays_the_run_asked_for_up_to_its_last_record(command):
    options = ["simulate", "default", "--set=rounds=5", "--set=records=800"]
    assert command(*options, "--replay-run=1", "--out=a")[0] == 0
    shown = unpack(Path("a/replay.html").read_text("utf-8"))["records"]
    written = pd.read_parquet("a/records.parquet").query("run == 1")
    np.testing.assert_array_equal(shown["data_s"], written["data_s"])
    status, _, errors = command(*options, "--replay-run=2", "--out=b")
    assert (status, "Choose from 0 to 1" in errors, Path("b").exists()) == (2, True, False)


def test_a_defended_replay_shows_the_defended_records(command, run_folder):
    options = [
        "--set=rounds=8",
        "--set=runs=2",
        "--replay-run=1",
        f"--defend={run_folder}",
        "--out=a",
    ]
    options += ["--seed=2"]
    assert command("simulate", "default", *options)[0] == 0
    html = Path("a/replay.html").read_text("utf-8")
    data, written = unpack(html), pd.read_parquet("a/records.parquet").query("run == 1")
    np.testing.assert_array_equal(data["records"]["data_s"], written["data_s"])
    counted = pd.read_csv("a/defence-nodes.csv").query("run == 1")["rounds_shunned"].sum()
    assert len(data["shunned"]) == counted > 0
    assert "never saw this one" in html


@pytest.mark.parametrize(("left", "bottom"), [(-200, -50), (500_000.25, 5_400_000.25)])
def test_a_layout_far_from_the_origin_is_shown_on_its_own_ground(left, bottom, monkeypatch):
    places = [[x, y] for x in (0, 40, 80) for y in (0, 30, 60)]
    network = {"positions": [[left + x, bottom + y] for x, y in places]}
    keys = {"rounds": 1, "network": network | {"base_station": [left + 40, bottom + 100]}}
    data = unpack(api.replay(keys).html())
    assert (data["field"], data["base"]) == ([80, 60], [40, 100])
    assert data["nodes"][["x", "y"]].to_numpy().tolist() == places
    monkeypatch.setattr(footage, "MOST_NODES", 1)
    assert api.replay(keys).footage.nodes["node"].tolist() == [4]  # the middle one


def test_saving_never_replaces_a_page(tmp_path):
    (tmp_path / "replay-students.html").write_text("mine")
    with pytest.raises(ValueError, match="exists"):
        api.replay(last=1).save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_report_is_shown_as_arrived_only_if_the_trace_has_it_arrive():
    scenario = small({"kind": "blackhole"}, "channel.loss=0.4", "observer.features=['forwarded']")
    reports = sim.trace(sim.play_round(scenario, 1)).query("kind == 'REPORT'")
    shown = unpack(api.replay(scenario).html())["witnesses"].set_index("name")
    arrived = reports.groupby("identity")["outcome"].last() == "arrived"
    assert 0 < arrived.sum() < len(arrived)
    assert shown["arrived"].to_dict() == shown["listened"].notna().to_dict() == arrived.to_dict()
    assert shown["adverts"].isna().all()  # they were not collected


def test_the_students_copy_does_not_name_a_wormholes_ends():
    replay = api.replay(EVERY_ATTACK)
    links = unpack(replay.html())["links"]
    assert (links["via"] != links["head"]).any()
    assert "via" not in unpack(replay.html(answers=False))["links"]
