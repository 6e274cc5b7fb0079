import numpy as np
import pytest

from wsnlab.sim import Engine, load_scenario
from wsnlab.sim.defence import Guard, Shunning
from wsnlab.sim.records.blocks import stack


def scenario(*attacks, **keys):
    network = {"nodes": 60, "initial_energy": 100}
    return load_scenario({"rounds": 25, "network": network, "attacks": list(attacks)} | keys)


def guarded(scenario, suspects, **rule):
    return Engine(scenario, guard=Guard(suspects, Shunning(**rule), scenario.network.nodes))


def records(engine):
    return stack([block.records for block in engine.blocks()])


def test_a_defence_that_suspects_nobody_changes_nothing_and_is_told_no_truth():
    attacked, told = scenario({"kind": "grayhole", "share": 0.2}, channel={"loss": 0.1}), set()
    with_guard = records(guarded(attacked, lambda seen: told.update(seen) or []))
    for name, column in records(Engine(attacked)).items():
        assert np.array_equal(with_guard[name], column, equal_nan=True), name
    assert told == {c.name for c in attacked.columns if c.role not in ("label", "truth")}
    assert not {"x", "y", "true_node", "true_data_s", "compromised"} & told


def test_shunning_waits_for_its_flags_and_doubles_with_each_one_more():
    def suspects(seen):
        return [7] if seen["round"][0] in (2, 4, 10) else []

    engine = guarded(scenario(), suspects, flags=2, rounds=3)
    shunned = [round.number for round in engine.rounds() if 7 in round.shunned]
    assert shunned == [5, 6, 7, 11, 12, 13, 14, 15, 16]


def test_every_node_pays_to_receive_and_repeat_each_verdict():
    direct = scenario(protocol={"kind": "direct"}, rounds=3, observer="ideal")
    engine = guarded(direct, lambda seen: [1, 2] if seen["round"][0] == 1 else [])
    extra = records(engine)["expended_energy"] - records(Engine(direct))["expended_energy"]
    radio = direct.radio
    each = radio.receiving(radio.control_bytes) + radio.sending(
        radio.control_bytes, direct.channel.range
    )
    assert extra == pytest.approx(np.repeat([0, 2 * each, 0], 60), abs=1e-12)


@pytest.mark.parametrize("multi_hop", [False, True])
@pytest.mark.parametrize("kind", ["leach", "leach-c", "sep"])
def test_nobody_joins_or_relays_through_a_shunned_node(kind, multi_hop):
    attackers, honest = np.arange(6), np.arange(6, 12)
    attack = {"kind": "sinkhole", "nodes": attackers.tolist(), "eagerness": 1.0}
    protocol = {"kind": kind, "multi_hop": multi_hop, "head_share": 0.15}
    engine = guarded(scenario(attack, protocol=protocol), lambda seen: np.arange(12))
    first, *later = engine.rounds()
    assert np.isin(first.links.head, attackers).any()
    for round in later:
        assert round.is_head[attackers].all()  # they do not obey
        assert not round.is_head[honest].any()
        assert not np.isin([*round.links.head, *round.next_hop], np.arange(12)).any()
        assert round.tally["adv_r"].max() >= 5  # their ADVs still cost energy


def test_with_everyone_shunned_all_send_straight_to_the_base():
    table = records(guarded(scenario(), lambda seen: seen["node"]))
    later = table["round"] > 1
    assert (table["head"][later] == -1).all()
    assert np.array_equal(table["readings_delivered"][later], table["readings_sent"][later])


def test_leach_still_elects_its_share_of_heads_from_those_left():
    table = records(guarded(scenario(rounds=200), lambda seen: np.arange(30)))
    assert table["is_ch"].sum() / 200 == pytest.approx(0.05 * 60, rel=0.1)
