"""What a researcher's own attack, protocol or guard does: it works, or one message says why not."""

import textwrap

import numpy as np
import pandas as pd
import pytest

from wsnlab.sim import Engine, ScenarioError, load_scenario, simulate_runs
from wsnlab.sim.defence import Guard, Shunning

ATTACK = """
import numpy as np
from wsnlab.sim import Attack

class Mine(Attack):
    kind = "mine"
    label = "Mine"

    def {hook}(self, round, attackers):
        acting, links = attackers.acting, getattr(round, "links", None)
        ours = round.among(acting)
        theirs = links and ours[links.head]
{body}
"""
PROTOCOL = """
import numpy as np
from wsnlab.sim import PROTOCOLS

class Mine(PROTOCOLS["leach"]):
    kind = "mine"

    def {hook}(self, round):
        nodes, memory = round.network.nodes, round.network.memory
{body}
"""
NODES, ATTACKERS = 30, [3, 4, 5]
SMALL = {"rounds": 3, "observer": "ideal", "network": {"nodes": NODES, "initial_energy": 100}}
RELAYED = {
    "network": SMALL["network"] | {"field": [250, 250]},
    "protocol": {"head_share": 0.2, "multi_hop": True},
}


def records_of(scenario):
    return pd.concat([run.records for run in simulate_runs(scenario)], ignore_index=True)


@pytest.fixture
def plugin(tmp_path):
    def write(template, hook, body):
        path = tmp_path / "mine.py"
        path.write_text(template.format(hook=hook, body=textwrap.indent(body, " " * 8)))
        return {"plugins": [str(path)]}

    return write


@pytest.fixture
def attack(plugin):
    """The records under an attack that has this one hook, by nodes that are always head."""

    def play(hook, body, **keys):
        mine = {"attacks": [{"kind": "mine", "nodes": ATTACKERS, "eagerness": 1}]}
        return records_of(load_scenario(SMALL | mine | keys | plugin(ATTACK, hook, body)))

    return play


@pytest.fixture
def protocol(plugin):
    """The records under a subclass of LEACH with this method."""

    def play(body, hook="elect"):
        keys = SMALL | {"protocol": {"kind": "mine"}} | plugin(PROTOCOL, hook, body)
        return records_of(load_scenario(keys))

    return play


def attackers(table):
    return table[table["node"].isin(ATTACKERS)]


def members(table):
    return table[table["head"].isin(ATTACKERS) & (table["is_ch"] == 0)]


def assert_refused(play, *arguments, naming=""):
    with pytest.raises(ScenarioError) as refusal:
        play(*arguments)
    message = str(refusal.value)
    assert "plug-in mine" in message.lower()
    assert naming in message
    assert "\n" not in message


# The hook, the array, its rows and their new value; then whose records show it, and how.
EDITS = [
    ("elect", "round.is_head", "round.among(attackers.nodes)", True, attackers, "is_ch == 1"),
    ("advertise", "round.adverts", "ours", 4, attackers, "adv_s == 4"),
    ("advertise", "round.gain_db", "ours", 6, attackers, "adv_power == 6"),
    ("advertise", "round.reception", "ours", 0, attackers, "adv_r == join_r == 0 and noise == 1"),
    ("join", "links.chance", "theirs", 0, members, "join_s == 1 and sch_r == 0"),
    ("schedule", "links.slot", "theirs", 1, members, "rank == 1"),
    ("schedule", "round.schedules", "ours", 3, attackers, "sch_s == 3"),
    ("link", "links.chance", "theirs", 0, members, "data_s > 0 and readings_delivered == 0"),
    ("forward", "links.kept", "theirs", False, members, "victim and readings_delivered == 0"),
]


@pytest.mark.parametrize(
    ("hook", "name", "rows", "value", "who", "shows"), EDITS, ids=[f"{e[0]} {e[1]}" for e in EDITS]
)
def test_an_edit_shows_in_the_records_in_place_or_assigned(
    attack, hook, name, rows, value, who, shows
):
    in_place = attack(hook, f"{name}[{rows}] = {value}")
    assert len(who(in_place)) >= 9
    assert who(in_place).eval(shows).all()
    assert not who(attack(hook, "pass")).eval(shows).all()
    for new in (
        f"np.where({rows}, {value}, {name})",
        f"np.where({rows}, {value}, {name}).tolist()",
    ):
        pd.testing.assert_frame_equal(attack(hook, f"{name} = {new}"), in_place)


@pytest.mark.parametrize(
    "body", ["round.route_cost[ours] = 1e6", "round.route_cost = np.where(ours, 1e6, 1)"]
)
def test_a_dear_route_is_avoided(attack, body):
    assert attackers(attack("join", "pass", **RELAYED))["relay_r"].sum() > 0
    assert attackers(attack("join", body, **RELAYED))["relay_r"].sum() == 0


@pytest.mark.parametrize(
    "body",
    ["round.refused[ours[round.next_hop] & (round.next_hop >= 0)] = True",
     "round.refused = np.isin(round.next_hop, acting)"],
)  # fmt: skip
def test_a_relay_drops_all_that_is_refused_and_sends_its_own(attack, body):
    relays = attackers(attack("forward", body, **RELAYED)).query("relay_r > 0")
    assert len(relays)
    assert relays.eval("relay_s == 0 and data_sent_to_bs > 0 and effective").all()


@pytest.mark.parametrize("nodes", ["acting", "acting.tolist()", "ours"])
def test_withholding_everything_is_a_blackhole(attack, records, nodes):
    hole = records(**SMALL, attacks=[{"kind": "blackhole", "nodes": ATTACKERS, "eagerness": 1}])
    mine = attack("forward", f"round.withhold({nodes}, 1)")
    pd.testing.assert_frame_equal(mine.replace({"label": {"Mine": "Blackhole"}}), hole)


@pytest.mark.parametrize("rows", ["np.flatnonzero(links.sender == 7)", "links.sender == 7"])
def test_a_forged_identity_joins_and_takes_a_slot(attack, rows):
    forger = attack("join", f"links.forge({rows})").query("node == 7 and is_ch == 0")
    assert len(forger)
    assert forger.eval("join_s == 2 and data_s == 2 * readings_sent").all()


@pytest.mark.parametrize("pair", ["np.array([7]), np.array([3])", "[7], [3]"])
def test_a_replayed_adv_is_sent_by_the_replayer(attack, pair):
    replayer = attack("advertise", f"round.replays = {pair}").query("node == 7")
    assert (replayer["adv_s"] == replayer["is_ch"] + 1).all()
    assert replayer["relay_r"].sum() > 0


@pytest.mark.parametrize("few", ["acting[acting == 4]", "[4]"])
def test_narrowing_those_who_act_labels_fewer(attack, few):
    table = attack("advertise", f"attackers.acting = {few}")
    assert table.query("label == 'Mine'")["node"].tolist() == [4, 4, 4]


def test_blame_marks_the_culprits_and_the_victims(attack):
    table = attack("link", "round.blame([4], victims=[9])", protocol={"head_share": 1})
    assert set(table.query("effective")["node"]) == {4}
    assert set(table.query("victim")["node"]) == {9}


def test_an_attack_keeps_its_memory_and_its_luck_is_fixed_by_the_seed(attack):
    body = (
        "attackers.memory['n'] = attackers.memory.get('n', 0) + 1\n"
        "round.adverts[acting] = attackers.memory['n']\n"
        "round.gain_db[acting] = attackers.rng.random()"
    )
    table = attack("advertise", body)
    assert (attackers(table)["adv_s"] == attackers(table)["round"]).all()
    assert attackers(table)["adv_power"].nunique() == 3
    pd.testing.assert_frame_equal(attack("advertise", body), table)


CARELESS = [
    ("advertise", "round.adverts[acting] = -1", "adverts"),
    ("advertise", "round.adverts = np.ones(3)", "adverts"),
    ("advertise", "round.adverts = None", "adverts"),
    ("advertise", "round.adverts[acting] = np.inf", "adverts"),
    ("advertise", "round.gain_db[acting] = np.nan", "gain_db"),
    ("advertise", "round.gain_db += 1e6", "gain_db"),
    ("advertise", "round.gain_db = 'loud'", "gain_db"),
    ("advertise", "round.gain = 3", "gain"),
    ("advertise", "round.reception[acting] = 50", "reception"),
    ("advertise", "round.links.chance[:] = 0", "links"),
    ("advertise", "round.replays = [7], [3, 4]", "replays"),
    ("advertise", "round.replays = [700], [3]", "700"),
    ("advertise", "round.tally.adv_s[acting] = 9", "adv_s"),
    ("advertise", "attackers.acting = ours", "acting"),
    ("advertise", "attackers.acting = [0]", "acting"),
    ("advertise", "attackers.acting = None", "acting"),
    ("advertise", "raise RuntimeError('oops')", "mine.py, line 13"),
    ("advertize", "pass", "advertise"),
    ("elect", "round.is_head = attackers.nodes", "is_head"),
    ("elect", "round.is_head = np.full(30, 0.5)", "is_head"),
    ("join", "links.chance = np.ones(30)", "chance"),
    ("join", "links.chance[theirs] = np.nan", "chance"),
    ("join", "links.chances = 0", "chances"),
    ("join", "links.head[:] = 3", "read-only"),
    ("join", "links.forge([700])", "700"),
    ("join", "round.route_cost[acting] = -1", "route_cost"),
    ("schedule", "links.forge([0])", "join hook"),
    ("schedule", "round.schedules[acting] = -2", "schedules"),
    ("schedule", "links.slot[theirs] = np.nan", "NaN"),
    ("forward", "round.withhold(acting, 50)", ""),
    ("forward", "round.withhold(acting, np.nan)", ""),
    ("forward", "round.blame([700])", "700"),
    ("forward", "links.kept = np.full(len(links.head), 0.5)", "kept"),
    ("advertise", "round.replays = round.among([7]), round.among([3])", "replays"),
    ("join", "links.chance[theirs] = np.nan; links.forge([0])", "chance"),
    ("link", "round.is_head[acting] = False", "is_head"),
    ("link", "round.gain_db[acting] = 6", "gain_db"),
    ("link", "links.slot[theirs] = 1", "slot"),
    ("join", "links.slot[theirs] = 1", "slot"),
    ("elect", "round.adverts[attackers.nodes] = 6", "adverts"),
    ("schedule", "links.slot = np.full(len(links.head), np.nan)", "slot"),
    ("schedule", "links.slot[theirs] = 0", "slot"),
    ("advertise", "round.adverts[acting] = 0.5", "adverts"),
    ("schedule", "round.schedules[acting] = 0.5", "schedules"),
    ("advertise", "round.replays = [-1], [3]", "replays"),
    ("advertise", "attackers.acting[:] = 0", "acting"),
    ("advertise", "round.replays = [7], [3]; round.replays[1][:] = 8", ""),
    ("advertise", "attackers.actng = []", "actng"),
    ("elect", "return round.among(attackers.nodes)", ""),
]


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@pytest.mark.parametrize(
    ("hook", "body", "naming"),
    [pytest.param(*case, id=f"{case[0]}: {case[1]}") for case in CARELESS],
)
def test_a_careless_attack_gets_one_message_that_names_it(attack, hook, body, naming):
    assert_refused(attack, hook, body, naming=naming)


@pytest.mark.parametrize(
    ("hook", "careless", "meant"),
    [
        ("forward", "round.withhold(acting, [1, 1, 1])", "round.withhold(acting, 1)"),
        ("join", "links.forge(7)", "links.forge([7])"),
        pytest.param(*("forward", "round.withhold(ours * 1, 1)", "round.withhold(ours, 1)")),
        pytest.param(*("forward", "round.blame(acting, ours * 1)", "round.blame(acting, ours)")),
        pytest.param(
            "join",
            "chance = links.chance; links.forge([0]); chance[0] = 0",
            "links.forge([0]); links.chance[0] = 0",
        ),
    ],
)
def test_a_loose_form_is_understood_or_refused(attack, hook, careless, meant):
    expected = attack(hook, meant)
    try:
        table = attack(hook, careless)
    except ScenarioError:
        assert_refused(attack, hook, careless)
    else:
        pd.testing.assert_frame_equal(table, expected)


@pytest.mark.parametrize(
    "answer", ["nodes % 10 == 7", "(nodes % 10 == 7) * 1", "(nodes % 10 == 7) * 1.0",
               "[n % 10 == 7 for n in range(30)]"],
)  # fmt: skip
def test_a_protocol_may_name_its_heads_by_truth_or_by_ones(protocol, answer):
    table = protocol(f"return {answer}")
    assert table.query("is_ch == 1")["node"].tolist() == [7, 17, 27] * 3
    assert set(table["head"]) == {7, 17, 27}


@pytest.mark.parametrize(
    "body",
    ["return [7, 17]", "return nodes", "return nodes * np.nan", "return nodes / 30", "pass",
     "return True", "return 1 / 0", "return {7, 17}",
     pytest.param("return (nodes > 5)[:, None]")],
)  # fmt: skip
def test_a_careless_protocol_gets_one_message_that_names_it(protocol, body):
    assert_refused(protocol, body, naming="elect")


def test_a_protocol_with_a_misspelt_elect_is_refused(protocol):
    assert_refused(protocol, "return nodes < 3", "elects", naming="elects")


def test_a_subclass_of_leach_may_keep_state_in_the_networks_memory(protocol, records):
    body = (
        "memory['calls'] = memory.get('calls', 0) + 1\n"
        "assert memory['calls'] == round.number\n"
        "return super().elect(round)"
    )
    pd.testing.assert_frame_equal(protocol(body), records(**SMALL))


def shunned_by(suspects, **keys):
    guard = Guard(suspects, Shunning(), NODES)
    engine = Engine(load_scenario(SMALL | keys), guard=guard)
    return [round.shunned.tolist() for round in engine.rounds()][-1]


@pytest.mark.parametrize(
    "form",
    [np.asarray, np.ndarray.tolist, pd.Series, lambda mask: mask * 1, lambda mask: mask * 1.0,
     np.flatnonzero, lambda mask: set(np.flatnonzero(mask))],
    ids=["mask", "list", "series", "ones", "float ones", "numbers", "set"],
)  # fmt: skip
def test_a_guard_may_answer_with_a_mask_or_with_numbers(form):
    assert shunned_by(lambda seen: form(np.isin(seen["node"], [7, 9]))) == [7, 9]


def test_a_guards_mask_is_over_the_living():
    dies_at_once = [{"kind": "sybil", "nodes": [2], "energy": 1e-6}]
    assert shunned_by(lambda s: (s["node"] == 7) & (s["round"] == 2), attacks=dies_at_once) == [7]


@pytest.mark.parametrize(
    "answer",
    [None, [-1], [NODES], [np.nan], [2.5], ["7"], [True], np.full(NODES, 0.9), [[1, 2], [3, 4]],
     pytest.param([[1, 2], [3]]),
     pytest.param([0, 1] * 5)],
    ids=lambda answer: str(answer)[:20],
)  # fmt: skip
def test_a_guards_senseless_answer_is_refused(answer):
    with pytest.raises(ScenarioError, match=r"guard's function returned .* must return node"):
        shunned_by(lambda seen: answer)


def test_a_guard_that_raises_gets_one_message():
    with pytest.raises(ScenarioError, match=r"guard.*KeyError"):
        shunned_by(lambda seen: seen["misspelt"])


def test_sep_with_equal_batteries_is_leach_to_the_last_death(records):
    dying = {"rounds": 200, "network": {"nodes": 40, "initial_energy": 2, "min_alive": 1}}
    leach = records(**dying, protocol="leach")
    assert (leach["energy_left"] == 0).sum() == 40
    pd.testing.assert_frame_equal(records(**dying, protocol="sep"), leach)


def test_density_is_kept_when_a_loaded_scenario_gets_more_nodes():
    keys = {"network": {"density": 100}}
    later = load_scenario(load_scenario(keys), ["network.nodes=400"])
    assert later.network.field == (200, 200)
    assert later.as_keys() == load_scenario(keys, ["network.nodes=400"]).as_keys()


def test_a_copy_of_a_scenario_that_has_run_has_its_own_labels():
    first, second = (
        load_scenario(SMALL | {"attacks": [{"kind": kind, "count": 3, "eagerness": 1}]})
        for kind in ("blackhole", "flooding")
    )
    assert set(records_of(first)["label"]) == {"Normal", "Blackhole"}
    copy = first.model_copy(update={"attacks": second.attacks})
    pd.testing.assert_frame_equal(records_of(copy), records_of(second))


def test_a_constant_jammer_is_on_the_air_for_the_round_and_no_longer(records):
    jammers = records(**SMALL, attacks=[{"kind": "jamming", "count": 3}]).query("compromised")
    assert jammers["data_s"].sum() > 0
    assert jammers["airtime"].tolist() == [50] * 9


def test_a_jammer_harms_nobody_when_all_send_straight_to_the_base(records):
    table = records(**SMALL, protocol="direct", attacks=[{"kind": "jamming", "count": 3}])
    assert (table["label"] == "Jamming").sum() == 9
    assert not table["effective"].any()
    assert not table["victim"].any()
    assert (table["readings_delivered"] == table["readings_sent"]).all()


def test_a_blackhole_at_half_rate_is_labelled_and_effective_in_the_rounds_that_it_swallows(records):
    hole = {"kind": "blackhole", "share": 0.2, "rate": 0.5}
    heads = records(**SMALL | {"rounds": 60}, attacks=[hole]).query("compromised and is_ch == 1")
    labelled = heads["label"] == "Blackhole"
    assert 0.35 < labelled.mean() < 0.65
    assert (labelled == (heads["data_sent_to_bs"] == 0)).all()
    assert (labelled == heads["effective"]).all()
