"""Harm is measured against the same nodes behaving well, over the same time, for honest nodes."""

from dataclasses import replace

import pytest

from wsnlab.sim import ATTACKS, load_scenario, measure_harm, simulate_runs
from wsnlab.sim.records.results import harm_of


def harms(attack, runs=1, **keys):
    return measure_harm(load_scenario(keys | {"attacks": [attack]}), range(runs))


def test_idle_attackers_do_no_harm_whatever_their_batteries():
    [harm] = harms({"kind": "grayhole", "share": 0.3, "drop": 0, "eagerness": 0, "energy": 1000})
    assert harm.attacked.first_death
    assert (harm.harm, harm.throughput, harm.delivery_ratio, harm.energy_per_reading) == (
        0,
        0,
        0,
        0,
    )


@pytest.mark.parametrize("eagerness", [0, 0.2])
@pytest.mark.parametrize("kind", ATTACKS)
def test_every_attack_does_harm(kind, eagerness):
    attack = {"kind": kind, "share": 0.1, "eagerness": eagerness}
    assert all(0 < each.harm < 1 for each in harms(attack, 2, base="default", rounds=20))


def test_rounds_after_the_last_death_change_no_harm():
    keys = {"base": "textbook", "network": {"initial_energy": 0.25}}
    short, long = (
        harms({"kind": "blackhole", "share": 0.1}, **keys, rounds=rounds)[0]
        for rounds in (1000, 3000)
    )
    assert (short.harm, short.throughput) == (long.harm, long.throughput)
    assert short.throughput == short.attacked.honest_delivered / short.spared.honest_delivered - 1
    assert -0.35 < short.throughput < -0.15


def test_lifetimes_are_those_of_honest_nodes():
    attack = {"kind": "blackhole", "share": 0.6, "energy": 1000}
    run = simulate_runs(load_scenario({"rounds": 150, "attacks": [attack]}, ["observer=ideal"]))[0]
    died = run.records.query("energy_left == 0 and not compromised")["round"].tolist()
    assert (run.results.half_death, run.results.last_death) == (died[19], died[39])


def test_the_headline_is_not_lowered_by_more_readings_or_by_deaths():
    [harm] = harms({"kind": "blackhole", "share": 0.1}, rounds=2)
    spared = replace(harm.spared, honest_served=100, honest_delivered=1000, honest_energy=10)

    def of(served, delivered, joules):
        run = replace(
            spared, honest_served=served, honest_delivered=delivered, honest_energy=joules
        )
        return harm_of([run], [spared])

    assert of(80, 800, 10) == pytest.approx(0.2)
    assert of(80, 1600, 16) == pytest.approx(0.5)  # more heads: more frames, at a price
    assert of(40, 400, 5) == pytest.approx(0.6)  # half of the nodes are killed
    assert of(100, 700, 10) == pytest.approx(0.3)  # longer frames
