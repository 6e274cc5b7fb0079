import numpy as np
import pytest

from wsnlab.sim import ScenarioError, load_scenario


def test_a_grid_fills_the_field_evenly(play):
    nodes = play(rounds=1, network={"nodes": 8, "field": [40, 20], "placement": "grid"}).nodes
    assert nodes["x"].tolist() == [5, 15, 25, 35] * 2
    assert nodes["y"].tolist() == [5] * 4 + [15] * 4


def test_clumps_are_tight_and_inside_the_field(play):
    network = {"nodes": 500, "placement": "clustered", "clumps": 1, "clump_radius": 2}
    assert play(rounds=1, network=network).nodes["x"].std() == pytest.approx(2, rel=0.15)
    wide = play(rounds=1, network=network | {"clump_radius": 300}).nodes[["x", "y"]]
    assert ((wide >= 0) & (wide <= 100)).all(axis=None)


def test_batteries_can_differ(play):
    joules = play(rounds=1, network={"nodes": 500, "energy_spread": 0.2}).nodes["initial_energy"]
    assert 4 <= joules.min() < 4.1 < 5.9 < joules.max() <= 6


def test_shadowing_has_the_deviation_asked_for(records):
    table = records(
        runs=400,
        rounds=1,
        network={"positions": [[0, 0], [10, 0]]},
        channel={"shadowing_db": 4, "path_loss_exponent": 3},
        protocol={"head_share": 1e-6},
        attacks=[{"kind": "blackhole", "nodes": [0], "eagerness": 1}],
    )
    rssi = table.loc[table["node"] == 1, "rssi"]
    assert rssi.mean() == pytest.approx(-40 - 30, abs=0.5)
    assert rssi.std() == pytest.approx(4, rel=0.1)


def test_cluster_distances_are_those_of_the_members(records):
    table = records(rounds=3)
    members = table[table["join_s"] == 1]
    apart = members.groupby(["round", "head"])["dist_to_ch"]
    np.testing.assert_allclose(members["max_dist_to_ch"], apart.transform("max"))
    np.testing.assert_allclose(members["mean_dist_to_ch"], apart.transform("mean"))
    assert set(members.groupby(["round", "head"])["send_code"].nunique()) == {1}


def test_a_run_ends_below_as_many_nodes_as_it_wants_heads(play):
    run = play(rounds=1000)
    last = run.rounds.iloc[-1]
    assert last["alive"] >= 5 > last["alive"] - last["deaths"]
    died = run.records.loc[run.records["energy_left"] == 0, "round"].tolist()
    assert (run.results.first_death, run.results.half_death) == (died[0], died[49])


def test_overhearing_charges_heads_for_the_other_uplinks(records):
    keys = {"rounds": 1, "network": {"nodes": 4}, "protocol": {"head_share": 1}}
    quiet, noisy = (records(**keys, radio={"overhearing": on}) for on in (False, True))
    extra = noisy["expended_energy"] - quiet["expended_energy"]
    np.testing.assert_allclose(extra, 3 * 13 * 4016 * 8 * 50e-9)


def positions(tmp_path, text):
    (tmp_path / "nodes.csv").write_text(text, encoding="utf-8")
    (tmp_path / "s.toml").write_text('[network]\npositions = "nodes.csv"', encoding="utf-8")
    return load_scenario(tmp_path / "s.toml").network


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,2\n30,40\n",
        '\ufeffid, Y, X\r\na, 2, "1.5"\r\n\r\nb, 40, 30\r\n,,\r\n',
        "Our orchard, 2024\n\nX;Y\n1,5;2\n30;40",
        "x\ty\n1,5\t2\n30\t40",
        "x y\n1.5  2\n30 40",
        "id,x,y\n0,1.5,2\n1,30,40\nTotal,31.5,42",
        "id,x,y\n0,1.5,2\n1,30,40\nGrand Totals:,31.5,42",
        "id,x,y\n0,1.5,2\n1,30,40\nAverage,16,21",
        "soil,x,y\naverage,1.5,2\naverage,30,40",
        "x (m),y [m]\n1.5,2\n30,40\n",
    ],
)
def test_positions_are_read_however_they_were_saved(tmp_path, text):
    layout = positions(tmp_path, text)
    assert (layout.positions, layout.nodes, layout.field) == (((1.5, 2), (30, 40)), 2, (30, 40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("1.5,2,0\n3,4,0", "header row"),
        ("x,y\n", "no rows"),
        ("x,y\n1,2\n3", "line 3"),
        ("x,y\n1,5,2,5", "line 2"),
        ('x,y\n"1,500",2', "data row 1"),
        ("x,y\nnan,2", "data row 1"),
    ],
)
def test_unclear_positions_are_refused(tmp_path, text, message):
    with pytest.raises(ScenarioError, match=message):
        positions(tmp_path, text)
