"""The mechanisms that the wsn-ds scenario adds to the four attacks."""

import numpy as np
import pytest

from wsnlab.sim import load_scenario

LASTING = {"initial_energy": 1e4}
PACKET_J = 502 * 8 * 8 * 50e-9  # to receive: bytes x bits x spreading x electronics


def all_heads(records, rounds, radio=None, **grayhole):
    """Twenty grayholes and nobody else, so that each is a head without members."""
    attack = {"kind": "grayhole", "share": 1.0, "eagerness": 1.0} | grayhole
    network = LASTING | {"nodes": 20}
    return records(rounds=rounds, network=network, radio=radio or {}, attacks=[attack])


@pytest.mark.parametrize(
    ("drop", "law"), [(0.5, [0.5, 0.25, 0.125, 0.0625]), (0.2, [0.2, 0.16, 0.128, 0.1024])]
)
def test_a_stalling_grayhole_without_members_follows_a_geometric_law(records, drop, law):
    sent = all_heads(records, 400, stalls=True, drop=drop)["data_sent_to_bs"]
    # Of 8,000 rows, a share has a standard error of 0.006 at most.
    assert [(sent == packets).mean() for packets in range(4)] == pytest.approx(law, abs=0.02)


@pytest.mark.parametrize(("keys", "mean"), [({}, 13 * 0.5), ({"drop_alone": 0.92}, 13 * 0.08)])
def test_a_grayhole_that_does_not_stall_tries_all_its_13_packets(records, keys, mean):
    assert all_heads(records, 200, **keys)["data_sent_to_bs"].mean() == pytest.approx(mean, abs=0.1)


def test_a_grayhole_with_members_does_not_stall(records):
    attack = {"kind": "grayhole", "share": 0.3, "stalls": True}
    table = records(rounds=30, network=LASTING, attacks=[attack])
    heads = table[(table["label"] == "Grayhole") & (table["join_r"] > 0)]
    frames = np.floor(48.659 / ((heads["join_r"] + 5) * 0.0336))
    assert heads["data_sent_to_bs"].sum() / frames.sum() == pytest.approx(0.5, abs=0.02)


def test_a_stalled_grayhole_still_pays_to_overhear_the_others(records):
    table = all_heads(records, 20, {"overhearing": True}, stalls=True)
    others = table.groupby("round")["data_sent_to_bs"].transform("sum")
    silent = table["data_sent_to_bs"] == 0
    deaf = all_heads(records, 20, stalls=True)
    extra = (table["expended_energy"] - deaf["expended_energy"])[silent]
    assert extra.min() > 0
    np.testing.assert_allclose(extra, others[silent] * PACKET_J, atol=1e-8)


@pytest.mark.parametrize("kind", ["blackhole", "grayhole"])
def test_attackers_take_over_only_when_the_last_honest_node_is_dead(records, kind):
    attack = {"kind": kind, "share": 0.3, "eagerness": 0, "energy": 1000}
    usual, table = (
        records(rounds=60, network={"initial_energy": 0.5}, attacks=[attack | {"takes_over": on}])
        for on in (False, True)
    )
    last = table.loc[~table["compromised"], "round"].max()
    assert 1 < last < 50
    assert table[table["round"] <= last].equals(usual[usual["round"] <= last])
    after = table[table["round"] > last]
    assert len(after) == 30 * (60 - last)
    assert (after["is_ch"] == 1).all()
    assert (after["label"] == kind.title()).all()
    assert usual.loc[usual["round"] > last, "is_ch"].mean() < 0.3  # 5 heads of 30


def test_flooders_that_retire_leave_a_network_without_heads(records):
    attack = {"kind": "flooding", "share": 0.1, "energy": 1000, "retires": True}
    keys = {"network": {"initial_energy": 0.5}, "radio": {"overhearing": True}}
    table = records(rounds=60, attacks=[attack], **keys)
    last = table.loc[~table["compromised"], "round"].max()
    assert "Flooding" in set(table.loc[table["round"] <= last, "label"])
    after = table[table["round"] > last]
    assert len(after) == 10 * (60 - last) > 0
    # Each sends 13 packets to the base, and overhears those of the other nine.
    rows = after[["label", "is_ch", "adv_r", "data_sent_to_bs", "data_r"]]
    assert set(rows.itertuples(index=False, name=None)) == {("Normal", 0, 0, 13, 9 * 13)}


def test_a_head_that_is_busy_with_a_flood_misses_every_join(records):
    attack = {"kind": "flooding", "share": 0.1, "eagerness": 0.1, "busy_after": 26}
    table = records(rounds=40, network=LASTING, attacks=[attack])
    heads = table[table["is_ch"] == 1]
    members = table[table["join_s"] > 0].merge(
        heads, left_on=["round", "head"], right_on=["round", "node"], suffixes=("", "_of_head")
    )
    missed = members["adv_r_of_head"] >= 26
    assert 0.1 < missed.mean() < 0.9
    assert (members["sch_r"] == ~missed).all()
    assert members.loc[missed, "data_s"].sum() == 0
    assert members.loc[missed, "victim"].all()
    busy = heads[heads["adv_r"] >= 26]
    assert set(busy["label"]) == {"Normal", "Flooding"}
    assert set(zip(busy["join_r"], busy["data_sent_to_bs"], strict=True)) == {(0, 13)}


def test_without_a_flood_no_head_is_busy(records):
    attack = {"kind": "flooding", "share": 0.5, "adverts": 0, "busy_after": 1}
    table = records(rounds=5, network=LASTING, attacks=[attack])
    assert table["join_r"].sum() == table["join_s"].sum() > 0


def test_separate_schedules_go_to_every_member_and_change_no_slot(records):
    attack = {"kind": "scheduling", "share": 0.3, "overlap": 0.5}
    shared, separate = (
        records(rounds=10, network=LASTING, attacks=[attack | {"separate": on}])
        for on in (False, True)
    )
    heads = separate["label"] == "TDMA"
    assert (separate["sch_s"] == separate["join_r"])[heads].all()
    assert (shared["sch_s"] < shared["join_r"])[heads].any()
    assert separate[["rank", "data_r"]].equals(shared[["rank", "data_r"]])


def test_the_scenario_has_the_rule_of_the_grayhole_and_not_its_fitted_mean():
    grayholes = [one for one in load_scenario("wsn-ds").attacks if one.kind == "grayhole"]
    assert {(one.stalls, one.drop, one.drop_alone) for one in grayholes} == {(True, 0.5, None)}


def test_an_idle_blackhole_spends_what_one_does_in_wsn_ds(records):
    """There, one of ten that are left alone spends 4.30 mJ in a round."""
    table = records(**load_scenario("wsn-ds", ["runs=1"]).as_keys())
    last = table[table["round"] == 72]
    assert list(last["adv_r"]) == [9] * 10
    np.testing.assert_allclose(last["expended_energy"], 4.30e-3, atol=2e-5)
