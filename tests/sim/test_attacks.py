import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import (
    ATTACKS,
    load_scenario,
    measure_harm,
    simulate_runs,
)
from wsnlab.sim.records import runs

CALM = {"rounds": 20, "network": {"initial_energy": 1e4}}


def of_attackers(expression):
    return lambda table: table[table["label"] != "Normal"].eval(expression).mean()


def forwarded(table):
    heads = table[table["compromised"] & (table["is_ch"] == 1)]
    return -heads["data_sent_to_bs"].sum() / heads["readings_sent"].sum()


def readings(table):
    return -table.loc[~table["compromised"], "readings_delivered"].sum()


def energy(table):
    return table.loc[~table["compromised"], "expended_energy"].sum()


def silent(table):
    return ((table["join_s"] == 1) & (table["sch_r"] == 0)).sum()


# kind: its intensity, from none to strong, other keys, its signature, and its harm
CASES = {
    "blackhole": ("rate", [0, 0.4, 1], {}, forwarded, readings),
    "grayhole": ("drop", [0, 0.2, 0.7], {}, forwarded, readings),
    "flooding": ("adverts", [0, 5, 50], {"gain_db": 0}, of_attackers("adv_s"), energy),
    "scheduling": ("overlap", [0, 0.3, 1], {}, of_attackers("sch_s"), readings),
    "selective-forwarding": (
        *("sources", [0, 0.2, 0.7], {}),
        *(of_attackers("data_r + data_sent_to_bs - readings_forwarded"), readings),
    ),
    "sinkhole": ("gain_db", [0, 4, 12], {}, of_attackers("join_r"), readings),
    "hello-flood": ("gain_db", [0, 4, 15], {}, silent, readings),
    "wormhole": ("rate", [0, 0.3, 1], {}, lambda table: table["relay_s"].sum(), readings),
    "sybil": ("identities", [0, 2, 10], {}, of_attackers("join_s"), readings),
    "jamming": ("strength", [0, 0.3, 0.9], {}, lambda table: table["noise"].mean(), readings),
    "vampire": ("detour", [0, 2, 8], {}, of_attackers("hops"), energy),
    "false-data": (
        *("size", [0, 4, 9], {"collude": True}),
        *(of_attackers("reading_gap"), lambda table: table["victim"].sum()),
    ),
}


def attack(kind, intensity, **keys):
    key, _, others, *_ = CASES[kind]
    return {"kind": kind, "share": 0.2, "eagerness": 0, key: intensity} | others | keys


@pytest.mark.parametrize("kind", ATTACKS)
def test_signature_and_harm_grow_with_intensity(records, kind):
    _, levels, _, signature, harm = CASES[kind]
    tables = [records(**CALM, attacks=[attack(kind, level)]) for level in levels]
    for measure in (signature, harm):
        none, gentle, strong = map(measure, tables)
        assert none < gentle < strong
    assert set(tables[2]["label"]) == {"Normal", ATTACKS[kind].label}
    assert tables[2]["victim"].any()
    assert tables[2]["effective"].any()
    assert (tables[2]["label"] != "Normal")[tables[2]["effective"]].all()


@pytest.mark.parametrize("kind", ATTACKS)
def test_without_intensity_or_eagerness_nothing_changes(records, kind):
    keys = {
        "rounds": 20,
        "network": {"nodes": 50, "field": [200, 200]},
        "protocol": {"multi_hop": True, "head_share": 0.1},
        "channel": {"loss": 0.05, "shadowing_db": 3},
        "faults": {"failing_radios": 0.1, "dying_heads": 0.1},
    }
    idle = attack(kind, 0, **({"drop": 0} if kind == "sinkhole" else {}))
    with_it, without = records(**keys, attacks=[idle]), records(**keys)
    assert with_it["compromised"].any()
    same = without.columns.difference(["label", "compromised"])
    pd.testing.assert_frame_equal(with_it[same], without[same])


def test_no_two_attacks_leave_the_same_marks(records):
    marks = set()
    for kind in ATTACKS:
        table = records(**CALM, sensing="model", attacks=[{"kind": kind, "share": 0.1}])
        rows = table[table["label"] != "Normal"]
        tests = (
            "data_sent_to_bs == 0 and is_ch == 1",
            "is_ch == 1 and 0 < data_sent_to_bs < readings_sent",
            "adv_s > 1",
            "sch_s > 1",
            "data_sent_to_bs == readings_sent and readings_forwarded < data_r",
            "adv_power > 0",
            "adv_s > 0 and is_ch == 0",
            "join_s > 1",
            "airtime > 40",
            "hops > 2",
            "abs(reading_gap) > 3",
        )
        marks.add(tuple(rows.eval(test).mean() > 0.3 for test in tests))
    assert len(marks) == len(ATTACKS)
    assert all(any(mark) for mark in marks)


def test_jammers_pay_for_the_time_that_they_are_on(records):
    def jammer(mode):
        jam = {"kind": "jamming", "count": 3, "mode": mode, "watts": 1, "strength": 1}
        table = records(**CALM, attacks=[jam])
        assert table["victim"].any()
        return table.loc[table["compromised"], "expended_energy"].mean(), silent(table)

    (constant, _), (random, _), (reactive, spared) = map(jammer, ("constant", "random", "reactive"))
    assert constant == pytest.approx(50, abs=0.5)
    assert random == pytest.approx(0.3 * 50, rel=0.15)
    assert 0 < reactive < constant
    assert spared == 0


def test_a_wormhole_makes_a_far_head_seem_near(records):
    table = records(
        rounds=1,
        network={"positions": [[0, 0], [10, 0], [500, 0], [510, 0]], "initial_energy": 1e4},
        protocol={"head_share": 1e-6},
        attacks=[
            {"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1},
            {"kind": "wormhole", "nodes": [1, 2], "drop": 1},
        ],
    )
    victim = table.loc[3]
    assert (victim["head"], victim["dist_to_ch"], victim["readings_delivered"]) == (0, 510, 0)
    assert victim["rssi"] == pytest.approx(-60)
    assert table.loc[2, ["relay_r", "relay_s"]].tolist() == [victim["data_s"], 0]


@pytest.mark.parametrize(
    ("when", "rounds"),
    [
        ({"start": 3, "stop": 5}, [3, 4, 5]),
        ({"start": 2, "cycle": [2, 3]}, [2, 3, 7, 8, 12]),
        ({"cycle": [1, 1], "stop": 5}, [1, 3, 5]),
        ({"cycle": [2, 0], "stop": 3}, [1, 2, 3]),
        ({"start": 12}, [12]),
    ],
)
@pytest.mark.parametrize("timing", [{}, {"setup_s": 0, "round_s": 0.7, "direct_slots": 5}])
def test_an_attack_acts_only_in_its_windows(records, when, rounds, timing):
    holes = [{"kind": "blackhole", "nodes": [7], "eagerness": 1} | when]
    table = records(**CALM | {"rounds": 12}, timing=timing, attacks=holes)
    assert table.loc[table["label"] != "Normal", "round"].tolist() == rounds
    assert table.loc[table["compromised"], "node"].tolist() == [7] * 12


def test_attackers_are_placed_as_asked(play):
    nodes = play(
        rounds=1,
        attacks=[
            {"kind": "blackhole", "share": 0.1},
            {"kind": "sybil", "share": 0.001},
            {"kind": "grayhole", "count": 7, "region": [50, 50, 100, 100]},
            {"kind": "jamming", "region": [0, 0, 30, 30], "energy": 80},
            {"kind": "flooding", "nodes": [0, 1]},
        ],
    ).nodes
    of = dict(list(nodes.groupby("attack")))
    assert [len(of[name]) for name in ("Blackhole", "Sybil", "Grayhole")] == [10, 1, 7]
    assert of["Grayhole"][["x", "y"]].min(axis=None) >= 50
    assert of["Flooding"]["node"].tolist() == [0, 1]
    assert of["Jamming"].equals(nodes.query("x <= 30 and y <= 30 and node > 1"))
    assert set(of["Jamming"]["initial_energy"]) == {80}


def test_runs_can_take_the_attacks_in_turn(records):
    attacks = [{"kind": kind, "share": 0.8} for kind in ("blackhole", "sybil")]
    table = records(runs=3, rounds=3, attacks_per_run="one", attacks=attacks)
    kinds = table[table["label"] != "Normal"].groupby("run")["label"].agg(set)
    assert kinds.tolist() == [{"Blackhole"}, {"Sybil"}, {"Blackhole"}]


def test_harm_is_measured_against_the_same_seed(play):
    attacks = [attack("blackhole", 1), attack("grayhole", 0)]
    blackhole, grayhole, both = measure_harm(load_scenario(CALM | {"attacks": attacks}))
    assert blackhole.spared == both.spared
    assert both.spared.readings_delivered == play(**CALM).results.readings_delivered
    kept = blackhole.attacked.honest_delivered / blackhole.attacked.honest_sent
    assert blackhole.delivery_ratio == pytest.approx(kept - 1)
    assert blackhole.throughput < -0.1
    assert (grayhole.throughput, grayhole.energy_per_reading) == (0, 0)


def test_faults_look_like_attacks_and_are_labelled_normal(records):
    table = records(**CALM, faults={"failing_radios": 0.3, "dying_heads": 0.2})
    assert set(table["label"]) == {"Normal"}
    assert not table[["compromised", "effective", "victim"]].any(axis=None)
    heads = table[(table["is_ch"] == 1) & (table["join_r"] > 0)]
    short = heads["data_sent_to_bs"] < np.floor(48.659 / ((heads["join_r"] + 5) * 0.0336))
    assert short.equals(heads["faulty"])
    assert 0.3 < short.mean() < 0.6
    assert heads.loc[heads["faulty"], "adv_s"].max() > 1


def test_the_plugin_in_the_docs_runs_on_any_number_of_cores(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/attacks.md").read_text(encoding="utf-8")
    page = page.partition("## Write your own")[2]
    code, keys = (re.search(f"```{kind}\n(.*?)```", page, re.S)[1] for kind in ("python", "toml"))
    assert len(code.splitlines()) <= 22
    (tmp_path / "starvation.py").write_text(code, encoding="utf-8")
    (tmp_path / "mine.toml").write_text(keys, encoding="utf-8")
    scenario = load_scenario(tmp_path / "mine.toml", ["runs=2", "rounds=10", "observer=ideal"])
    here = simulate_runs(scenario)
    table = here[0].records
    assert set(table["label"]) == {"Normal", "Starvation"}
    victims = table[table["victim"]]
    assert victims["dist_to_ch"].min() > 25
    assert victims["data_s"].sum() == 0
    monkeypatch.setattr(runs, "WORTH_WORKERS", 0)
    for ours, theirs in zip(here, simulate_runs(scenario, jobs=2), strict=True):
        pd.testing.assert_frame_equal(ours.records, theirs.records)
