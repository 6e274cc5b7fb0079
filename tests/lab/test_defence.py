import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from wsnlab import api
from wsnlab.defence import compare
from wsnlab.defence.files import open_defence
from wsnlab.defence.learned import own_word
from wsnlab.detect.model.history import with_history
from wsnlab.detect.model.methods import recipe
from wsnlab.detect.model.training import Settings, train
from wsnlab.report.network import living
from wsnlab.sim import ScenarioError, load_scenario

KEYS = {
    "runs": 2,
    "rounds": 30,
    "network": {"nodes": 40, "initial_energy": 100},
    "protocol": {"head_share": 0.1},
    "attacks": [{"kind": "blackhole", "count": 2}, {"kind": "grayhole", "count": 2}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return api.simulate(KEYS, overrides=["runs=4"], out=tmp_path_factory.mktemp("seen")).folder


def trained(data, method="tree", **changes):
    rows = np.arange(len(data))
    return train(data, rows, rows, recipe(method, **changes), Settings()).detector


@pytest.fixture(scope="module")
def model(folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "model"
    trained(with_history(api.read(folder, observable=True)), history=True).save(path)
    return path


@pytest.fixture(scope="module")
def result(model, tmp_path_factory):
    return api.defend(KEYS, model, seed=9, out=tmp_path_factory.mktemp("defended"))


def test_the_defence_wins_back_delivery_on_a_new_seed(result):
    figures = result.summary["defence"]
    assert figures["won_back"] > 0.6
    none, attacked, defended = (case["harm"] for case in figures["cases"].values())
    assert 0 == none < defended < attacked
    assert figures["harm_won_back"] == pytest.approx(1 - defended / attacked)
    assert figures["honest_rounds_shunned"] < 0.01
    assert not figures["upper_bound"]
    blackholes = {"nodes": 4, "acted": 4, "shunned": 4, "rounds_to_detection": 1}
    assert figures["attacks"]["Blackhole"] == blackholes
    assert f"{figures['harm_won_back']:.2%}" in (result.folder / "report.html").read_text("utf-8")


def test_the_three_cases_are_the_runs_that_simulate_gives(result, tmp_path):
    others = {
        "no attack": api.simulate(KEYS | {"attacks": []}, seed=9, out=tmp_path / "a"),
        "attack": api.simulate(KEYS, seed=9, out=tmp_path / "b"),
        "defended": result,
    }
    for case, other in others.items():
        delivered = pd.read_parquet(other.folder / "records.parquet")["readings_delivered"].sum()
        assert result.summary["defence"]["cases"][case]["readings_delivered"] == delivered


def test_round_by_round_it_flags_what_predict_flags_afterwards(result, model, tmp_path):
    api.predict(model, result.folder, out=tmp_path)
    flagged = pd.read_csv(tmp_path / "predictions.csv")["predicted"] != "Normal"
    records = pd.read_parquet(result.folder / "records.parquet")
    expected = flagged.groupby([records["run"], records["node"]]).sum()
    assert pd.read_csv(result.folder / "defence-nodes.csv")["flags"].tolist() == expected.tolist()


def test_honest_nodes_that_are_shunned_are_counted(folder):
    data = api.read(folder)
    labels = np.where(data.head, "Head", "Normal").astype(object)
    every_head = trained(replace(data, labels=labels, features=("is_ch",)))
    scenario = load_scenario(KEYS | {"attacks": [], "runs": 1, "rounds": 3})
    comparison = compare(scenario, every_head)
    heads = comparison.rounds.query("case == 'defended'")["heads"].tolist()
    figures = comparison.summary()
    assert figures["honest_rounds_shunned"] == (2 * heads[0] + heads[1]) / 120 > 0
    assert figures["won_back"] is None


def test_a_run_that_has_ended_keeps_its_living_nodes():
    rounds = pd.DataFrame(
        {"run": [0, 0, 1], "round": [1, 2, 1], "alive": 100, "deaths": [0, 2, 20]}
    )
    assert living(rounds).mean(axis=1).tolist() == [90, 89]


def test_a_model_that_takes_a_nodes_word_is_named_an_upper_bound(command, model, tmp_path):
    ideal = api.simulate(KEYS, overrides=["observer=ideal"], out=tmp_path / "ideal").folder
    trained(api.read(ideal)).save("trusting")
    small = ["--set", "runs=1", "--set", "rounds=3", "--set", "observer=ideal", "--out", "out"]
    status, out, _ = command("simulate", "default", "--defend", "trusting", *small)
    assert (status, "upper bound" in out) == (0, True)
    assert json.loads((tmp_path / "out/summary.json").read_text())["defence"]["upper_bound"]
    seen = api.Detector.load(model)
    trusting = replace(seen, history=(*seen.history, "data_r.mean"))
    assert own_word(open_defence(trusting), load_scenario("textbook")) == ["data_r"]
    assert own_word(open_defence(trusting), load_scenario("default")) == []  # there, they do lie


def test_what_cannot_defend_is_refused(command, folder, model):
    with pytest.raises(ScenarioError, match="does not give: compromised"):
        compare(load_scenario(KEYS), trained(api.read(folder, keep=["compromised"])))
    for arguments, cause in (
        (["--flags", 2], "Add --defend"),
        (["--defend", model, "--harm"], "take no defence"),
        (["--defend", model, "--set", "records=100"], "whole runs"),
        (["--defend", model, "--flags", 61], "more than the 60 rounds"),
        (["--defend", model, "--flags", 10**21], "--flags should be less"),
        (["--defend", model, "--shun-rounds", 10**9], "--shun-rounds should be less"),
    ):
        status, _, error = command("simulate", "default", *arguments)
        assert (status, cause in error) == (2, True), error
