"""A plug-in's column, from the round to the files, the detectors and the replay."""

import numpy as np
import pytest

from wsnlab import api, sim
from wsnlab.detect.model.history import offered

PLUGIN = """
import numpy as np
from wsnlab.sim import Feature

class Own(Feature):
    name, unit, known_to, meaning = "own", "packets", "node", "Its number, <b>said</b>"
    def measure(self, round):
        return round.network.nodes
    def claim(self, round):
        return -round.network.nodes

class Seen(Feature):
    name, known_to, meaning = "seen", "witnesses", "The round"
    def measure(self, round):
        return np.full(round.network.size, round.number)

class Total(Feature):
    name, known_to, meaning = "total", "base", "Rounds in which it reported `own`"
    uses = ("own",)
    def derive(self, records, memory):
        memory["total"] = memory.get("total", 0) + ~np.isnan(records["own"])
        return memory["total"]

class Secret(Feature):
    name, known_to, meaning = "secret", "nobody", "It is an attacker"
    def measure(self, round):
        return round.network.rows["compromised"][:-1]
"""


@pytest.fixture
def load(tmp_path):
    def loaded(*overrides, text=PLUGIN):
        (tmp_path / "mine.py").write_text(text, encoding="utf-8")
        keys = {"base": "default", "runs": 2, "rounds": 4, "plugins": [str(tmp_path / "mine.py")]}
        return sim.load_scenario(keys, overrides)

    return loaded


def test_the_ideal_observer_knows_every_value(load):
    table = sim.simulate_runs(load("observer=ideal"))[1].records
    assert (table["own"] == table["node"]).all()
    assert (table["round"] == table[["seen", "total"]].T).all(axis=None)
    assert (table["secret"] == table["compromised"]).all()


def test_a_reported_value_is_known_only_if_its_report_arrives_and_may_be_a_lie(load):
    table = sim.simulate_runs(load("channel.loss=0.3"))[0].records
    assert table["own"].notna().equals(table["reported"] == 1)
    told = table.dropna(subset="own")
    assert (told["own"] == told["node"] * np.where(told["label"] == "Normal", 1, -1)).all()
    assert (table["true_own"] == table["node"]).all()
    assert (table["total"] == table.groupby("node")["reported"].cumsum()).all()
    members = table.query("true_is_ch == 0 and true_head >= 0")
    assert members["seen"].notna().equals(members["send_code"] > 0)
    heads = table.query("true_is_ch == 1")
    assert heads["seen"][heads["watched"] > 0].notna().all()
    assert heads["seen"][heads["witnesses"] == 0].isna().all()


def test_a_column_costs_two_bytes_a_report_and_nothing_if_it_is_not_collected(load, tmp_path):
    def summary(*overrides):
        out = tmp_path / str(len(overrides))
        return api.simulate(load("attacks=[]", *overrides), out=out, formats="parquet").summary

    full, few = summary()["observer"], summary('observer.features=["sch_r"]')
    assert full["prices"]["own"] == pytest.approx(2 * full["prices"]["sch_r"])
    assert full["needs"]["own"] == full["needs"]["total"] == ["own report", "own"]
    derived = sim.simulate_runs(load('observer.features=["total"]'))[0].records
    assert (derived["total"].max(), derived["own"].count()) == (4, 0)
    assert set(few["observer"]["prices"]) == {"own report", "sch_r"}
    assert {"own", "seen"} < set(few["leaks"])


def test_it_reaches_the_files_the_card_the_history_and_the_replay(load, tmp_path):
    folder = api.simulate(load(), out=tmp_path / "out", formats="parquet,csv,arff", replay=0).folder
    for name in ("records.parquet", "records.csv", "split/test.parquet"):
        data = api.read(folder / name)
        assert data.features[-3:] == ("own", "seen", "total")
        assert {"secret", "true_own", "true_seen"} < set(data.excluded)
        assert api.read(folder / name, observable=True).features[-1] == "seen"
    assert "own.mean" in offered(data)
    assert api.read(folder / "records.arff").features[-3:] == ("own", "seen", "total")
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert r"| own | feature | packets | no | Its number, \<b\>said\</b\> |" in card
    page = (folder / "replay-students.html").read_text(encoding="utf-8")
    assert '"own"' in page
    assert not any(text in page for text in ('"secret"', '"true_own"', "<b>said"))
    again = sim.simulate_runs(sim.load_scenario(folder / "scenario.toml", ["runs=1"]))
    assert again[0].records["total"].max() == 4


def test_a_defence_is_given_it_but_not_its_ground_truth(load):
    given = []
    guard = sim.defence.Guard(lambda seen: given.append(seen) or [], sim.Response(), 100)
    [block] = sim.Engine(load(), guard=guard).blocks()
    assert {"own", "seen", "total"} <= given[0].keys()
    assert not {"secret", "true_own"} & given[0].keys()
    assert given[-1]["total"].max() == block.records["total"].max() == 4  # it ran once a round


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"own", "packets"', '"rank", "packets"', "'rank' is taken"),
        ('"own", "packets"', '"My own", "packets"', "lower-case letters"),
        ('"witnesses"', '"witness"', "Did you mean 'witnesses'"),
        ('name, known_to, meaning = "seen"', 'nmae, known_to, meaning = "seen"', "Seen needs text"),
        ("def derive", "def drive", "so it needs a method derive"),
        ("return round.network.nodes", "return 3", "Own failed in measure.*100 numbers"),
        ('records["own"]', 'records["rank"]', "Total failed in derive.*KeyError: 'rank'"),
        ('("own",)', '("secret",)', "uses 'secret', no earlier feature"),
        ('("own",)', "()", "must list other features in `uses`"),
    ],
)
def test_a_mistake_gets_one_message(load, old, new, message):
    with pytest.raises(sim.ScenarioError, match=message):
        sim.simulate_runs(load(text=PLUGIN.replace(old, new)))
