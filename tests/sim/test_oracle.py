"""The engine against a slow model that sends one packet at a time and shares no code with it."""

import math
import random
from collections import Counter, defaultdict

import pytest

DATA, CONTROL, BASE, RANGE = 502 * 8, 16 * 8, (50, 175), 141.5
COUNTS = "adv_s adv_r join_s join_r sch_s sch_r rank data_s data_r data_sent_to_bs".split()  # noqa: SIM905


def to_receive(bits):
    return bits * 8 * 50e-9


def to_send(bits, metres):
    amplifier = 9.674e-12 * metres**2 if metres < 86.1 else 0.0013037e-12 * metres**4
    return to_receive(bits) + bits * amplifier


def frames(members):
    return int((50 - 1.005 - 10 * 0.0336) / ((members + 5) * 0.0336))


def oracle(place, energy, heads, attack, adverts, loss=0.0, rng=None):
    """One round. `attack` names what a head does, and `adverts` how many ADVs it sends."""
    energy, did, rng = dict(energy), defaultdict(Counter), rng or random.Random(0)

    def spend(node, joules, what=None):
        if energy[node] < joules:
            energy[node] = 0
            return False
        energy[node] -= joules
        did[node][what] += 1
        return True

    def arrives(receiver, joules, what):
        return rng.random() >= loss and spend(receiver, joules, what)

    def apart(a, b):
        return math.dist(place[a], place[b])

    broadcast, heard = to_send(CONTROL, RANGE), defaultdict(set)
    sent = [h for h in heads for _ in range(adverts[h]) if spend(h, broadcast, "adv_s")]
    for head in sent:
        for node in energy:
            in_range = node != head and apart(node, head) <= RANGE
            if in_range and arrives(node, to_receive(CONTROL), "adv_r"):
                heard[node].add(head)
    clusters, chose = {head: [] for head in heads}, set()
    for node in sorted(set(heard) - set(heads)):
        head = min(heard[node], key=lambda head: apart(node, head))
        chose.add(node)
        if spend(node, broadcast, "join_s") and arrives(head, to_receive(CONTROL), "join_r"):
            clusters[head].append(node)

    for node in energy.keys() - chose:
        members, kind = clusters.get(node, []), attack.get(node)
        copies = len(members) if kind == "TDMA" else min(len(members), 1)
        slots = defaultdict(list)
        if all(spend(node, broadcast, "sch_s") for _ in range(copies)):
            for rank, member in enumerate(members, 1):
                if arrives(member, to_receive(CONTROL), "sch_r"):
                    did[member]["rank"] = 1 if kind == "TDMA" else rank
                    slots[did[member]["rank"]].append(member)
        for _ in range(frames(len(members) or 100)):
            for slot in slots.values():
                talking = [m for m in slot if spend(m, to_send(DATA, apart(m, node)), "data_s")]
                if len(talking) == 1 and arrives(node, to_receive(DATA), "data_r"):
                    spend(node, DATA * 5e-9)
            if members:
                spend(node, DATA * 5e-9)
            drop = {"Blackhole": 1, "Grayhole": 0.5, "TDMA": len(members) > 1}.get(kind, 0)
            uplink = to_send(DATA, math.dist(place[node], BASE))
            if rng.random() >= drop and spend(node, uplink, "data_sent_to_bs"):
                did[node]["data_s"] += node not in heads
    return did, energy


def pairs(records, loss=0.0):
    """Each record, with the oracle's counts and energy from the same start and the same heads."""
    rng = random.Random(1)
    for _, table in records.groupby(["run", "round"]):
        rows = list(table.itertuples())
        did, left = oracle(
            place={r.node: (r.x, r.y) for r in rows},
            energy={r.node: r.energy_left + r.expended_energy for r in rows},
            heads=[r.node for r in rows if r.is_ch],
            attack={r.node: r.label for r in rows},
            adverts={r.node: r.adv_s if r.label == "Flooding" else 1 for r in rows},
            loss=loss,
            rng=rng,
        )
        yield from ((row, did[row.node], left[row.node]) for row in rows)


@pytest.mark.parametrize(
    "attacks",
    [
        [],
        [
            {"kind": "blackhole", "count": 3},
            {"kind": "flooding", "count": 3, "gain_db": 0},
            {"kind": "scheduling", "count": 3},
        ],
    ],
)
@pytest.mark.parametrize("side", [100, 400])
def test_every_count_and_joule_agrees(records, attacks, side):
    network = {"nodes": 60, "field": [side, side], "base_station": BASE, "initial_energy": 1000}
    table = records(rounds=8, network=network, attacks=attacks)
    assert table["label"].nunique() == len(attacks) + 1
    for row, did, left in pairs(table):
        assert {name: getattr(row, name) for name in COUNTS} == {name: did[name] for name in COUNTS}
        assert row.energy_left == pytest.approx(left, abs=1e-8)


def test_deaths_in_mid_round_agree_to_the_frame(records):
    network = {"nodes": 40, "initial_energy": 1.2, "energy_spread": 0.9, "min_alive": 1}
    table = records(runs=4, rounds=15, network=network, protocol={"head_share": 0.1})
    died = table[table["energy_left"] == 0]
    assert (died["is_ch"] == 1).sum() > 20
    assert (died["is_ch"] == 0).sum() > 20
    for row, did, left in pairs(table):
        assert row.energy_left == pytest.approx(left, abs=1e-8)
        assert (row.data_s, row.data_sent_to_bs) == (did["data_s"], did["data_sent_to_bs"])
        assert 0 <= did["data_r"] - row.data_r <= (row.join_r if left == 0 else 0)


def test_random_loss_and_drops_agree_on_average(records):
    table = records(
        rounds=50,
        network={"nodes": 60, "initial_energy": 1000},
        channel={"loss": 0.2},
        attacks=[{"kind": "grayhole", "share": 0.2}],
    )
    ours, theirs = Counter(), Counter()
    for row, did, _ in pairs(table, loss=0.2):
        ours.update({name: getattr(row, name) for name in COUNTS})
        theirs.update(did)
    for name in COUNTS:
        assert ours[name] == pytest.approx(theirs[name], rel=0.06), name
