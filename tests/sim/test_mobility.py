"""Nodes and a base that move."""

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import ScenarioError, load_scenario, play_round, simulate_runs, topology, trace
from wsnlab.sim.mobility.motion import Motion
from wsnlab.sim.round.network import Network
from wsnlab.sim.scenario.provenance import site_number

RICH = {"initial_energy": 1e4}
HEAD = {"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1}
# Node 1 walks away from node 0 at 1 m/s.
AWAY = "time,node,x,y\n0,0,0,0\n0,1,10,0\n100,1,110,0\n"


def path_of(rounds=1, **mobility):
    scenario = load_scenario({"mobility": {"steps": 1000} | mobility})
    motion, parts = Motion(Network(scenario, 0), scenario.mobility), []
    for number in range(2, rounds + 2):
        parts.append(motion.path[1:-1, :-1].copy())
        motion.begin(number)
    return np.concatenate(parts)


@pytest.fixture
def traced(tmp_path):
    """Two nodes, of which node 0 is head, with a frame in each second."""

    def load(text=AWAY, network=None, **keys):
        (tmp_path / "trace.csv").write_text(text, encoding="utf-8")
        timing = {"setup_s": 0, "slot_s": 0.125, "spare_slots": 7, "guard_slots": 0}
        usual = {"rounds": 2, "observer": "ideal", "attacks": [HEAD], "timing": timing}
        usual |= {"protocol": {"head_share": 1e-6}, "channel": {"range": 30}}
        network = {"nodes": 2, "base_station": [0, 5]} | RICH | (network or {})
        mobility = {"trace": str(tmp_path / "trace.csv"), "steps": 50}
        return load_scenario(usual | keys | {"network": network, "mobility": mobility})

    return load


def test_random_waypoint_has_the_known_mean_leg_and_crowds_the_middle():
    path = path_of(4, speed=20, warm_up=300)  # a metre between rows
    steps = np.diff(path, axis=0)
    assert np.median(np.abs(steps)) == pytest.approx(1)
    assert np.abs(steps).max() < 1 + 1e-9
    turns = (np.abs(steps) < 1 - 1e-9).sum()  # a step round a corner is shorter
    assert steps.size / turns == pytest.approx(52.14, rel=0.02)
    central = (abs(path.real - 50) < 25) & (abs(path.imag - 50) < 25)
    assert central.mean() == pytest.approx(0.455, abs=0.01)
    assert 0 <= min(path.real.min(), path.imag.min()) < max(path.real.max(), path.imag.max()) <= 100


def test_pauses_take_their_share_of_the_time_and_only_a_share_of_nodes_move():
    moves = np.diff(path_of(4, speed=20, pause_s=2.607, share=0.5), axis=0) != 0
    assert moves.any(axis=0).sum() == 50
    assert moves.mean() == pytest.approx(0.25, abs=0.015)  # a mean leg takes 2.607 s too


def test_the_path_does_not_depend_on_the_steps(records):
    keys = {"rounds": 4, "network": RICH}
    coarse, fine = (records(**keys, mobility={"steps": n, "pause_s": 9}) for n in (1, 37))
    np.testing.assert_allclose(coarse[["x", "y"]], fine[["x", "y"]])


@pytest.mark.parametrize("base", ["default", "motes"])
def test_at_no_speed_nothing_changes(records, base):
    keys = {"base": base, "runs": 1, "rounds": 5, "observer": "watchdogs"}
    pd.testing.assert_frame_equal(records(**keys, mobility={"speed": 0}), records(**keys))


def test_a_link_breaks_in_the_frame_in_which_the_node_leaves_the_range(traced):
    first, second = (play_round(traced(), number) for number in (1, 2))
    packets = trace(first).query("kind == 'DATA'")
    assert packets["outcome"].tolist() == ["arrived"] * 20 + ["lost"] * 30
    assert not second.tally["member"][1]  # at 60 m it hears no ADV


def test_records_hold_the_place_at_which_each_round_begins(traced):
    run = simulate_runs(traced())[0]
    assert run.records.query("node == 1")["x"].tolist() == [10, 60]
    assert run.nodes["x"].tolist() == [0, 10]


def test_a_mote_keeps_the_power_that_it_chose_in_the_set_up(traced):
    real = {"radio": "cc2420", "channel": {"kind": "rssi", "path_loss_exponent": 3}}
    near = AWAY.replace("1,10,0", "1,1,0").replace("1,110,0", "1,41,0")
    # At 1 m it picks -25 dBm, which fades out at 10^((97 - 65) / 30) = 11.7 m, after 26.7 s.
    packets = trace(play_round(traced(near, **real), 1)).query("kind == 'DATA'")
    assert 15 < packets.query("outcome == 'arrived'")["time"].max() < 26.7


def test_reports_are_sent_from_where_the_round_ends(traced):
    channel = {"range": 30, "base_range": 30}
    table = simulate_runs(traced(observer="watchdogs", channel=channel))[0].records
    assert table.loc[1, ["reported", "data_s"]].tolist() == [0, 20]
    assert table.loc[1, "dist_to_ch"] == pytest.approx(10, rel=0.15)  # as heard in the set-up


def test_the_base_goes_round_its_path(play):
    keys = {"rounds": 6, "network": RICH, "protocol": "direct"}
    run = play(**keys, mobility={"base_path": [[0, 0], [100, 0]]})
    assert run.rounds["base_x"].tolist() == [0, 50, 100, 50, 0, 50]
    node = run.records.query("node == 0")
    assert node["x"].nunique() == 1
    expected = np.hypot(node["x"] - run.rounds["base_x"].to_numpy(), node["y"])
    np.testing.assert_allclose(node["dist_ch_to_bs"], expected)


def test_a_trace_can_move_the_base_alone(traced):
    scenario = traced("t,id,x,y\n0,BS,0,0\n100,Base station,0,80\n")
    assert topology(play_round(scenario, 2)).nodes[-1]["y"] == 40


@pytest.mark.parametrize(
    "text",
    [
        "Walks\n\nX (m);Y (m);Node;Time\n110;0;1;100\n\n0;0;0;0\n10,0;0;1;0\n",
        "time,node,x,y\n0,1,0,0\n0,2,10,0\n50,2,,\n100,2,110,0\n100,2,110,0\n",
        "time,node,x,y\n1700000000,a,0,0\n1700000000,B,10,0\n1700000100,b,110,0\n",
    ],
)
def test_a_trace_as_users_save_it_gives_the_clean_files_path(traced, text):
    assert traced(text).mobility == traced().mobility


def test_a_node_that_the_trace_lacks_stays_at_its_position_or_is_asked_for(traced):
    positions = {"nodes": 3, "positions": [[1, 1], [2, 2], [3, 3]]}
    table = simulate_runs(traced(network=positions))[0].records
    assert table["x"].tolist() == [0, 10, 3, 0, 60, 3]
    with pytest.raises(ScenarioError, match="2 of the 3 nodes, and lacks node 2"):
        traced(network={"nodes": 3})


def test_named_attackers_on_a_trace_are_a_site(traced):
    assert site_number(traced()) > 0  # they walk the same way in every run


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (AWAY + "0,7,1,1\n", "names node 7, which is none of the network's 2"),
        (AWAY.replace("0,0,0,0", "0,mule,0,0"), "names node mule"),
        (AWAY.replace("time", "when"), "the columns time, node, x and y"),
        (AWAY + "100,1,5,5\n", "two rows for node number 1 at 100 s"),
        (AWAY + "7,1,far,0\n", "data row 4, needs a number in x"),
    ],
)
def test_a_trace_that_cannot_be_played_gets_one_message(traced, text, message):
    with pytest.raises(ScenarioError, match=message):
        traced(text)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["mobility.sped=1"], "Did you mean 'speed'"),
        (["mobility=trace"], "needs a file"),
        (
            ["mobility.kind=none", "mobility.speed=2", "mobility.base_path=[[0,0],[1,1]]"],
            "speed is",
        ),
        (["mobility.warm_up=1e9"], "cross the field over 10,000 times"),
    ],
)
def test_wrong_keys_get_one_message(overrides, message):
    with pytest.raises(ScenarioError, match=message):
        load_scenario("default", overrides)
