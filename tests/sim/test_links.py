"""Reading measured links, and fitting the channel to them."""

import gzip

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import ScenarioError, fit_channel, load_scenario, survey_links

NODES = "id,x,y\n7,0,0\n8,,\n9,5,0\n"  # nobody knows where node 8 stands
HEADER = "src,dst,channel,pdr,mean_rssi\n"


@pytest.fixture
def links(tmp_path):
    def read(text, number=None, nodes=NODES):
        (tmp_path / "nodes.csv").write_text(nodes, encoding="utf-8")
        (tmp_path / "links.gz").write_bytes(gzip.compress(text.encode()))
        network = {"positions": str(tmp_path / "nodes.csv")}
        channel = {"links": str(tmp_path / "links.gz"), "number": number}
        return load_scenario({"network": network, "channel": channel}).channel.links

    return read


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("src,dst,pdr_percent,mean_rssi\n7,9,50,-90\n9,7,110,-80\n7,8,100,-50\n", None),
        ("From;To;PRR;RSSI (dBm)\n7.0;9;50%;-90\n9;7;100%;-80\n", None),
        (f"{HEADER}7,9,26,50,-90\n9,7,26,100,-80\n7,9,11,10,-91\n", 26),
        (f"{HEADER}7,9,,1,-90\n7,9,,0,0\n9,7,,1,-80\n9,9,,1,-10\n", None),
        (
            '{"channels": [11, 26], "node_count": 3}\n'
            "datetime,src,dst,channel,mean_rssi,pdr,tx_count\n"
            "2018-01-11 16:32:22,7,9,26,-89,0.75,100\n2018-01-11 17:32:22,7,9,26,-91,0.25,100\n"
            "2018-01-11 17:33:22,9,7,26,-80,1.0,100\n",
            26,
        ),
    ],
)
def test_links_are_read_as_they_come(links, text, number):
    assert links(text, number) == ((0, 1, 0.5, -90), (1, 0, 1, -80))


def test_nodes_may_have_names(links):
    nodes = "Node ID,x,y\nGate,0,0\nBarn,5,0\n"
    assert links(f"{HEADER}barn,gate,26,1,-70\n", nodes=nodes) == ((1, 0, 1, -70),)


@pytest.mark.parametrize(
    ("rows", "keys", "message"),
    [
        ("7,9,11,1,-70\n7,9,26,1,-70\n", {}, "channels 11, 26. Set channel.number"),
        ("7,9,11,1,-70\n", {"number": 26}, "channels 11"),
        ("7,9,,1,-70\n", {"number": 26}, "Remove channel.number"),
        ("7,9,,1,-70\n9,7,,1,\n", {}, "row 2, needs an RSSI"),
        ("7,9,,1,70\n", {}, "row 1, needs an RSSI"),
        ("7,9,,1,-70\n7,9,,1,-70\n9,7,,90,-70\n", {}, "row 3, needs a delivery"),
        ("7,9,,1,-70\n,7,,1,-70\n", {}, "row 2, lacks a sender"),
        ("1,2,,1,-70\n", {}, "no link between two nodes"),
        ("1,2,,1,-70\n", {"nodes": "x,y\n0,0\n5,0\n"}, "name node 2"),
        ("a,b,,1,-70\n", {"nodes": "x,y\n0,0\n5,0\n"}, "no column id"),
        ("7,9,,1,-70\n", {"nodes": "id,x,y\n7,0,0\n7,5,0\n"}, "same id"),
        ("7,9,,1,-70\n", {"nodes": "id,x,y\n7,0,0\n9,5,\n"}, "row 2"),
    ],
)
def test_a_doubtful_table_is_refused(links, rows, keys, message):
    with pytest.raises(ScenarioError, match=message):
        links(HEADER + rows, **keys)


@pytest.fixture
def invented_site(tmp_path):
    """Links drawn without the simulator: -45 dBm at 1 m, 8 dB of shadowing, a floor at -91 dBm."""

    def write(side, exponent=3.5, nodes=150):
        rng = np.random.default_rng(3)
        place = rng.uniform(0, side, (nodes, 2))
        gain = rng.normal(size=nodes)
        gain = (gain - gain.mean()) / gain.std() * 8 * 0.2**0.5
        own, lean = (np.triu(rng.normal(0, db, (nodes, nodes))) for db in (8 * 0.6**0.5, 0.75))
        a, b = np.nonzero(~np.eye(nodes, dtype=bool))
        rssi = -45 - 10 * exponent * np.log10(np.hypot(*(place[a] - place[b]).T))
        rssi += gain[a] + gain[b] + (own + own.T + lean - lean.T)[a, b]
        chance = np.interp(
            rssi,
            [-97, -96, -94, -92, -90, -88, -86, -84, -80, -79],
            [0, 0.15, 0.41, 0.69, 0.86, 0.93, 0.96, 0.97, 0.99, 1],
        )
        pdr = rng.binomial(10, chance) / 10
        table = pd.DataFrame({"src": a, "dst": b, "pdr": pdr, "rssi": rssi.clip(-91, 0)})
        table[pdr > 0].to_csv(tmp_path / "links.csv", index=False)
        pd.DataFrame(place, columns=["x", "y"]).to_csv(tmp_path / "nodes.csv", index=False)
        return tmp_path / "nodes.csv", tmp_path / "links.csv"

    return write


def test_the_fit_recovers_a_channel_though_most_links_were_not_heard(invented_site):
    assert fit_channel(*invented_site(80)) == {
        "kind": "rssi",
        "rssi_1m": pytest.approx(-45, abs=1.5),
        "path_loss_exponent": pytest.approx(3.5, abs=0.12),
        "shadowing_db": pytest.approx(8, abs=0.5),
        "node_share": pytest.approx(0.4, abs=0.07),
        "asymmetry_db": pytest.approx(1.5, abs=0.1),
        "loss": pytest.approx(0, abs=0.015),
        "sensitivity_dbm": pytest.approx(-97, abs=0.6),
        "transition_db": pytest.approx(18, abs=3),
    }


def test_a_small_room_says_nothing_of_the_sensitivity(invented_site):
    keys = fit_channel(*invented_site(6, nodes=50))
    assert keys["path_loss_exponent"] == pytest.approx(3.5, abs=0.2)
    assert keys["loss"] == pytest.approx(0, abs=0.005)
    assert not keys.keys() & {"sensitivity_dbm", "transition_db"}


@pytest.mark.parametrize(
    ("keys", "message"), [({"nodes": 4}, "too few links"), ({"exponent": 0, "nodes": 30}, "metres")]
)
def test_a_site_that_cannot_be_fitted_is_refused(invented_site, keys, message):
    with pytest.raises(ScenarioError, match=message):
        fit_channel(*invented_site(10, **keys))


def test_grenoble_is_played_as_it_was_measured(public_data):
    network = {"positions": str(public_data / "links/grenoble_nodes.csv")}
    channel = {"links": str(public_data / "links/grenoble_links.csv.gz"), "number": 26}
    scenario = load_scenario({"network": network, "channel": channel})
    played = survey_links(scenario, 10)
    assert scenario.network.nodes == 344
    by_distance = played.groupby(played["metres"] // 5)["delivery"].mean()
    assert by_distance[:4].tolist() == pytest.approx([0.98, 0.72, 0.31, 0.05], abs=0.01)
