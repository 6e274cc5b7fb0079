"""No score comes from a network, an attacker or a row that the model has learned from."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from wsnlab import api, sim
from wsnlab.defence import compare
from wsnlab.detect.data.leaks import strong_features
from wsnlab.detect.errors import DataError
from wsnlab.detect.evaluation.folds import evaluate
from wsnlab.detect.model.history import with_history
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings
from wsnlab.detect.splitting.groups import row_groups
from wsnlab.detect.splitting.plans import strict
from wsnlab.detection.simulated import simulated

SITE = Path(__file__).parents[1] / "inputs/site.toml"
SMALL = ["runs=5", "rounds=12"]
FILES = ("records.parquet", "wsn-ds.csv", "records.arff")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch, tmp_path):
    monkeypatch.setattr("wsnlab.report.page._save", lambda plot, folder: b"")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    changes = {
        "first": [],
        "wider": ["network.field=[150,150]"],
        "slower": ["timing.round_s=40", "runs=7"],
        "other": ["seed=2"],
        "grid": ["network.placement=grid"],
        "other grid": ["network.placement=grid", "seed=2"],
        "large": ["network.nodes=1000", "runs=1", "rounds=3"],
    }
    return {
        name: api.simulate(
            overrides=SMALL + more, formats="parquet,wsn-ds,arff", out=tmp_path_factory.mktemp("s")
        ).folder
        for name, more in changes.items()
    }


@pytest.fixture(scope="module")
def model(folders, tmp_path_factory):
    """Trained on four of the five networks of seed 1."""
    folder = tmp_path_factory.mktemp("model") / "model"
    plan = strict(api.read(folders["first"] / "wsn-ds.csv"))
    evaluate(plan, recipe("tree"), Settings()).trainings[0].detector.save(folder)
    return folder


@pytest.mark.parametrize("observable", [False, True])
@pytest.mark.parametrize("file", FILES)
@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("first", "wider"), [0, 1, 2, 3, 4] * 2),
        (("first", "other"), range(10)),
        (("grid", "other grid"), range(10)),
    ],
)
def test_runs_stay_together_if_they_share_a_seed(folders, file, names, expected, observable):
    data = api.read([folders[name] / file for name in names], observable=observable)
    assert row_groups(data).tolist() == np.repeat(expected, 1200).tolist()


def test_records_keep_their_networks_when_a_user_joins_them(folders, tmp_path):
    tables = [pd.read_parquet(folders[name] / FILES[0]) for name in ("first", "wider", "other")]
    pd.concat(tables).to_csv("joined.csv", index=False)
    assert len(set(row_groups(api.read("joined.csv")))) == 10


def test_dropping_columns_does_not_join_runs_that_have_lost_their_folder(tmp_path):
    folder = api.simulate("wsn-ds", overrides=["runs=8"], formats="wsn-ds").folder
    shutil.copy(folder / "wsn-ds.csv", "moved.csv")
    assert len(set(row_groups(api.read("moved.csv", observable=True)))) == 8


@pytest.mark.parametrize("file", FILES)
def test_a_test_file_is_scored_on_its_new_networks_alone(folders, file):
    def tested(name):
        plan = strict(api.read(folders["first"] / file), api.read(folders[name] / file))
        return set(plan.test.network[plan.folds[0][1]])

    assert tested("slower") == {1_000_005, 1_000_006}
    assert len(tested("other")) == 5
    with pytest.raises(DataError, match=r"All rows are from networks .* another `seed=`"):
        tested("wider")


def test_predict_scores_only_the_networks_that_were_held_out(folders, model):
    assert api.predict(model, folders["wider"]).summary["rows"] == 1200
    assert api.predict(model, folders["slower"]).summary["rows"] == 3 * 1200
    assert api.predict(model, folders["other"]).summary["rows"] == 5 * 1200


def test_predict_knows_training_runs_that_have_lost_their_folder(folders, model):
    shutil.copy(folders["first"] / "wsn-ds.csv", "moved.csv")
    assert api.predict(model, "moved.csv").summary["rows"] == 1200


def test_with_no_unseen_network_predict_gives_no_score_but_the_fix(folders):
    model = api.detect(folders["first"], method="tree", folds=2).folder
    result = api.predict(model, folders["wider"])
    assert "macro_f1" not in result.summary
    assert "another `seed=`" in result.summary["notes"][-1]
    assert len(pd.read_csv(result.folder / "predictions.csv")) == 6000


def test_a_defence_is_judged_on_unseen_networks_alone(model):
    detector = api.Detector.load(model)
    comparison = compare(sim.load_scenario("default", ["runs=5", "rounds=3"]), detector)
    [unseen] = {0, 1, 2, 3, 4} - {number % 1_000_000 for number in detector.learned.networks}
    assert set(comparison.runs["run"]) == {unseen}
    assert unseen > 0
    with pytest.raises(DataError, match="another `seed=`"):
        compare(sim.load_scenario("default", ["runs=1", "rounds=3"]), detector)


def test_a_replay_says_whether_the_detector_knows_its_network(model):
    def told(seed):
        overrides = ["rounds=2", f"seed={seed}"]
        detector = api.Detector.load(model)
        return api.replay(overrides=overrides, detector=detector, training="Unseen.").training

    assert "flatter" in told(1)
    assert told(2) == "Unseen."


def test_files_of_networks_of_different_sizes_keep_their_node_numbers(folders):
    data = api.read([folders[name] / "wsn-ds.csv" for name in ("large", "other")])
    assert [data.node[data.run == run].max() for run in (0, 1)] == [999, 99]
    assert with_history(data).table["node.rounds"].max() <= 12


def test_records_in_memory_are_those_of_the_file(folders):
    ours, read = simulated(sim.load_scenario("default", SMALL)), api.read(folders["first"])
    pd.testing.assert_frame_equal(ours.table, read.table, check_dtype=False)
    assert (ours.features, ours.excluded, ours.measured) == (
        read.features,
        read.excluded,
        read.measured,
    )
    assert (ours.labelling, ours.labels.tolist()) == (read.labelling, read.labels.tolist())


def lift(plan):
    """How much likelier an attacker's row is to be flagged than an honest one in the same role."""
    verdicts = evaluate(plan, recipe("tree"), Settings("quick")).verdicts
    flagged, attack = verdicts.predicted > 0, verdicts.truth > 0
    is_head = plan.test.head[verdicts.rows]
    peers = ~attack & (is_head == (is_head[attack].mean() > 0.5))
    return flagged[attack].mean() - flagged[peers].mean()


IDLE = {"grayhole": {"drop": 0}, "sybil": {"identities": 0}}
WHO = {
    "share": {"share": 0.2},
    "scattered": {"nodes": np.random.default_rng(0).permutation(300)[:60].tolist()},
    "first": {"nodes": list(range(60))},
    "corner": {"region": [0, 0, 45, 45]},
    "some of a strip": {"region": [0, 60, 100, 100], "share": 0.5},
}


@settings(max_examples=12)
@example("site", "scattered", 10, "grayhole", 1)
@example("grid", "first", 10, "grayhole", 1)
@example("uniform", "first", 5, "sybil", 1)
@example("uniform", "corner", 10, "grayhole", 1)
@example("uniform", "share", 1, "grayhole", 1)
@given(
    placement=st.sampled_from(["uniform", "grid", "clustered", "site"]),
    who=st.sampled_from(list(WHO)),
    runs=st.sampled_from([1, 5, 10]),
    kind=st.sampled_from(list(IDLE)),
    seed=st.integers(0, 99),
)
def test_attackers_who_do_nothing_score_at_chance(placement, who, runs, kind, seed):
    network = {"nodes": 300, "placement": placement}
    if placement == "site":
        network = {"positions": (np.random.default_rng(1).random((300, 2)) * 100).tolist()}
    keys = {"seed": seed, "runs": runs, "rounds": 60 if runs == 1 else 30}
    keys |= {"network": network | {"initial_energy": 1e4}, "protocol": {"head_share": 0.2}}
    attack = {"kind": kind, "eagerness": 0} | IDLE[kind] | WHO[who]
    # Knowing the attackers gives 1. About 100 attack rows are tested, so luck gives up to 0.2.
    assert lift(strict(simulated(sim.load_scenario(keys | {"attacks": [attack]})))) < 0.2


@pytest.mark.parametrize("nodes", [[*range(10), *range(90, 100)], [*range(10), 99]])
def test_idle_attackers_along_the_edge_of_a_grid_score_at_chance(nodes):
    attack = {"kind": "grayhole", "eagerness": 0, "drop": 0, "nodes": nodes}
    keys = {"runs": 10, "rounds": 40, "network": {"placement": "grid"}, "attacks": [attack]}
    assert lift(strict(simulated(sim.load_scenario(keys)), folds=5)) < 0.2


def test_a_region_is_known_in_a_copy_that_pandas_saved():
    keys = {"runs": 2, "rounds": 5, "attacks": [{"kind": "grayhole", "region": [0, 0, 100, 12]}]}
    folder = api.simulate(keys).folder
    pd.read_parquet(folder / FILES[0]).to_csv("copy.csv", index=False)
    assert "dist_ch_to_bs" in api.read("copy.csv").excluded
    assert api.read("copy.csv").features == api.read(folder).features


def test_a_site_is_known_by_its_attackers_where_no_column_names_it():
    for seed in 1, 2:
        folder = api.simulate(SITE, overrides=["runs=5"], seed=seed).folder
        shutil.copy(folder / "wsn-ds.csv", f"{seed}.csv")
        pd.read_parquet(folder / FILES[0]).drop(columns=["site", "network"]).to_csv(
            f"records{seed}.csv", index=False
        )
    for name in "", "records":
        plan = strict(api.read(f"{name}1.csv"), api.read(f"{name}2.csv"))
        assert not set.intersection(*sides(plan, "node"))
        assert "dist_ch_to_bs" not in plan.data.features
    assert "simulated with one seed" in api.read("1.csv").notes[0]
    assert not api.read(folder / "wsn-ds.csv").notes


def sides(plan, name):
    [(rows, held)] = plan.folds
    return set(getattr(plan.data, name)[rows]), set(getattr(plan.test, name)[held])


@pytest.mark.parametrize("file", FILES[:2])
def test_a_site_holds_out_its_nodes_in_a_split_and_against_a_test_file(file):
    first, second = (api.simulate(SITE, overrides=["runs=5"], seed=k).folder for k in (1, 2))
    published = [api.read(first / f"split/{side}.parquet") for side in ("train", "test")]
    data = api.read(first / file)
    for plan in strict(data), strict(data, api.read(second / file)), strict(*published):
        assert [len(nodes) for nodes in sides(plan, "node")] == [80, 20]
        assert not set.intersection(*sides(plan, "node"))
        assert not set.intersection(*sides(plan, "network"))


def test_a_study_of_a_site_does_not_learn_where_idle_attackers_stand(tmp_path):
    text = f"scenario = {str(SITE)!r}\nmethods = ['tree']\nrepeats = 1\nharm = false\n"
    (tmp_path / "site-study.toml").write_text(text.replace("\\\\", "/"), encoding="utf-8")
    folder = api.study("site-study.toml", jobs=1).folder
    classes = pd.read_csv(folder / "classes.csv").set_index("class")
    assert classes.loc["Grayhole", "f1"].max() < 0.25  # a tenth of the heads are attackers


def test_one_run_has_no_node_on_both_sides():
    plan = strict(simulated(sim.load_scenario("default", ["runs=1"])))
    assert not set.intersection(*sides(plan, "node"))
    assert "of 100 nodes" in plan.description


def test_a_lone_attacker_in_one_run_gives_no_score():
    keys = {"rounds": 10, "attacks": [{"kind": "blackhole", "count": 1, "eagerness": 1.0}]}
    summary = api.run(keys, method="tree").summary
    assert "macro_f1" not in summary
    assert "too few attackers" in summary["notes"][0]


@pytest.mark.parametrize("name", sim.shipped_scenarios())
def test_no_feature_of_a_shipped_scenario_gives_away_ground_truth(name):
    """Judged on members, where an attacker behaves as any node does."""
    scenario = sim.load_scenario(name, ["runs=16", "rounds=60"])
    data = simulated(scenario)
    for truth in ("compromised", "faulty"):
        for rows in np.flatnonzero(~data.head), np.arange(len(data)):
            labelled = replace(data, labels=data.table[truth].to_numpy(), head=None)
            assert strong_features(labelled, rows, np.arange(len(data))) == []
    assert data.table["energy_left"].max() <= scenario.network.initial_energy


def test_the_students_replay_does_not_show_an_attackers_battery():
    footage = api.replay("wsn-ds", overrides=["rounds=3"]).footage
    assert footage.nodes["battery"].max() == 5
    assert footage.rounds["energy_left"].max() <= 100 * 5
