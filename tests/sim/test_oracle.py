"""The engine against a slow model that sends one packet at a time and shares no code with it."""

import math
import random
import runpy
from collections import Counter
from itertools import groupby
from pathlib import Path
from types import SimpleNamespace

import pytest

from wsnlab.sim import ATTACKS, Engine, load_scenario, simulate_runs

# Under pytest's importlib mode, a test cannot import the file beside it.
oracle = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("oracle.py"))))

COUNTS = (
    *("adv_s", "adv_r", "join_s", "join_r", "sch_s", "sch_r", "rank", "data_s", "data_r", "hops"),
    *("data_sent_to_bs", "relay_r", "relay_s"),
    *("readings_sent", "readings_forwarded", "readings_delivered"),
)
SIDE, BASE, NODES = 240, (120, 315), 36
EVERYWHERE = {"range": 340}  # so that a JOIN can go wherever a loud ADV came from
JAMMER = {"kind": "jamming", "count": 1, "radius": 70, "watts": 0.005, "energy": 900, "duty": 0.4}

CERTAIN = {
    "blackhole": {"kind": "blackhole"},
    "grayhole": {"kind": "grayhole", "drop": 1},
    "flooding": {"kind": "flooding", "gain_db": 3},
    "scheduling": {"kind": "scheduling"},
    "selective-forwarding": {"kind": "selective-forwarding", "targets": list(range(0, NODES, 2))},
    "sinkhole": {"kind": "sinkhole", "gain_db": 8, "drop": 1},
    "hello-flood": {"kind": "hello-flood", "gain_db": 10, "hearing": 60},
    "wormhole": {"kind": "wormhole", "nodes": [0, 1, 2, 3], "drop": 0},
    "sybil": {"kind": "sybil", "identities": 3},
    "jamming": JAMMER | {"mode": "constant", "strength": 1},
    "vampire": {"kind": "vampire", "detour": 3},
    "false-data": {"kind": "false-data"},
}
VARIANTS = {
    "sinkhole that drops nothing": CERTAIN["sinkhole"] | {"drop": 0},
    "wormhole that drops all": CERTAIN["wormhole"] | {"drop": 1},
    "reactive jamming": CERTAIN["jamming"] | {"mode": "reactive"},
}
BY_CHANCE = CERTAIN | {
    "grayhole": CERTAIN["grayhole"] | {"drop": 0.5},
    "sinkhole": CERTAIN["sinkhole"] | {"drop": 0.3},
    "wormhole": CERTAIN["wormhole"] | {"drop": 0.5},
    "jamming": JAMMER | {"mode": "random", "strength": 0.8},
}

with_and_without_relays = pytest.mark.parametrize("multi_hop", [False, True], ids=["", "relayed"])


def some(attack, count):
    return attack if {"nodes", "count"} & set(attack) else attack | {"count": count}


class Both:
    """A scenario played by the engine, and each of its rounds played again by the oracle.

    The oracle is told only what was random: where nodes stand, their first batteries, who attacks,
    who is head, how many ADVs a flooder sent, which of two equally strong ADVs came first, and how
    false names sort.
    """

    def __init__(self, attacks=(), multi_hop=False, channel=None, network=None, **keys):
        channel = channel or {}
        field = {"nodes": NODES, "field": [SIDE, SIDE], "base_station": BASE, "min_alive": 1}
        scenario = {
            "rounds": 4,
            "observer": "ideal",
            "network": field | {"initial_energy": 500} | (network or {}),
            "protocol": {"head_share": 0.14, "multi_hop": multi_hop},
            "channel": channel,
            "attacks": list(attacks),
        }
        by_label = {oracle.LABELS[attack["kind"]]: attack for attack in attacks}
        self.pairs, self.seen, rng = [], Counter(), random.Random(1)
        scenario = load_scenario(scenario | keys)
        for number, run in enumerate(simulate_runs(scenario)):
            nodes = list(run.nodes.itertuples())
            world = oracle.World(
                place={n.node: (n.x, n.y) for n in nodes} | {oracle.BASE: BASE},
                attack={n.node: by_label[n.attack] for n in nodes if n.attack != "Normal"},
                names=names_in(scenario, number),
                multi_hop=multi_hop,
                fixed_frames=keys.get("timing", {}).get("frames"),
                **channel,
            )
            energy = {n.node: n.initial_energy for n in nodes}
            for _, table in groupby(run.records.itertuples(), lambda row: row.round):
                rows = list(table)
                heads = [r.node for r in rows if r.is_ch]
                before = {r.node: energy[r.node] for r in rows}
                adverts = {r.node: adverts_meant(r) for r in rows}
                ties = {r.node: r.head for r in rows}
                round = oracle.Round(world, before, heads, adverts, ties, rng)
                self.pairs += [(r, as_record(round, r.node, before[r.node])) for r in rows]
                self.seen += round.seen
                energy = round.energy

    def rows(self, **values):
        return [r for r, _ in self.pairs if all(getattr(r, k) == v for k, v in values.items())]

    def total(self, name, **values):
        return sum(getattr(row, name) for row in self.rows(**values))

    def disagreements(self):
        """(run, round, node, column, the engine's, the oracle's), for the first few."""
        found = []
        for row, expected in self.pairs:
            # A jammer has a battery of its own, which records disguise.
            skipped = {"energy_left"} if row.label == "Jamming" else set()
            found += [
                (row.run, row.round, row.node, name, getattr(row, name), value)
                for name, value in expected.items()
                if name not in skipped and not agree(getattr(row, name), value)
            ]
        return found[:8]


def names_in(scenario, run):
    engine = Engine(scenario, run)
    if any(attack.kind == "sybil" for attack in scenario.attacks):
        list(engine.rounds())
    names = engine.network.names
    return {node: names.place[names.owner == node] for node in range(NODES)}


def adverts_meant(row):
    if row.label != "Flooding":
        return 1
    died_flooding = row.energy_left == 0 and row.adv_r == row.join_r == row.data_sent_to_bs == 0
    return max(row.adv_s + 1, 2) if died_flooding else row.adv_s


def as_record(round, node, energy_before):
    return {name: round.did[node][name] for name in COUNTS} | {
        "label": round.label.get(node, "Normal"),
        "head": node if node in round.heads else round.chose.get(node, -1),
        "energy_left": round.energy[node],
        "expended_energy": energy_before - round.energy[node],
        "airtime": round.airtime(node),
    }


def agree(ours, theirs):
    return (
        ours == theirs
        if isinstance(theirs, str)
        else math.isclose(ours, theirs, rel_tol=0, abs_tol=1e-8)
    )


def test_the_oracle_knows_every_shipped_attack():
    shipped = {kind: a.label for kind, a in ATTACKS.items() if a.__module__.startswith("wsnlab.")}
    assert shipped == oracle.LABELS
    assert set(CERTAIN) == set(shipped)


@with_and_without_relays
def test_an_honest_network_agrees(multi_hop):
    both = Both(multi_hop=multi_hop, channel={"range": 100})
    assert both.disagreements() == []
    assert both.rows(head=-1)
    assert both.rows(is_ch=1, join_r=0)
    assert bool(both.rows(hops=3)) == multi_hop


@with_and_without_relays
@pytest.mark.parametrize("name", CERTAIN | VARIANTS)
def test_each_attack_agrees_alone(name, multi_hop):
    attack = some((CERTAIN | VARIANTS)[name], 8)
    loud = attack["kind"] in ("sinkhole", "flooding")
    both = Both([attack], multi_hop, EVERYWHERE if loud else None)
    assert both.disagreements() == []
    label = oracle.LABELS[attack["kind"]]
    assert both.rows(label=label, effective=True)
    assert not both.rows(label="Normal", effective=True)
    assert bool(both.rows(hops=2)) == (multi_hop or attack["kind"] == "vampire")
    if attack["kind"] == "jamming":
        assert both.seen["jammed"]
    elif attack["kind"] == "wormhole" or (
        multi_hop and attack["kind"] not in ("sybil", "false-data")
    ):
        assert both.total("relay_r", label=label)


@pytest.mark.parametrize("kind", ["blackhole", "grayhole", "sinkhole", "selective-forwarding"])
def test_what_a_malicious_relay_drops_agrees(kind):
    both = Both([some(CERTAIN[kind], 12)], True, EVERYWHERE, seed=2)
    assert both.disagreements() == []
    assert both.seen[f"stopped at {kind}"] > 100
    assert bool(both.total("relay_s", compromised=True)) == (kind == "selective-forwarding")


@with_and_without_relays
@pytest.mark.parametrize("jamming", ["jamming", "reactive jamming"])
def test_all_ten_attacks_agree_together(jamming, multi_hop):
    attacks = CERTAIN | {"jamming": (CERTAIN | VARIANTS)[jamming]}
    both = Both([some(a, 2) for a in attacks.values()], multi_hop, EVERYWHERE, runs=2, rounds=5)
    assert both.disagreements() == []
    assert {row.label for row in both.rows()} == {"Normal", *oracle.LABELS.values()}
    assert not both.rows(label="Normal", effective=True)
    assert bool(both.total("relay_s", is_ch=1, compromised=False)) == multi_hop


def test_routes_among_many_heads_agree():
    crowd = {"head_share": 0.5, "multi_hop": True}
    both = Both(multi_hop=True, channel={"range": 75}, protocol=crowd, rounds=1, runs=4)
    assert both.disagreements() == []
    assert max(Counter(row.run for row in both.rows(is_ch=1)).values()) > oracle.NEIGHBOURS + 1
    assert both.rows(hops=4)


@with_and_without_relays
def test_heads_beyond_the_reach_of_the_base_agree(multi_hop):
    both = Both(multi_hop=multi_hop, channel={"range": 80, "base_range": 150})
    assert both.disagreements() == []
    assert both.seen["no path"]
    assert both.total("readings_delivered")
    assert bool(both.total("relay_s")) == multi_hop


@with_and_without_relays
@pytest.mark.parametrize("attacked", [False, True], ids=["honest", "attacked"])
def test_deaths_in_mid_round_agree_to_the_packet(attacked, multi_hop):
    attacks = [some(attack, 2) for attack in CERTAIN.values()] if attacked else []
    weak = {"initial_energy": 1.5, "energy_spread": 0.95}
    both = Both(attacks, multi_hop, EVERYWHERE, weak, runs=3, rounds=6)
    assert both.disagreements() == []
    assert len(both.rows(energy_left=0, is_ch=1)) > 10
    assert len(both.rows(energy_left=0, is_ch=0)) > 10
    assert bool(both.seen["died relaying"]) == multi_hop
    assert bool(both.seen["sent to a dead relay"]) == multi_hop


def test_deaths_during_the_set_up_agree():
    attacks = [some(CERTAIN[kind], 4) for kind in ("flooding", "scheduling", "sybil")]
    spent = {"initial_energy": 0.008, "energy_spread": 0.99}
    both = Both(attacks, True, EVERYWHERE, spent, runs=30, rounds=1)
    assert both.disagreements() == []
    assert both.rows(energy_left=0, is_ch=1, adv_s=0)
    assert both.rows(energy_left=0, is_ch=0, join_s=0)
    assert both.rows(energy_left=0, is_ch=0, join_s=1, sch_r=0)
    assert both.rows(energy_left=0, label="Flooding", adv_r=0)


def test_a_collision_ends_when_the_other_senders_die():
    attack = CERTAIN["scheduling"] | {"count": 12, "eagerness": 0.5}
    both = Both([attack], network={"initial_energy": 0.6, "energy_spread": 0.95}, runs=3, rounds=2)
    assert both.disagreements() == []
    assert both.seen["collision ended"] > 20


def test_random_loss_and_drops_agree_on_average():
    attacks = [some(attack, 2) for attack in BY_CHANCE.values()]
    both = Both(attacks, True, EVERYWHERE | {"loss": 0.1}, runs=5, rounds=60, timing={"frames": 4})
    assert {row.label for row in both.rows()} == {"Normal", *oracle.LABELS.values()}
    for name in (*COUNTS, "expended_energy"):
        pairs = [pair for pair in both.pairs if (name, pair[0].label) != ("relay_s", "Wormhole")]
        ours, theirs = sum(getattr(r, name) for r, _ in pairs), sum(did[name] for _, did in pairs)
        assert ours == pytest.approx(theirs, rel=0.05), name
        assert ours > 500 or name == "expended_energy", name


def test_a_head_relays_only_through_its_eight_nearest():
    crowd = {"head_share": 0.5, "multi_hop": True}
    both = Both(multi_hop=True, protocol=crowd, rounds=2, runs=3)
    assert both.seen["crowded"]
    assert both.disagreements() == []


def test_a_join_does_not_cross_more_than_the_range_to_a_loud_head():
    both = Both([some(CERTAIN["sinkhole"], 3)], channel={"range": 80})
    assert any(row.dist_to_ch > 80 for row in both.rows())
    assert both.disagreements() == []


def test_a_jammer_is_jammed_by_another():
    both = Both([CERTAIN["jamming"] | {"count": 6}])
    assert both.seen["jammed"]
    assert both.disagreements() == []


def test_a_tunnel_passes_on_readings_that_the_head_then_misses():
    both = Both([CERTAIN["wormhole"], some(CERTAIN["scheduling"], 12)])
    assert both.total("relay_r", label="Wormhole")
    assert both.disagreements() == []
