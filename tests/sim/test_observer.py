"""What the base station comes to know, against what happened."""

import ast
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import Engine, ScenarioError, load_scenario, play_round, simulate_runs, trace
from wsnlab.sim.observer import base_station, fingerprints, reports
from wsnlab.sim.observer.columns import FEATURES

KNOWN = ["round", "node", "head", *FEATURES]
PERFECT = {"listening": 1, "rssi_noise_db": 0, "energy_error": 0}
FIELD = {"rounds": 12, "network": {"nodes": 50, "initial_energy": 1e4}}
# A head, node 0, and six members around it. The base is 100 m away.
RING = [[50, 50], [60, 50], [50, 70], [20, 50], [50, 10], [80, 90], [15, 15]]


def run_of(*attacks, **keys):
    keys = FIELD | {"protocol": {"head_share": 0.1}, "attacks": list(attacks)} | keys
    return simulate_runs(load_scenario(keys))[0]


def ring(*attacks, positions=RING, head=None, **keys):
    """Node 0 is head in each round, as a grayhole that drops nothing unless `head` says so."""
    head = {"kind": "grayhole", "nodes": [0], "eagerness": 1, "drop": 0} | (head or {})
    layout = {"positions": positions, "base_station": [50, 150], "initial_energy": 1e4}
    fixed = {"rounds": 1, "network": layout, "protocol": {"head_share": 1e-4}}
    return load_scenario(fixed | {"timing": {"frames": 20}, "attacks": [head, *attacks]} | keys)


def rows_of(scenario):
    return simulate_runs(scenario)[0].records.set_index("node")


def test_what_nobody_heard_changes_no_record():
    def with_flood(adverts):
        far = {"kind": "flooding", "nodes": [7], "eagerness": 1, "adverts": adverts}
        alone = [*RING, [900, 900]]
        return rows_of(ring(far, positions=alone, channel={"base_range": 200}, rounds=5))

    few, many = with_flood(1), with_flood(300)
    assert many["true_adv_s"].max() > 10 * few["true_adv_s"].max()
    pd.testing.assert_frame_equal(few.reset_index()[KNOWN], many.reset_index()[KNOWN])
    assert many.loc[7, ["adv_s", "is_ch", "energy_left"]].isna().all(axis=None)
    assert (many.loc[7, "reported"] == 0).all()


@pytest.mark.parametrize(
    "idle",
    [
        {"kind": "grayhole", "drop": 0},
        {"kind": "sybil", "identities": 0},
        {"kind": "jamming", "strength": 0},
        {"kind": "sinkhole", "gain_db": 0, "drop": 0},
    ],
    ids=lambda attack: attack["kind"],
)
def test_a_label_alone_changes_no_record(idle):
    lossy = {"channel": {"loss": 0.2}, "faults": {"failing_radios": 0.1, "dying_heads": 0.1}}
    labelled = run_of(idle | {"share": 0.4, "eagerness": 0}, **lossy).records
    assert (labelled["label"] != "Normal").sum() > 10
    pd.testing.assert_frame_equal(labelled[KNOWN], run_of(**lossy).records[KNOWN], check_exact=True)


def test_the_base_station_is_given_nothing_but_reports():
    imported = {
        node.module
        for module in (base_station, fingerprints)
        for node in ast.walk(ast.parse(Path(module.__file__).read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
    }
    assert not [name for name in imported if name.startswith(("wsnlab.sim.round", "wsnlab.sim.at"))]

    engine = Engine(load_scenario("default", ["rounds=1"]))
    list(engine.rounds())
    told, known = engine.observation.reports, engine.observation.known
    fields = {name for table in told for name in table.dtype.names}
    assert not fields & {"sender", "compromised", "label", "x", "y", "effective", "faulty"}
    again = np.zeros_like(known)
    room = np.zeros(101, base_station.NOTES), np.zeros(101, int), np.zeros(4, base_station.VOTES)
    copy = reports.Reports(*(table.copy() for table in told))
    base_station.combine(copy, base_station.blank_row(), again, *room)
    pd.testing.assert_frame_equal(pd.DataFrame(again), pd.DataFrame(known))


@pytest.mark.parametrize("kind", ["blackhole", "grayhole", "flooding", "selective-forwarding"])
def test_perfect_witnesses_count_as_the_ideal_observer_does(kind):
    attack = {"kind": kind, "share": 0.1, "eagerness": 0.1, "disguise": False}
    watched, ideal = (run_of(attack, observer=kind).records for kind in (PERFECT, "ideal"))
    counts = """head is_ch adv_s adv_r join_s join_r sch_s sch_r rank data_s data_r send_code hops
        data_sent_to_bs relay_r relay_s readings_forwarded"""
    # The base measures hops and distance from packets that reach it, and a blackhole sends none.
    heard = (ideal["is_ch"] == 0) | (ideal["data_sent_to_bs"] > 0)
    for name in counts.split():
        rows = heard if name == "hops" else slice(None)
        assert watched[name][rows].tolist() == ideal[name][rows].tolist(), name
    for name in ("dist_to_ch", "dist_ch_to_bs", "max_dist_to_ch", "rssi", "expended_energy"):
        np.testing.assert_allclose(watched[name][heard], ideal[name][heard], 1e-4, err_msg=name)


def test_watching_and_reporting_cost_what_their_packets_do():
    """Each bit costs 8 x 50 nJ in the electronics, and the sender also pays for the distance."""
    scenario = ring(observer={"listening": 0.5, "features": ["forwarded"]})
    round = play_round(scenario, 1)
    packets = trace(round)
    watched, sent = (packets[packets["kind"] == kind] for kind in ("WATCH", "REPORT"))
    assert 15 < len(watched) < 45  # three watchdogs, in half of 20 frames
    assert set(watched["receiver"]) == set(sent["sender"])
    assert sent["bytes"].tolist() == [11 + 6] * 3

    metres = np.hypot(*(np.array(RING)[sent["sender"]] - [50, 150]).T)
    amplifier = np.where(metres < 86.1, 9.674e-12 * metres**2, 0.0013037e-12 * metres**4)
    joules = len(watched) * 502 * 8 * 8 * 50e-9 + (17 * 8 * (8 * 50e-9 + amplifier)).sum()
    run, free = (simulate_runs(each)[0].results for each in (scenario, ring(observer="ideal")))
    assert run.energy_observing == pytest.approx(joules)
    assert run.energy_spent - free.energy_spent == pytest.approx(joules)


def test_the_base_alone_pays_nothing_and_knows_only_what_arrives():
    run = simulate_runs(ring(head={"drop": 0.5}, observer="base"))[0]
    rows = run.records
    assert run.results.energy_observing == 0
    assert rows["readings_arrived"].tolist() == rows["readings_delivered"].tolist()
    assert rows[["adv_s", "forwarded", "expended_energy"]].isna().all(axis=None)


def test_fewer_features_cost_less_and_keep_their_values():
    everything, lean = run_of(), run_of(observer={"features": ["adv_s", "readings_arrived"]})
    assert 0 < lean.results.energy_observing < 0.3 * everything.results.energy_observing
    assert lean.records["adv_s"].equals(everything.records["adv_s"])
    assert lean.records["forwarded"].isna().all()


def test_a_report_is_lost_as_any_packet_is_and_is_then_missing():
    rows = run_of(channel={"loss": 0.3}, rounds=40).records
    assert rows["reported"].mean() == pytest.approx(0.7, abs=0.04)
    assert rows["energy_left"].isna().equals(rows["reported"] == 0)


def test_an_rssi_is_in_whole_decibels_with_the_noise_asked_for():
    rows = run_of(observer={"rssi_noise_db": 2}, rounds=40).records.query("true_is_ch == 0")
    error = (rows["rssi"] - rows["true_rssi"]).dropna()
    assert (rows["rssi"].dropna() % 1 == 0).all()
    assert error.std() == pytest.approx((2**2 + 1 / 12) ** 0.5, rel=0.06)


def test_a_blackhole_claims_the_energy_of_an_honest_head():
    def claimed(**head):
        return rows_of(ring(head=head, observer=PERFECT)).loc[0, "expended_energy"]

    assert claimed(drop=1) == pytest.approx(claimed(drop=0), rel=1e-5)
    assert claimed(drop=1, disguise=False) < 0.9 * claimed(drop=0)


@pytest.mark.parametrize(("liars", "framed"), [(1, 1), (2, 1), (4, 0)])
def test_it_takes_most_witnesses_to_frame_a_head(liars, framed):
    liar = {"kind": "sybil", "identities": 0, "count": liars, "liars": 1, "lie": "frame"}
    keys = {"protocol": {"kind": "leach-c", "head_share": 0.15}, "rounds": 7, "attacks": [liar]}
    rows = simulate_runs(ring(observer=PERFECT | {"watchdogs": 6}, **keys))[0].records
    heads = rows.query("true_is_ch == 1 and not compromised")
    assert len(heads)
    assert (heads["forwarded"] == framed).all()
    assert (heads["disagreement"] == 1).all()


def test_witnesses_who_cover_hide_a_blackhole_from_all_but_the_base():
    friends = {"kind": "sybil", "identities": 0, "count": 6, "liars": 1, "lie": "cover"}
    head = rows_of(ring(friends, head={"drop": 1}, observer=PERFECT)).loc[0]
    assert (head["forwarded"], head["data_sent_to_bs"], head["packets_arrived"]) == (1, 20, 0)


def test_false_names_have_rows_and_share_a_fingerprint():
    sybil = {"kind": "sybil", "nodes": [3], "identities": 2}
    rows = rows_of(ring(sybil, observer=PERFECT | {"watchdogs": 6}))
    assert rows["true_node"].tolist() == [0, 1, 2, 3, 4, 5, 6, 3, 3]
    assert rows.index[rows["label"] == "Sybil"].tolist() == [3, 7, 8]
    assert rows.index[rows["twin_db"] < 0.01].tolist() == [3, 7, 8]
    assert (rows.loc[1:, "join_s"] == 1).all()


def test_a_replay_counts_against_the_name_that_it_carries():
    tunnel = {"kind": "wormhole", "nodes": [5, 6], "drop": 0}
    rows = rows_of(ring(tunnel, observer=PERFECT | {"watchdogs": 6}))
    assert rows["true_adv_s"].tolist() == [1, 0, 0, 0, 0, 1, 1]
    assert rows["adv_s"].tolist() == [3, 0, 0, 0, 0, 0, 0]
    assert rows.loc[0, "split_db"] > 1


def test_a_hello_flood_shows_as_links_that_work_one_way():
    loud = {"kind": "hello-flood", "nodes": [0], "eagerness": 1, "hearing": 25}
    head = rows_of(ring(attacks=[loud])).loc[0]
    assert (head["answered"], head["unanswered"]) == (6, pytest.approx(4 / 6))  # two are near


@pytest.mark.parametrize(
    ("observer", "message"),
    [
        ({"features": ["twin"]}, "twin_db"),
        ({"kind": "ideal", "features": ["adv_s"]}, "knows all for free"),
        ({"kind": "base", "features": ["adv_s"]}, "needs reports"),
        ("watchdog", "watchdogs"),
    ],
)
def test_an_impossible_observer_is_refused(observer, message):
    with pytest.raises(ScenarioError, match=message):
        load_scenario({"observer": observer})


def test_the_old_scenarios_keep_the_ideal_observer():
    for source in ("wsn-ds", "textbook", {"format": 1}):
        assert load_scenario(source).observer.kind == "ideal"
    assert load_scenario("default").observer.kind == "watchdogs"
