"""The CC2420 and the rssi channel, against hand arithmetic."""

import numpy as np
import pytest

from wsnlab.sim import ScenarioError, load_scenario, measure_harm, play_round, survey_links

# Seconds on the air at 250 kbit/s, with 6 bytes of preamble.
DATA_S, CONTROL_S, ACK_S = 70 * 32e-6, 26 * 32e-6, 11 * 32e-6
# Watts, with the processor's 5.4 mW.
PROCESSOR, SENDING, RECEIVING = 5.4e-3, 62.8e-3, 67.4e-3
SETUP_J, STANDBY_J = 0.062 * 0.5, 21e-6 * 200


def motes(positions, frames=10, channel=(), radio=(), **keys):
    """A signal has -40 dBm at 1 m, and loses 20 dB over ten times the distance."""
    return load_scenario(
        {
            "rounds": 1,
            "observer": "ideal",
            "network": {"positions": positions, "base_station": [0, 0], "initial_energy": 100.0},
            "radio": {"kind": "cc2420", "target_dbm": 0.0, **dict(radio)},
            "channel": {"kind": "rssi", **dict(channel)},
            "protocol": {"kind": "direct"},
            "timing": {"round_s": 200, "setup_s": 0.5, "slot_s": 0.012, "frames": frames},
        }
        | keys
    )


def at(dbm):
    """The place from which the base hears a node so strongly."""
    return [10 ** ((-40 - dbm) / 20), 0]


def spent(round):
    return round.tally["energy_before"] - round.tally["energy_left"]


def delivered(scenario):
    tally = play_round(scenario, 1).tally
    return tally["readings_delivered"] / tally["readings_due"]


def cluster(**keys):
    """Node 0 is the only head, and forwards everything."""
    head = {"kind": "grayhole", "nodes": [0], "drop": 0.0, "eagerness": 1.0}
    keys = {"protocol": {"head_share": 1e-6}, "attacks": [head, *keys.pop("attacks", ())]} | keys
    return motes(keys.pop("positions", [[1, 0], [2, 0], [3, 0]]), **keys)


def test_a_round_costs_a_head_and_a_member_what_the_data_sheet_says():
    head, member, _ = spent(play_round(cluster(), 1)) - SETUP_J - STANDBY_J
    # A member hears an ADV and an SCH while it listens anyway, and sends a JOIN and 10 readings.
    assert member == pytest.approx(2 * PROCESSOR * CONTROL_S + SENDING * (CONTROL_S + 10 * DATA_S))
    setup = 2 * SENDING * CONTROL_S + 2 * PROCESSOR * CONTROL_S
    frame = 2 * (0.062 * 0.012 + PROCESSOR * DATA_S) + SENDING * DATA_S
    assert head == pytest.approx(setup + 10 * frame)


def test_each_acknowledgement_costs_both_ends():
    plain, acknowledged = (spent(play_round(cluster(channel={"retries": n}), 1)) for n in (0, 3))
    head, member, _ = acknowledged - plain
    assert member == pytest.approx(11 * RECEIVING * ACK_S)  # the JOIN's, and the readings'
    assert head == pytest.approx(22 * SENDING * ACK_S + 10 * RECEIVING * ACK_S)


@pytest.mark.parametrize(
    ("dbm", "power", "milliwatts"),
    [(-45, 0, 29.0), (-59, 0, 32.7), (-69, 0, 46.2), (-74.5, 0, 57.4), (-74.5, -10, 36.3)],
)
def test_data_go_at_the_lowest_level_that_reaches_the_target(dbm, power, milliwatts):
    scenario = motes([at(dbm)], radio={"target_dbm": -75.0, "power_dbm": power})
    sending = 10 * (milliwatts / 1000 + PROCESSOR) * DATA_S
    assert spent(play_round(scenario, 1))[0] == pytest.approx(sending + STANDBY_J)


def test_delivery_follows_the_measured_curve():
    curve = {-98: 0, -96: 0.15, -94: 0.41, -92: 0.69, -90: 0.86, -86: 0.96, -80: 0.99, -70: 1}
    scenario = motes([at(dbm) for dbm in curve], frames=2500)
    assert delivered(scenario) == pytest.approx(list(curve.values()), abs=0.03)


@pytest.mark.parametrize(
    "keys",
    [
        {"positions": [at(-84)], "radio": {"power_dbm": -10}},
        {"positions": [at(-69)], "radio": {"target_dbm": -95.0}},  # it goes down by 25 dB
        {"positions": [at(-96)], "channel": {"transition_db": 6.0}},  # a third as wide
    ],
)
def test_power_and_the_transition_move_a_link_along_the_curve(keys):
    assert delivered(motes(frames=2500, **keys)) == pytest.approx([0.41], abs=0.03)


def test_retries_go_on_until_an_acknowledgement_comes_back():
    scenario = motes([at(-94)], frames=2500, channel={"retries": 3})
    assert delivered(scenario) == pytest.approx([1 - 0.59**4], abs=0.02)
    tries = sum((1 - 0.41**2) ** failures for failures in range(4))
    joules = 2500 * tries * (SENDING * DATA_S + RECEIVING * ACK_S)
    assert spent(play_round(scenario, 1))[0] == pytest.approx(joules + STANDBY_J, rel=0.03)


def test_retries_must_fit_in_a_slot():
    with pytest.raises(ScenarioError, match="longer than a slot"):
        motes([[1, 0]], channel={"retries": 4})  # 5 x 2.592 ms


@pytest.mark.parametrize(("burst", "times"), [(0.0, 1), (0.73, 2.5)])
def test_bursts_widen_the_spread_and_keep_the_mean(burst, times):
    links = survey_links(motes([[x, 0] for x in range(40)], channel={"loss": 0.5, "burst": burst}))
    assert links["delivery"].mean() == pytest.approx(0.5, abs=0.01)
    assert links["delivery"].std() == pytest.approx(times * 0.05, rel=0.06)


def test_shadowing_has_its_deviation_its_node_share_and_its_asymmetry():
    channel = {"shadowing_db": 8.0, "node_share": 0.4, "asymmetry_db": 1.5}
    places = [[20 * x, 20 * y] for x in range(20) for y in range(20)]
    links = survey_links(motes(places, channel=channel | {"sensitivity_dbm": -150.0}), packets=1)
    links["fading"] = links["rssi"] + 40 + 20 * np.log10(links["metres"])
    fading = links.pivot_table("fading", "sender", "receiver").to_numpy()
    assert np.nanstd(fading) == pytest.approx(8, rel=0.04)
    assert 2 * np.nanmean(fading, axis=1).var() / 64 == pytest.approx(0.4, abs=0.06)
    assert np.nanstd(fading - fading.T) == pytest.approx(1.5, rel=0.02)


def test_a_link_keeps_its_strength_from_round_to_round_but_not_from_run_to_run():
    scenario = motes([[9, 0], [0, 9]], channel={"shadowing_db": 4.0})
    first, later, other = (survey_links(scenario, **k) for k in ({}, {"round": 2}, {"run": 1}))
    assert first["rssi"].tolist() == later["rssi"].tolist() != other["rssi"].tolist()


# Noise of -88.46 dBm is 9 times the floor of -98 dBm, so it takes 10 dB from a signal.
NOISE_DBM = -98 + 10 * np.log10(9)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"strength": 1.0}, 0.41),
        ({"strength": 1.0, "radius": 0.0}, 0.41),
        ({"strength": 1 / 3}, 0.86),  # three times the floor takes 6 dB
        ({"strength": 0.0}, 0.97),
    ],
)
def test_a_jammer_near_the_base_lowers_a_signal_by_its_noise(keys, expected):
    jammer = {"kind": "jamming", "nodes": [1]} | keys
    scenario = motes([at(-84), at(NOISE_DBM)], frames=2500, attacks=[jammer])
    assert delivered(scenario)[0] == pytest.approx(expected, abs=0.03)
    assert play_round(scenario, 1).tally["victim"][0] == (keys["strength"] > 0)


@pytest.mark.parametrize("mode", ["constant", "reactive", "random"])
def test_a_jammed_head_loses_its_weak_member_and_keeps_its_strong_one(mode):
    links = [[0, 1, 1.0, -50.0], [0, 2, 1.0, -50.0], [1, 0, 0.97, -84.0], [2, 0, 1.0, -50.0]]
    scenario = cluster(
        positions=[[1, 0], [2, 0], [3, 0], [4, 0]],
        frames=2000,
        channel={"links": [*links, [3, 0, 1.0, NOISE_DBM]]},
        attacks=[{"kind": "jamming", "nodes": [3], "strength": 1.0, "mode": mode, "duty": 1.0}],
    )
    rounds = (play_round(load_scenario(scenario, seed=seed), 1) for seed in range(20))
    links = next(round.links for round in rounds if round.links.scheduled.all())
    assert links.received / links.sent == pytest.approx([0.41, 1], abs=0.03)


def test_measured_links_replace_the_model():
    links = [[0, 1, 0.3, -91.0], [1, 0, 1.0, -99.0], [2, 0, 0.8, -50.0]]
    scenario = motes([[1, 0], [2, 0], [900, 0], [3, 0]], frames=2500, channel={"links": links})
    heard = survey_links(scenario, 2500).dropna()
    assert heard[["sender", "receiver"]].to_numpy().tolist() == [[0, 1], [1, 0], [2, 0]]
    assert heard["delivery"].tolist() == pytest.approx([0.3, 1, 0.8], abs=0.03)
    # The base has the links of node 0, which is nearest to it.
    assert delivered(scenario) == pytest.approx([1, 1, 0.8, 0], abs=0.03)


def test_a_survey_needs_the_rssi_channel():
    with pytest.raises(ScenarioError, match="kind to rssi"):
        survey_links(load_scenario("default"))


def test_motes_delivers_most_readings_without_attack_and_lives_on():
    [harm] = measure_harm(load_scenario("motes", {"attacks": [{"kind": "jamming", "count": 1}]}))
    assert harm.spared.readings_delivered > 0.9 * 100 * 40 * 20
    assert (harm.spared.rounds, harm.spared.first_death) == (40, None)
    assert harm.harm > 0.1
