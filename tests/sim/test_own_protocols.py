"""What a protocol may decide and know, and DEEC, HEED and TEEN, which are built on that."""

import numpy as np
import pytest

from wsnlab.sim import ATTACKS, Engine, Leach, Protocol, ScenarioError, load_scenario, play_round
from wsnlab.sim.defence import Guard, Response
from wsnlab.sim.round.network import Network

RICH = {"initial_energy": 1e4}
LINE = {"positions": [[0, 0], [10, 0], [30, 0], [100, 0]], "base_station": [50, 0]} | RICH
CONTROL_IN = 16 * 64 * 50e-9


def control_out(metres):
    return CONTROL_IN + 16 * 8 * 9.674e-12 * metres**2


def rounds_of(protocol, guard=None, **keys):
    scenario = load_scenario({"observer": "ideal", "rounds": 3, "network": LINE} | keys)
    return list(Engine(scenario.model_copy(update={"protocol": protocol}), guard=guard).rounds())


class Ends(Protocol):
    kind = "ends"

    def elect(self, round):
        return round.among([0, 3])


def test_a_node_joins_the_head_of_least_cost_and_goes_without_if_it_refuses_all():
    class Contrary(Ends):
        def rate_heads(self, round, adverts):
            assert adverts.node.tolist() == [1, 1, 2, 2]
            assert adverts.metres.tolist() == [10, 90, 30, 70]
            return np.where(adverts.node == 2, np.inf, -adverts.metres)

    round = rounds_of(Contrary())[0]
    assert (round.links.sender.tolist(), round.links.head.tolist()) == ([1], [3])
    assert round.tally["sent_up"][2] == 13


def test_a_failed_link_check_never_falls_back_on_a_refused_head():
    class Picky(Ends):
        def rate_heads(self, round, adverts):
            return np.where(adverts.sender == 0, np.inf, 1)

    deaf = {"kind": "hello-flood", "nodes": [3], "eagerness": 0, "gain_db": 1, "hearing": 80}
    guard = Guard(None, Response(check_links=True), 4)
    links = rounds_of(Picky(), guard, attacks=[deaf])[0].links
    assert (links.sender.tolist(), links.head.tolist()) == ([2], [3])


def test_rating_heads_by_distance_changes_nothing():
    class Nearest(Leach):
        def rate_heads(self, round, adverts):
            return adverts.metres

    keys = {"base": "motes", "network": {}, "attacks": [{"kind": "wormhole", "count": 4}]}
    own, usual = (rounds_of(kind(head_share=0.1), **keys)[-1] for kind in (Nearest, Leach))
    assert own.tally.tobytes() == usual.tally.tobytes()


def test_a_node_with_nothing_to_send_owes_and_spends_nothing_for_it():
    class Quiet(Ends):
        def wants_to_send(self, round):
            return round.among([1])

    tally = rounds_of(Quiet(), timing={"frames": 7})[0].tally
    assert tally["readings_due"].tolist() == tally["readings_delivered"].tolist() == [0, 7, 0, 0]
    assert tally["readings_forwarded"][0] == tally["sent_up"][0] == 7
    spent = tally["energy_before"] - tally["energy_left"]
    setup = 3 * CONTROL_IN + CONTROL_IN + 16 * 8 * 1.3037e-15 * 141.5**4  # two ADVs, SCH, JOIN
    assert spent[2] == pytest.approx(setup, rel=1e-6)


def test_a_broadcast_is_paid_for_by_its_sender_and_by_all_in_reach():
    round = Engine(load_scenario({"network": LINE})).rounds().__next__()
    before, heard = round.network.energy.copy(), round.broadcast([1], 25)
    assert (heard.node.tolist(), heard.metres.tolist()) == ([0, 2], [10, 20])
    expected = [CONTROL_IN, control_out(25), CONTROL_IN, 0]
    np.testing.assert_allclose(before - round.network.energy, expected, atol=1e-11)


def test_nodes_remember_the_last_round_and_pay_to_hear_what_arrived():
    hole = {"kind": "blackhole", "nodes": [0], "eagerness": 0}
    watching = {"observer": {"listening": 1}, "timing": {"frames": 7}, "attacks": [hole]}
    first, second, _ = rounds_of(Ends(), **watching)
    assert first.last.head.tolist() == [-1] * 4
    last, before = second.last, second.network.energy.copy()
    assert (last.head.tolist(), last.sent.tolist()) == ([-1, 0, 0, -1], [0, 7, 7, 7])
    assert (last.watched.tolist(), last.forwarded.sum()) == ([0, 7, 7, 0], 0)
    assert last.delivered().tolist() == last.delivered().tolist() == [0, 0, 0, 7]
    np.testing.assert_allclose(before - second.network.energy, CONTROL_IN, atol=1e-11)


@pytest.mark.parametrize(
    ("hook", "answer", "message"),
    [
        ("rate_heads", lambda self, round, adverts: adverts.metres > 5, "a cost for each of the 4"),
        ("rate_heads", lambda self, round, adverts: adverts.metres * np.nan, "a cost for each"),
        (
            "wants_to_send",
            lambda self, round: [0, 1, 2, 3],
            "true or false for each of the 4 nodes",
        ),
        ("wants_to_send", lambda self, round: round.readings.sensed, 'Set sensing = "model"'),
    ],
)
def test_a_wrong_answer_names_the_protocol_and_the_hook(hook, answer, message):
    with pytest.raises(ScenarioError, match=f"ends failed in {hook}.*{message}"):
        rounds_of(type("Wrong", (Ends,), {hook: answer})())


def test_deec_chances_by_hand():
    scenario = load_scenario({"protocol": {"kind": "deec", "head_share": 0.1}, "network": LINE})
    network = Network(scenario, 0)
    network.rated_energy, network.energy = np.array([1, 1, 3, 3.0]), [1, 0.5, 3, 1.5]
    # The mean battery is 2, and the mean energy 1.5.
    chances = scenario.protocol.chances(network, network.alive)
    np.testing.assert_allclose(chances, [1 / 30, 1 / 60, 0.3, 0.15])


def test_deec_gives_turns_by_energy_and_so_delays_the_first_death(play):
    keys = {"base": "textbook", "network": {"initial_energy": 0.1, "advanced_share": 0.3}}
    deec, leach = (play(**keys, protocol=kind) for kind in ("deec", "leach"))
    assert deec.results.first_death > 1.15 * leach.results.first_death
    early = deec.records.query("round <= 60")
    large = early["node"].map(deec.nodes["initial_energy"] > 0.15)
    assert early["is_ch"][large].mean() > 3 * early["is_ch"][~large].mean()  # 2 x 2, by the formula


def test_deec_pays_to_hear_the_mean_and_an_exchange_with_the_base_costs_the_way_there_too():
    scenario = load_scenario({"protocol": "deec", "network": LINE})
    round = play_round(scenario, 1)
    before = round.network.energy.copy()
    scenario.protocol.elect(round)
    np.testing.assert_allclose(before - round.network.energy, CONTROL_IN, atol=1e-11)
    before = round.network.energy.copy()
    round.exchange_with_base()
    expected = [control_out(metres) + CONTROL_IN for metres in (50, 40, 20, 50)]
    np.testing.assert_allclose(before - round.network.energy, expected, atol=1e-11)


def test_heed_by_hand_when_the_fullest_battery_is_sure_at_once():
    protocol = {"kind": "heed", "head_share": 1, "cluster_range": 25, "least_chance": 1e-9}
    scenario = load_scenario({"protocol": protocol, "network": LINE})
    round = play_round(scenario, 1)
    round.network.memory.clear()  # so that they greet again
    round.network.energy = before = np.array([1e-3, 1e4 + 1, 1e-3, 1e-3])
    # Node 1 is final in the first iteration, and covers 0 and 2. Node 3 is alone.
    assert scenario.protocol.elect(round).tolist() == [False, True, False, True]
    spent = before - round.network.energy
    np.testing.assert_allclose(spent[:3:2], control_out(25) + 2 * CONTROL_IN, atol=1e-11)
    assert spent[1] == pytest.approx(2 * control_out(25) + 2 * CONTROL_IN, abs=1e-11)
    # Mean squared metres to the neighbours: 100, 250 and 400; without any, 625.
    assert round.network.memory["heed rank"].tolist() == [0, 1, 2, 3]


def test_heed_covers_every_node_with_few_heads_that_have_more_energy(play):
    keys = {"rounds": 30, "network": {"energy_spread": 0.9} | RICH}
    heed = play(**keys, protocol={"kind": "heed", "cluster_range": 25}).records
    leach = play(**keys, protocol={"head_share": heed["is_ch"].mean()}).records
    assert heed["dist_to_ch"].max() <= 25 < leach["dist_to_ch"].max()
    assert heed["is_ch"].mean() < 0.2
    assert heed.query("is_ch == 1")["energy_left"].mean() > 1.2 * heed["energy_left"].mean()


def test_teen_by_hand(tmp_path):
    # In frame f of ten, node 1 reads 19 + f + 0.5. The others stay cold.
    (tmp_path / "ramp.csv").write_text("time,0,1,2,3\n0,5,19,5,5\n10,5,29,5,5\n")
    teen = {"kind": "teen", "hard_threshold": 22, "soft_threshold": 2.5, "head_share": 1e-6}
    timing = {"round_s": 10, "setup_s": 0, "slot_s": 0.1, "spare_slots": 7, "guard_slots": 0}
    head = {"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1}
    keys = {"rounds": 1, "network": LINE, "protocol": teen, "observer": "ideal", "attacks": [head]}
    keys |= {"timing": timing | {"direct_slots": 3}}
    round = play_round(load_scenario(keys, {"sensing.readings": str(tmp_path / "ramp.csv")}), 1)
    assert round.tally["readings_delivered"].tolist() == [0, 3, 0, 0]
    assert round.readings.received["mean"][0] == round.readings.received["mean"][1]
    assert round.readings.received["mean"][1] == pytest.approx(np.mean([22.5, 25.5, 28.5]))
    spent = round.tally["energy_before"][2] - round.tally["energy_left"][2]
    join = CONTROL_IN + 16 * 8 * 1.3037e-15 * 141.5**4
    assert spent == pytest.approx(join + 3 * CONTROL_IN, rel=1e-6)  # ADV, SCH and the thresholds


def test_teen_sends_less_as_either_threshold_rises(play):
    def sent(hard, soft):
        teen = {"kind": "teen", "hard_threshold": hard, "soft_threshold": soft}
        run = play(rounds=10, network=RICH, protocol=teen, sensing={"start_s": 40_000})
        return run.results.readings_sent

    assert sent(-99, 0) == play(rounds=10, network=RICH).results.readings_sent
    assert sent(-99, 0) > sent(-99, 0.01) > sent(-99, 1) > sent(26, 1) > sent(99, 1) == 0


def test_under_teen_watchdogs_do_not_take_a_quiet_head_for_a_blackhole(records):
    keys = {"protocol": "teen", "sensing": {"start_s": 43_200}, "observer": {"listening": 1}}
    heads = records(rounds=5, network=RICH, **keys).query("watched > 0")
    assert heads["forwarded"].tolist() == [1] * len(heads) != []
    assert heads["data_sent_to_bs"].equals(heads["true_data_sent_to_bs"].astype("float32"))


@pytest.mark.parametrize("protocol", ["deec", "heed", "teen"])
def test_every_attack_applies(play, protocol):
    attacks = [{"kind": kind, "count": 4} for kind in ATTACKS]
    keys = {"rounds": 25, "network": RICH, "sensing": {"start_s": 40_000}, "attacks": attacks}
    table = play(protocol=protocol, **keys).records
    assert set(table.loc[table["effective"], "label"]) == {each.label for each in ATTACKS.values()}
