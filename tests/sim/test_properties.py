"""What must hold in any scenario at all."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from wsnlab.sim import (
    ATTACKS,
    COLUMNS,
    PROTOCOLS,
    Engine,
    ScenarioError,
    load_scenario,
    measure_harm,
    play_round,
    simulate_runs,
    topology,
    trace,
)
from wsnlab.sim.defence import Guard, Shunning

one_of = st.sampled_from
table_of = st.fixed_dictionaries
chance = one_of([0, 0, 0.3, 1])


@st.composite
def scenarios(draw, observers=("ideal",)):
    kinds = draw(st.lists(one_of(list(ATTACKS)), max_size=4))
    share = draw(one_of([0.3, 1])) / max(len(kinds), 1)
    attacks = [{"kind": kind, "share": share, "eagerness": draw(chance)} for kind in kinds]
    for attack in attacks:
        if attack["kind"] == "jamming":
            attack["mode"] = draw(one_of(["constant", "random", "reactive"]))
        if attack["kind"] == "scheduling":
            attack["overlap"] = draw(one_of([0.5, 1]))
    keys = {
        "seed": st.integers(0, 1000),
        "rounds": st.just(5),
        "observer": one_of(observers),
        "network": table_of(
            {
                "nodes": one_of([30, 12, 45, 1, 2, 3]),
                "field": one_of([[100, 100], [400, 100], [1, 1]]),
                "placement": one_of(["uniform", "grid", "clustered"]),
                "initial_energy": one_of([1, 0.2, 5, 0.001, 0.0003, 1e-9, 1e6]),
                "energy_spread": one_of([0.9, 0]),
                "min_alive": st.just(1),
            }
        ),
        "protocol": table_of(
            {
                "kind": one_of(list(PROTOCOLS)),
                "head_share": one_of([0.2, 0.05, 1]),
                "multi_hop": st.booleans(),
            }
        ),
        "radio": table_of({"overhearing": st.booleans(), "control_bytes": one_of([16, 16, 0])}),
        "channel": table_of(
            {"loss": chance, "shadowing_db": one_of([0, 6]), "range": one_of([141.5, 40])},
            optional={"base_range": st.just(120)},
        ),
        "faults": table_of({"failing_radios": chance, "dying_heads": chance}),
    }
    keys["mobility"] = one_of(["none", "none", {"speed": 2, "base_path": [[0, 0], [90, 9]]}])
    if draw(one_of([False, False, True])):
        keys["radio"] = table_of({"kind": st.just("cc2420"), "power_dbm": one_of([0, -15])})
        real = {"kind": st.just("rssi"), "retries": one_of([0, 3]), "burst": chance, "loss": chance}
        keys["channel"] = table_of(
            real | {"path_loss_exponent": st.just(3), "asymmetry_db": one_of([0, 4])}
        )
    try:
        scenario = load_scenario(draw(table_of(keys)) | {"attacks": attacks})
        return scenario, simulate_runs(scenario)[0]
    except ScenarioError:  # more attackers than nodes
        reject()


@settings(max_examples=200)
@given(scenarios())
def test_the_books_balance(case):
    scenario, run = case
    table = run.records
    assert 1 <= run.results.rounds <= scenario.rounds
    assert table["delay"].isna().equals(table["readings_delivered"] == 0)
    numbers = table[[c.name for c in COLUMNS]].select_dtypes("number")
    numbers = numbers.drop(columns=["rssi", "head", "delay"])
    assert np.isfinite(numbers).all(axis=None)
    assert (numbers >= 0).all(axis=None)

    nodes = table.groupby("node")
    total = nodes["expended_energy"].sum() + nodes["energy_left"].last()
    np.testing.assert_allclose(total, run.nodes["initial_energy"], rtol=1e-12)
    # Every packet counted was paid for, at no less than the cost of the electronics.
    data = table.eval("data_s * (rank > 0) + data_sent_to_bs + data_r + relay_s * (hops > 0)")
    control = table.eval("adv_s + adv_r + join_s + join_r + sch_s + sch_r")
    tunnel = table["label"] == "Wormhole"
    least = (data * ~tunnel * 502 + control * scenario.radio.control_bytes) * 64 * 50e-9
    if scenario.radio.kind == "cc2420":  # its processor alone, for 70 and 26 bytes at 250 kbit/s
        least = (data * ~tunnel * 70 + control * 26) * 32e-6 * 0.0054
    assert (table["expended_energy"] >= least - 1e-8).all()

    # The dead have no records, and so send nothing.
    assert (nodes["energy_left"].shift(fill_value=1) > 0).all()
    for _, rows in table.groupby("round"):
        members = rows[(rows["head"] >= 0) & (rows["is_ch"] == 0)]
        heads = rows[rows["is_ch"] == 1].set_index("node")
        assert members["head"].isin(heads.index).all()
        sent = (
            members.groupby("head")[["data_s", "join_s"]].sum().reindex(heads.index, fill_value=0)
        )
        assert (rows["data_r"] <= rows.eval("data_s + data_sent_to_bs + relay_s").sum()).all()
        assert (heads["data_r"] <= sent["data_s"]).all()
        assert (heads["join_r"] <= sent["join_s"]).all()
        assert (rows["adv_r"] <= rows["adv_s"].sum() - rows["adv_s"]).all()
        assert (members["sch_r"] <= members["head"].map(heads["sch_s"])).all()
        honest = members[(members["rank"] > 0) & (members["head"].map(heads["label"]) != "TDMA")]
        assert not honest.duplicated(["head", "rank"]).any()
    assert (table["readings_delivered"] <= table["readings_sent"]).all()
    assert table["readings_delivered"].sum() <= table["readings_forwarded"].sum()
    assert (table["label"] != "Normal")[table["effective"]].all()
    assert (table["airtime"] <= 50).all()
    assert table.loc[(table["label"] != "Normal") | table["effective"], "compromised"].all()


WATCHED = [
    {"watchdogs": 15, "listening": 1},
    {},
    {"watchdogs": 0},
    {"features": ["twin_db"]},
    "base",
]


@settings(max_examples=60)
@given(scenarios(WATCHED))
def test_the_books_balance_with_watching_and_reporting(case):
    scenario, run = case
    real = run.records.query("node == true_node")
    nodes = real.groupby("node")
    total = nodes["true_expended_energy"].sum() + nodes["true_energy_left"].last()
    np.testing.assert_allclose(total, run.nodes["initial_energy"], rtol=1e-12)
    assert 0 <= run.results.energy_observing <= run.results.energy_spent * (1 + 1e-12)
    false = run.records.query("node != true_node")
    assert false["compromised"].all()
    silent = false.query("label != 'Sybil'")  # while its owner is a head
    assert (silent["label"] == "Normal").all()
    assert not (silent[["join_s", "data_s", "readings_arrived"]] > 0).any(axis=None)
    known = run.records[[c.name for c in scenario.columns if c.role == "feature"]]
    assert not np.isinf(known).any(axis=None)
    assert not (real["readings_arrived"] > real["readings_delivered"]).any()


@settings(max_examples=50)
@given(scenarios())
def test_a_trace_and_a_graph_add_up_to_the_records(case):
    scenario, run = case
    number = min(2, run.results.rounds)
    round = play_round(scenario, number)
    packets, rows = trace(round), run.records.query("round == @number").set_index("node")
    on_air = packets[packets["outcome"] != "dropped"]
    arrived = packets[packets["outcome"] == "arrived"]
    for column, found, kind, end in (
        (rows["adv_s"], on_air, "ADV", "sender"),
        (rows["join_s"], on_air, "JOIN", "sender"),
        (rows["join_r"], arrived, "JOIN", "receiver"),
        (rows["sch_s"], on_air, "SCH", "sender"),
        (rows["data_s"], on_air, "DATA", "sender"),
        (rows["data_r"] * rows["is_ch"], arrived, "DATA", "receiver"),
        (rows["data_sent_to_bs"] * rows["is_ch"], on_air, "AGGREGATE", "sender"),
        (rows.loc[rows["label"] != "Wormhole", "relay_s"], on_air, "RELAY", "sender"),
    ):
        counts = found.loc[found["kind"] == kind, end].value_counts()
        assert counts.reindex(column.index, fill_value=0).tolist() == column.tolist()
    assert packets["time"].between(50 * (number - 1), 50 * number).all()
    readings = packets[(packets["kind"] == "DATA") & (packets["receiver"] >= 0)]
    assert (
        readings[readings.duplicated(["receiver", "time"], keep=False)]["outcome"] == "collided"
    ).all()

    graph = topology(round)
    assert set(graph) == {-1, *rows.index}
    on_detour = (rows["rank"] > 0) & (rows["hops"] > 0)
    assert all(graph.out_degree[node] <= 1 + on_detour[node] for node in rows.index)


@pytest.mark.parametrize("per_run", ["all", "one"])
def test_the_harm_of_many_runs_is_that_of_each(per_run):
    scenario = load_scenario("default", ["rounds=6", f"attacks_per_run={per_run}"])
    each = [harm for run in (2, 3, 4) for harm in measure_harm(scenario, run)]
    assert measure_harm(scenario, range(2, 5)) == each
    assert len(each) == {"all": 15, "one": 3}[per_run]  # four kinds and "all", or one kind


def test_a_seed_fixes_the_records_and_each_run_has_its_own(records):
    keys = {"base": "default", "rounds": 5}
    three = records(**keys, runs=3)
    pd.testing.assert_frame_equal(records(**keys, runs=2), three[three["run"] < 2])
    assert three.groupby("run")["x"].first().nunique() == 3
    assert not np.isin(records(**keys, runs=3, seed=2)["x"], three["x"]).any()


@pytest.mark.parametrize("side", [30, 1500])
@pytest.mark.parametrize("gain_db", [0, 10])
def test_searching_by_strips_hears_what_comparing_all_pairs_does(records, side, gain_db):
    loud = {"kind": "sinkhole", "share": 0.3, "eagerness": 0, "gain_db": gain_db}
    table = records(rounds=1, network={"nodes": 900, "field": [side, side]}, attacks=[loud])
    place, heads = (table["x"] + 1j * table["y"]).to_numpy(), np.flatnonzero(table["is_ch"])
    metres = abs(place[:, None] - place[heads]) / 10 ** (table["adv_power"].to_numpy()[heads] / 20)
    metres[heads, np.arange(len(heads))] = np.inf
    assert table["adv_r"].tolist() == (metres <= 141.5).sum(axis=1).tolist()
    members = (table["adv_r"] > 0) & (table["is_ch"] == 0)
    assert table.loc[members, "head"].tolist() == heads[metres.argmin(axis=1)][members].tolist()


def test_an_attack_changes_no_other_clusters_luck(records):
    keys = {"rounds": 5, "channel": {"loss": 0.3}, "network": {"initial_energy": 1e4}}
    calm = records(**keys)
    attacked = records(**keys, attacks=[{"kind": "grayhole", "share": 0.3, "eagerness": 0}])
    spared = ~attacked["head"].isin(attacked.loc[attacked["compromised"], "node"])
    assert attacked["readings_delivered"].sum() < calm["readings_delivered"].sum()
    assert attacked["readings_delivered"][spared].equals(calm["readings_delivered"][spared])


def test_a_defended_round_is_traced_as_it_was_played():
    scenario = load_scenario("default", ["rounds=3"])
    guard = Guard(lambda seen: seen["is_ch"] == 1, Shunning(), 100)
    *_, last = Engine(scenario, guard=guard).rounds()
    packets = trace(last)
    assert len(last.shunned) > 5
    assert not packets.query("kind == 'JOIN'")["receiver"].isin(last.shunned).any()
