import numpy as np
import pytest

from wsnlab.sim import load_scenario, play_round, simulate_runs, topology

LASTING = {"initial_energy": 1e4}


@pytest.mark.parametrize(("members", "frames"), [(1, 241), (2, 206), (10, 96), (25, 48), (99, 13)])
def test_frames_follow_the_law_of_wsn_ds(records, members, frames):
    table = records(
        rounds=1,
        network={"nodes": members + 1} | LASTING,
        protocol={"head_share": 1e-6},
        attacks=[{"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1}],
    )
    assert table["data_s"].tolist() == [0] + [frames] * members
    assert table["rank"].tolist() == list(range(members + 1))
    assert table.loc[0, ["data_r", "data_sent_to_bs"]].tolist() == [members * frames, frames]


def test_a_node_without_a_cluster_sends_13_packets_to_the_base(play):
    run = play(rounds=1, protocol="direct", network={"positions": [[50, 95]], "field": [100, 100]})
    row = run.records.iloc[0]
    assert (row["data_s"], row["data_sent_to_bs"], row["head"]) == (13, 13, -1)
    joules = 13 * 4016 * (8 * 50e-9 + 9.674e-12 * 80**2)
    assert row["expended_energy"] == pytest.approx(joules)
    assert run.results.energy_per_reading == pytest.approx(joules / 13)
    assert run.results.throughput == 13 / 50
    assert run.results.delay == pytest.approx(0.0336)


def test_delay_is_the_wait_for_the_heads_slot(play):
    run = play(
        rounds=1,
        network={"nodes": 3},
        protocol={"head_share": 1e-6},
        attacks=[{"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1}],
    )
    assert run.results.delay == pytest.approx((3 + 2 + 1) / 3 * 0.0336)


@pytest.mark.parametrize("kind", ["leach", "sep"])
def test_every_node_is_head_once_in_each_epoch(records, kind):
    table = records(rounds=60, network=LASTING, protocol=kind)
    turns = table.groupby([(table["round"] - 1) // 20, "node"])["is_ch"].sum()
    assert turns.tolist() == [1] * 300


def test_sep_gives_turns_in_proportion_to_the_battery(play):
    network = LASTING | {"nodes": 50, "advanced_share": 0.2, "advanced_extra": 3}
    run = play(rounds=64, network=network, protocol={"kind": "sep", "head_share": 0.1})
    turns = run.records.groupby("node")["is_ch"].sum()
    advanced = run.nodes["initial_energy"] == 4e4
    assert advanced.sum() == 10
    # The paper's epochs: (1 + am) / p = 16 rounds, and a quarter of that for advanced nodes.
    assert set(turns[advanced]) == {16}
    assert set(turns[~advanced]) == {4}


def test_leach_c_picks_five_rested_heads_and_tighter_clusters(records):
    central, plain = (records(rounds=30, network=LASTING, protocol=p) for p in ("leach-c", "leach"))
    assert set(central.groupby("round")["is_ch"].sum()) == {5}
    energy = central["energy_left"] + central["expended_energy"]
    surplus = energy - energy.groupby(central["round"]).transform("mean")
    assert surplus[central["is_ch"] == 1].min() > -1e-3
    assert (central["dist_to_ch"] ** 2).mean() < 0.75 * (plain["dist_to_ch"] ** 2).mean()


# Rounds to the first and the last death: Heinzelman, Chandrakasan and Balakrishnan, 2000.
@pytest.mark.parametrize(
    ("protocol", "joules", "runs", "first", "last", "within"),
    [
        ("direct", 0.25, 4, 55, 117, 0.03),
        ("direct", 0.5, 4, 109, 234, 0.03),
        ("direct", 1, 4, 217, 468, 0.03),
        ("leach", 0.25, 2, None, 665, 0.1),  # its first death is an outlier: docs/validation.md
        ("leach", 0.5, 2, 932, 1312, 0.1),
        ("leach", 1, 4, 1848, 2608, 0.1),
    ],
)
def test_lifetimes_match_the_first_leach_paper(protocol, joules, runs, first, last, within):
    settings = [f"protocol={protocol}", f"network.initial_energy={joules}", f"runs={runs}"]
    results = [run.results for run in simulate_runs(load_scenario("textbook", settings))]
    assert np.mean([r.last_death for r in results]) == pytest.approx(last, rel=within)
    if first:
        assert np.mean([r.first_death for r in results]) == pytest.approx(first, rel=within)


def test_energy_is_least_at_three_to_five_heads():
    def energy(heads):
        settings = [f"protocol.head_share={heads / 100}", "rounds=100", "runs=2"]
        return sum(
            r.results.energy_spent for r in simulate_runs(load_scenario("textbook", settings))
        )

    assert min((1, 2, 3, 4, 5, 7, 10, 20), key=energy) in (3, 4, 5)


CHAIN = {
    "rounds": 1,
    "network": {"positions": [[100, 0], [200, 0], [300, 0]], "base_station": [0, 0]},
    "channel": {"range": 110, "base_range": 110},
}


def test_heads_out_of_the_bases_range_are_heard_only_through_relays(records):
    alone = records(**CHAIN, protocol={"head_share": 1})
    assert alone["readings_delivered"].tolist() == [13, 0, 0]
    keys = CHAIN | {"protocol": {"head_share": 1, "multi_hop": True}}
    relayed = records(**keys)
    assert relayed["readings_delivered"].tolist() == [13, 13, 13]
    assert relayed["hops"].tolist() == [1, 2, 3]
    assert relayed["relay_s"].tolist() == [26, 13, 0]
    hop = 4016 * (8 * 50e-9 + 1.3037e-15 * 100**4)
    extra = relayed["expended_energy"][0] - alone["expended_energy"][0]
    assert extra == pytest.approx(26 * (hop + 4016 * 8 * 50e-9))
    assert set(topology(play_round(load_scenario(keys), 1)).edges) == {(2, 1), (1, 0), (0, -1)}


@pytest.mark.parametrize(
    ("attack", "delivered"),
    [
        ({"kind": "blackhole"}, [13, 0, 0]),
        ({"kind": "selective-forwarding", "targets": [2]}, [13, 13, 0]),
    ],
)
def test_a_relay_can_attack(records, attack, delivered):
    protocol = {"head_share": 1, "multi_hop": True}
    table = records(**CHAIN, protocol=protocol, attacks=[attack | {"nodes": [1]}])
    assert table["readings_delivered"].tolist() == delivered
    assert table["victim"].tolist() == [False, False, True]
    assert table["effective"].tolist() == [False, True, False]
    assert table.loc[1, ["relay_r", "relay_s"]].tolist() == [13, 0]


def test_a_sinkhole_draws_relayed_traffic(records):
    def relayed(gain_db):
        table = records(
            rounds=10,
            network={"nodes": 400, "field": [400, 400]} | LASTING,
            protocol={"multi_hop": True, "head_share": 0.1},
            attacks=[{"kind": "sinkhole", "count": 4, "eagerness": 1, "gain_db": gain_db}],
        )
        return table.loc[table["compromised"], "relay_r"].sum()

    assert relayed(10) > 1.5 * relayed(0) > 0
