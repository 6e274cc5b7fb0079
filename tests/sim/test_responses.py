"""What a network does about its verdicts, and what that costs."""

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import ATTACKS, Engine, Response, load_scenario
from wsnlab.sim.defence import Guard
from wsnlab.sim.defence.rules import FULL_RESPONSE
from wsnlab.sim.records.blocks import stack

# A head, node 0, and six members around it. The base is 100 m away.
RING = [[50, 50], [60, 50], [50, 70], [20, 50], [50, 10], [80, 90], [15, 15]]
BYTE = 8 * 8 * 50e-9  # joules in the electronics: 8 bits, each spread to 8


def field(*attacks, **keys):
    network = {"nodes": 100, "initial_energy": 1e4}
    fixed = {"rounds": 20, "network": network, "observer": "ideal", "attacks": list(attacks)}
    return load_scenario(fixed | keys)


def ring(head, *others, **keys):
    network = {"positions": RING, "base_station": [50, 150], "initial_energy": 1e4}
    fixed = {"rounds": 1, "protocol": {"head_share": 1e-4}, "timing": {"frames": 20}}
    return field(head | {"nodes": [0], "eagerness": 1}, *others, network=network, **fixed | keys)


def guarded(scenario, banned=(), **response):
    """These names are flagged after the first round."""

    def suspects(seen):
        return list(banned) * int(seen["round"][0] == 1)

    return Engine(scenario, guard=Guard(suspects, Response(**response), scenario.network.nodes))


def records(engine):
    return pd.DataFrame(stack([block.records for block in engine.blocks()]))


def test_a_verdict_is_lost_as_any_packet_is_and_comes_again():
    engine = guarded(field(channel={"loss": 0.6}, network={"nodes": 2000}, rounds=4), [7])
    informed = [engine.network.rows["verdicts"][:-1].mean() for _ in engine.rounds()]
    assert informed == pytest.approx([0, 0.4, 1 - 0.6**2, 1 - 0.6**3], abs=0.03)


def test_only_those_who_missed_the_verdict_still_join():
    loud = {"kind": "sinkhole", "nodes": [7], "eagerness": 1, "gain_db": 30}
    engine = guarded(field(loud, channel={"loss": 0.5}, rounds=2), [7])
    *_, round = engine.rounds()
    joined = round.links.sender[round.links.head == 7]
    assert len(joined) > 10
    assert not engine.network.rows["verdicts"][joined].any()


def test_a_longer_ban_is_announced_only_when_the_last_runs_out():
    scenario = field(rounds=12)
    engine = Engine(scenario, guard=Guard(lambda seen: [7], Response(rounds=4), 100))
    announced = [engine.network.world["verdicts"].item() for _ in engine.rounds()]
    assert announced == [0, 1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2]


def test_an_excluded_name_gets_no_slot_and_an_honest_one_sends_to_the_base():
    sybil = {"kind": "sybil", "nodes": [3], "identities": 2}
    scenario = ring({"kind": "grayhole", "drop": 0}, sybil, rounds=2, observer="watchdogs")
    *_, round = guarded(scenario, [3, 5, 8], exclude=True).rounds()
    assert round.tally["sent_up"][5] == 20
    assert round.cluster_size[0] == 7  # this head is an attacker, and obeys no verdict

    engine = guarded(field(sybil, observer="watchdogs", rounds=5), [3, 100], exclude=True)
    for round in list(engine.rounds())[1:]:
        asked = round.links.sender == 3
        assert set(round.links.identity[asked & round.links.scheduled]) <= {101}
    assert asked.sum() == 3


def test_leach_elects_its_share_of_the_nodes_that_are_not_excluded():
    table = records(guarded(field(rounds=200), range(40), exclude=True, rounds=200))
    assert table["is_ch"].sum() / 200 == pytest.approx(0.05 * 60, rel=0.03)


def test_of_an_excluded_names_adverts_only_the_header_is_paid_for():
    scenario = ring({"kind": "flooding", "adverts": 50}, rounds=2)
    shunning, excluding = (records(guarded(scenario, [0], exclude=e)) for e in (False, True))
    saved = shunning["expended_energy"] - excluding["expended_energy"]
    assert saved[8:].tolist() == pytest.approx([shunning["adv_s"][7] * (16 - 9) * BYTE] * 6)


def test_a_link_check_sends_a_hello_floods_victims_to_the_next_head():
    scenario = field({"kind": "hello-flood", "nodes": [7], "eagerness": 1, "gain_db": 30})
    lured, checked = (records(guarded(scenario, check_links=c)) for c in (False, True))
    assert (lured["readings_delivered"] == 0).mean() > 0.5
    assert (checked["readings_delivered"] > 0).all()
    assert checked.query("head == 7")["dist_to_ch"].max() <= 20
    assert (checked["head"] >= 0).mean() > 0.9


def test_a_link_check_costs_a_header_each_way():
    scenario = ring({"kind": "grayhole", "drop": 0})
    extra = np.diff(
        [records(guarded(scenario, check_links=c))["expended_energy"] for c in (False, True)],
        axis=0,
    )
    each = scenario.radio.sending(11, scenario.channel.range) + 11 * BYTE
    assert extra[0] == pytest.approx([6 * each, *[each] * 6])


def test_a_replay_is_refused_only_by_those_who_heard_the_head_itself():
    tunnel = {"kind": "wormhole", "count": 20}
    for metres, fooled in ((150, False), (25, True)):
        scenario = field(tunnel, channel={"range": metres})
        rounds = list(guarded(scenario, refuse_replays=True).rounds())
        place = rounds[0].network.place
        apart = np.concatenate(
            [
                abs(place[r.links.sender] - place[r.links.head])[r.links.via != r.links.head]
                for r in rounds
            ]
        )
        assert bool(len(apart)) == fooled
        assert (apart > metres).all()
    assert any((r.links.via != r.links.head).any() for r in Engine(field(tunnel)).rounds())


def test_members_leave_a_blackhole_at_the_first_receipt():
    scenario = ring({"kind": "blackhole"})
    member = records(guarded(scenario, receipt_frames=5)).iloc[1]
    assert member[["readings_sent", "readings_delivered", "data_sent_to_bs"]].tolist() == [
        20,
        15,
        15,
    ]
    stayed = records(guarded(scenario)).iloc[1]
    farther = scenario.radio.sending(502, np.hypot(10, 100)) - scenario.radio.sending(502, 10)
    extra = member["expended_energy"] - stayed["expended_energy"]
    assert extra == pytest.approx(16 * BYTE + 15 * farther)


def test_nobody_leaves_a_head_that_loses_less_than_the_limit_or_with_the_base_out_of_reach():
    for scenario in (
        ring({"kind": "grayhole", "drop": 0}),
        ring({"kind": "blackhole"}, channel={"base_range": 50}),
    ):
        assert not records(guarded(scenario, receipt_frames=5))["data_sent_to_bs"][1:].any()


def test_the_base_sees_what_those_who_left_sent_it():
    rows = records(guarded(ring({"kind": "blackhole"}, observer="watchdogs"), receipt_frames=5))
    assert rows["readings_arrived"].tolist() == rows["packets_arrived"].tolist() == [0, *[15] * 6]


@pytest.mark.parametrize(("follows", "share"), [(0, 1 / 16), (0.5, 1 / 16 + 15 / 32), (1, 1)])
def test_a_jammer_meets_a_hopping_network_by_chance_or_by_following_it(follows, share):
    jammer = {"kind": "jamming", "nodes": [1], "follows": follows}
    table = records(guarded(ring({"kind": "blackhole"}, jammer, rounds=600), channels=16))
    assert (table.query("node == 0")["noise"] > 0).mean() == pytest.approx(share, abs=0.05)


def test_attackers_lie_low_when_one_of_them_is_banned():
    attack = {"kind": "blackhole", "nodes": [1, 2], "eagerness": 1, "lie_low": 5}
    for banned, quiet in (([2], [2, 3, 4, 5, 6]), ([3], [])):
        attacking = records(guarded(field(attack), banned)).query("node == 1")
        assert attacking.query("label == 0")["round"].tolist() == quiet


@pytest.mark.parametrize("base", ["default", "motes"])
def test_the_books_balance_under_every_response(base):
    attacks = [{"kind": kind, "count": 2, "liars": 0.5} for kind in ATTACKS]
    keys = {"base": base, "runs": 1, "rounds": 30, "attacks": attacks}
    scenario, rng = load_scenario(keys, ["network.initial_energy=2"]), np.random.default_rng(0)
    guard = Guard(
        lambda seen: rng.random(len(seen["node"])) < 0.02, FULL_RESPONSE, scenario.network.nodes
    )
    real = records(Engine(scenario, guard=guard)).query("node == true_node")
    nodes = real.groupby("node")
    total = nodes["true_expended_energy"].sum() + nodes["true_energy_left"].last()
    np.testing.assert_allclose(total, 2, rtol=1e-9)
    assert (real["readings_delivered"] <= real["readings_sent"]).all()
    assert real["readings_arrived"].tolist() == real["readings_delivered"].tolist()
