"""Readings with values: the field, faults, aggregation, false data, and recorded files."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomli_w

from wsnlab.defence.together import Play, play_together
from wsnlab.sim import Attack, Engine, ScenarioError, load_scenario, measure_harm, play_round
from wsnlab.sim.defence import Guard, Response
from wsnlab.sim.round.network import Network
from wsnlab.sim.sensing.field import Field

RICH = {"initial_energy": 1e4}
FIVE = {"positions": [[0, 0], [1, 0], [2, 0], [3, 0], [4, 0]]} | RICH
HEAD = {"kind": "grayhole", "nodes": [0], "drop": 0, "eagerness": 1}
VALUES = [20, 21, 22, 23, 34]
CLEAN = "time,0,1,2,3,4\n0,1,2,3,4,5\n50,2,3,4,5,6\n100,3,4,5,6,7\n"


@pytest.fixture
def recorded(tmp_path):
    """One cluster of five, whose head is node 0, playing this text."""

    def load(text=None, sensing=None, attacks=(), **keys):
        path = tmp_path / "readings.csv"
        path.write_text(text or (",".join(map(str, VALUES)) + "\n") * 9, encoding="utf-8")
        usual = {"rounds": 2, "network": FIVE, "observer": "ideal", "attacks": [HEAD, *attacks]}
        usual |= {"protocol": {"head_share": 1e-6}, "timing": {"frames": 4}}
        return load_scenario(usual | keys | {"sensing": {"readings": str(path)} | (sensing or {})})

    return load


def table_of(scenario):
    [block] = Engine(scenario).blocks()
    return pd.DataFrame(block.records).query("round == 1"), block.rounds


def error_of(scenario):
    rounds = table_of(scenario)[1]
    return (rounds["squared_error"].sum() / rounds["readings_delivered"].sum()) ** 0.5


@pytest.mark.parametrize(("rule", "value"), [("mean", 24), ("median", 22), ("trimmed-mean", 22)])
def test_a_head_aggregates_by_its_rule_with_an_error_from_the_true_mean(recorded, rule, value):
    scenario = recorded(sensing={"aggregate": rule})
    table = table_of(scenario)[0]
    assert table["reading"].tolist() == [value, *VALUES[1:]]
    assert table["reading_gap"].tolist() == [value - 22.5, -1.5, -0.5, 0.5, 11.5]
    assert error_of(scenario) == pytest.approx(24 - value)


def test_a_trimmed_mean_keeps_what_lies_between_its_ends(recorded):
    scenario = recorded("1,2,4,9,100\n" * 9, {"aggregate": "trimmed-mean", "trim": 0.3})
    assert table_of(scenario)[0]["reading"][0] == 5


@pytest.mark.parametrize(("rule", "moved"), [("mean", 2), ("median", 1)])
def test_one_lying_member_moves_a_mean_by_its_share_and_a_median_less(recorded, rule, moved):
    liar = {"kind": "false-data", "nodes": [2], "size": 10, "collude": True}
    honest, lied = (recorded(None, {"aggregate": rule}, attacks) for attacks in ([], [liar]))
    table = table_of(lied)[0]
    assert table["reading"][0] - table_of(honest)[0]["reading"][0] == moved
    assert table["victim"].tolist() == [moved > 1 and node not in (0, 2) for node in range(5)]
    [harm] = [each.harm for each in measure_harm(lied) if each.attack == "false-data"]
    assert harm == (moved > 1)  # no reading of a spoilt aggregate counts as served


def test_a_lying_head_beats_every_rule(recorded):
    liar = {"kind": "false-data", "nodes": [0], "eagerness": 1, "role": "head", "collude": True}
    scenario = load_scenario(recorded(sensing={"aggregate": "median"}), {"attacks": [liar]})
    assert table_of(scenario)[0]["reading"][0] == 22 + 5
    as_member = load_scenario(scenario, {"attacks.0.role": "member"})
    assert table_of(as_member)[0]["label"].tolist() == [0] * 5


def test_a_lie_that_is_never_sent_is_not_effective(recorded):
    liar = {"kind": "false-data", "nodes": [1], "size": 1}
    teen = {"kind": "teen", "hard_threshold": 30, "head_share": 1e-6}
    table = table_of(recorded(attacks=[liar], protocol=teen))[0]
    assert (table["label"][1] > 0, table["effective"][1]) == (True, False)


def test_the_search_for_the_worst_attack_sees_the_same_harm(recorded):
    scenario = recorded(attacks=[{"kind": "false-data", "nodes": [2], "size": 10}])
    [played] = play_together(None, [Play(scenario, 0)])
    assert played.nodes["served"].sum() == played.rounds["honest_served"].sum() == 0


def test_a_replay_from_before_the_files_start_is_still_false(recorded):
    liar = {"kind": "false-data", "nodes": [1], "mode": "replay", "age_s": 200}
    assert play_round(recorded(CLEAN, attacks=[liar]), 2).readings.reported[1].tolist() == [3, 2]


def test_a_kind_that_is_given_wins_over_a_file(recorded):
    assert recorded(sensing={"kind": "model"}).sensing == load_scenario({"sensing": {}}).sensing


def test_a_replay_sends_what_was_true_earlier(recorded):
    liar = {"kind": "false-data", "nodes": [1], "mode": "replay", "age_s": 50}
    readings = play_round(recorded(CLEAN, attacks=[liar]), 2).readings
    assert (readings.sensed[1].tolist(), readings.reported[1].tolist()) == ([3, 4], [2, 3])


@pytest.mark.parametrize("mode", ["bias", "event"])
def test_colluders_lie_alike_and_others_do_not(mode):
    def lies(collude):
        liar = {"kind": "false-data", "count": 30, "mode": mode, "collude": collude}
        round = play_round(load_scenario({"network": RICH, "attacks": [liar]}), 6)
        lie = (round.readings.reported - round.readings.sensed)[:, 0]
        return set(lie[round.network.rows["compromised"][:-1]].round(6))

    assert lies(True) == {5 if mode == "bias" else round(5 * np.sin(np.pi * 250 / 600), 6)}
    assert len(lies(False)) > 1


def test_a_covering_head_hides_its_accomplice(records):
    def gaps(liars):
        liar = {"kind": "false-data", "share": 0.5, "role": "member", "liars": liars, "size": 50}
        keys = {"rounds": 8, "observer": "watchdogs", "network": RICH}
        table = records(**keys, attacks=[liar | {"lie": "cover"}])
        heads = table.loc[table["compromised"], "node"]
        table = table[(table["label"] != "Normal") & table["true_head"].isin(heads)]
        return (table["reading"] - table["field_value"]).abs().dropna()

    assert gaps(0).min() > 49
    assert gaps(1).max() < 1


def test_values_change_nothing_that_the_network_does(records):
    keys = {"base": "default", "runs": 1, "rounds": 6}
    plain, sensed = records(**keys), records(**keys, sensing={"stuck": 0})
    pd.testing.assert_frame_equal(plain, sensed[plain.columns])


class Warmer(Attack):
    kind, label, as_head = "warmer", "Warmer", False

    def link(self, round, attackers):
        round.readings.reported += 2


def test_every_delivered_reading_is_judged_once_even_if_its_node_leaves_its_head():
    # With one value everywhere and a bias of 2 on all, each delivered reading adds 4.
    flat = {"night_spread": 0, "noon_spread": 0, "daily_rise": 0, "noise": 0, "events": 0}
    keys = {
        "base": "motes",
        "rounds": 4,
        "attacks": [],
        "sensing": flat,
        "channel": {"loss": 0.5, "retries": 0},
    }
    scenario = load_scenario(keys).model_copy(update={"attacks": (Warmer(count=1),)})
    guard = Guard(None, Response(receipt_frames=3, leave_loss=0.5), 100)
    for round in Engine(scenario, guard=guard).rounds():
        tally = round.tally
        assert (tally["member"] & (tally["sent_up"] > 0)).any()
        np.testing.assert_allclose(tally["squared_error"], 4 * tally["readings_delivered"])


def test_the_field_has_the_spread_and_the_correlation_that_its_keys_say():
    sensing = {"start_s": 0, "night_spread": 2, "correlation_m": 20, "level": 7}
    keys = {"sensing": sensing, "network": {"positions": [[0, 0], [20, 0], [0, 60]]}}
    scenario, values = load_scenario(keys), []
    for run in range(600):
        network = Network(scenario, run)
        field = Field(network, scenario.sensing)
        values.append(field.background(network.nodes, network.place[:, None], np.zeros(1))[:, 0])
    assert (np.mean(values), np.std(values)) == pytest.approx((7, 2), abs=0.15)
    assert np.corrcoef(np.transpose(values))[0] == pytest.approx(np.exp([0, -1, -3]), abs=0.08)


def test_nodes_that_stand_still_sense_the_same_with_mobility_on(records):
    keys = {"rounds": 3, "sensing": "model"}
    still, moving = records(**keys), records(**keys, mobility={"speed": 0})
    np.testing.assert_allclose(moving["field_value"], still["field_value"], atol=1e-4)


def test_faults_and_events_are_normal_and_show_in_the_readings(records):
    sensing = {"stuck": 0.1, "drifting": 0.1, "drift": 36, "events": 20}
    table = records(rounds=40, network=RICH, sensing=sensing).query("is_ch == 0")
    assert set(table["label"]) == {"Normal"}
    last = table.query("round == 40 and faulty")
    stuck, off = last["reading_spread"] == 0, (last["reading"] - last["field_value"]).abs()
    assert (8 <= stuck.sum() <= 10) & (8 <= (~stuck).sum() <= 10)
    assert off[~stuck].median() > 3  # half a degree a round
    sound = table[~table["faulty"]]
    assert (sound["reading"] - sound["field_value"]).abs().max() < 0.2
    calm = records(rounds=40, network=RICH, sensing=sensing | {"events": 0})
    rise = (table["field_value"] - calm["field_value"][table.index]).groupby(table["in_event"])
    assert rise.max()[0] < 0.5 < rise.mean()[1]


def test_a_step_shows_once_and_a_shift_fades_slowly(recorded):
    liar = {"kind": "false-data", "nodes": [4], "start": 2, "collude": True}
    [block] = Engine(recorded(attacks=[liar], rounds=4)).blocks()
    table = pd.DataFrame(block.records).query("node == 4")
    assert table["reading_step"].tolist() == [0, 5, 0, 0]
    assert table["reading_shift"].tolist() == pytest.approx([0, 5, 4.9, 4.8])


@pytest.mark.parametrize(
    ("text", "sensing"),
    [
        ("Lab, May\n\nTIME;0;1;2;3;4\n100;3;4;5;6;7\n0;1,0;2;3;4;5\n\n50;2;3;4;5;6\n", {}),
        ("time,0,1,2,3,4\n0,1,2,3,4,5\n50,,3,NaN,5,\n100,3,4,5,6,7\n", {}),
        ("5,1,2,3,4\n5,1,2,3,4.0\n6,2,3,4,5\n7,3,4,5,6\n", {"interval_s": 50}),
        ("Epoch,a,b,c,d,e\n7,1,2,3,4,5\n8,2,3,4,5,6\n9,3,4,5,6,7\n", {"interval_s": 50}),
        ("Lab,,,,,\n" + CLEAN, {}),
        ("1.0 2 3 4 5\n2 3 4 5 6\n3 4 5 6 7\n", {"interval_s": 50}),
        ("Time (s),a,b,c,d,e\n7,1,2,3,4,5\n57,2,3,4,5,6\n107,3,4,5,6,7\n", {}),
        (CLEAN.replace("\n0,", "\n2004-02-28 09:00:00,").replace("\n50,", "\n2004-02-28 09:00:50,")
         .replace("\n100,", "\n2004-02-28 09:01:40,"), {}),
        ("mote,Temp,lux\n" + "".join(f"{n},{n + k},0\n" for k in range(3) for n in range(1, 6)),
         {"interval_s": 50, "column": "temp"}),
    ],
)  # fmt: skip
def test_a_file_as_users_save_it_gives_the_clean_files_readings(recorded, text, sensing):
    sensed = play_round(recorded(text, sensing), 2).readings.sensed
    assert sensed.tolist() == [[node + 2, node + 3] for node in range(5)]


def test_columns_go_to_the_nodes_whose_ids_they_have(recorded, tmp_path):
    (tmp_path / "places.csv").write_text("id,x,y\n9,0,0\n4,1,0\n")
    network = {"positions": str(tmp_path / "places.csv")}
    scenario = recorded("time,4,7,9\n0,40,70,90\n100,40,70,90\n", network=network)
    assert play_round(scenario, 1).readings.sensed[:, 0].tolist() == [90, 40]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,2,3\n" * 9, "3 columns of readings, and the network has 5"),
        (CLEAN.replace("100,", "60,"), "covers 60 s.*room for 1"),
        (CLEAN.replace("50,2", "50,warm"), "data row 2, needs a number in 0"),
        (CLEAN + "Total,6,9,12,15,18\n", "data row 4, needs a time in seconds"),
        ("time,0,1,2,3,4\n0,1,2,,4,5\n100,3,4,,6,7\n", "values for 4 nodes.*number 2"),
        (CLEAN + "100,9,4,5,6,7\n", "two rows for node number 0 at 100 s"),
        ("node,heat,light\n0,1,2\n", "columns heat, light. Set sensing.column"),
    ],
)
def test_a_file_that_cannot_be_played_gets_one_message(recorded, text, message):
    with pytest.raises(ScenarioError, match=message):
        recorded(text)


def test_a_written_scenario_holds_its_recording(recorded, tmp_path):
    scenario = recorded(CLEAN)
    (tmp_path / "readings.csv").unlink()
    (tmp_path / "again.toml").write_text(tomli_w.dumps(scenario.as_keys()), encoding="utf-8")
    assert load_scenario(tmp_path / "again.toml").sensing == scenario.sensing
    assert load_scenario(scenario, ["sensing=model"]).sensing.readings is None
    assert load_scenario(scenario, ["sensing=none"]).sensing is None


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["sensing.agregate=mean"], "Did you mean 'aggregate'"),
        (["sensing=none", "protocol=teen"], "teen needs readings that have values"),
        (["sensing=recorded"], "no file to play"),
        (["sensing.readings=packed:abc"], "packed table is damaged"),
    ],
)
def test_wrong_keys_get_one_message(overrides, message):
    with pytest.raises(ScenarioError, match=message):
        load_scenario("default", overrides)


def test_the_default_field_is_correlated_as_the_intel_lab_is(public_data, tmp_path):
    script = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/readings.py"))
    keys = script["lab"](public_data / "readings", tmp_path)
    real = script["measured"](keys, public_data / "readings/intel-temperatures.txt.gz")
    model = script["modelled"](keys, {}, range(201, 221), 2880).mean()
    assert real.iloc[[0, 2, 4]].tolist() == pytest.approx([0.96, 0.87, 0.74], abs=0.005)
    assert model[:5].tolist() == pytest.approx(real[:5].tolist(), abs=0.06)
