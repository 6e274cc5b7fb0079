import re
import subprocess
import sys
from pathlib import Path

import pytest

from wsnlab.defence.files import KINDS
from wsnlab.sim import (
    ATTACKS,
    COLUMNS,
    PROTOCOLS,
    Attack,
    Defence,
    Protocol,
    Response,
    Scenario,
    ScenarioError,
    load_scenario,
    shipped_scenarios,
    simulate_runs,
    stream_runs,
)
from wsnlab.sim.mobility.settings import Mobility
from wsnlab.sim.observer.settings import Observer
from wsnlab.sim.radio.radios import RADIOS
from wsnlab.sim.sensing.features import reading_features
from wsnlab.sim.sensing.settings import Sensing

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("network.nods=5", "network.nods is not a key. Did you mean 'nodes'?"),
        ("nodes=5", "Did you mean 'network.nodes'?"),
        ("netwrk.nodes=5", "Did you mean 'network'?"),
        (
            "attacks.0.kind=blakhole",
            "attacks.0.kind 'blakhole' is unknown. Did you mean 'blackhole'?",
        ),
        ("attacks.0.kind=TDMA", "Choose from: blackhole, grayhole, flooding, scheduling"),
        ("attacks.1.dorp=1", "attacks.1.dorp is not a key. Did you mean 'drop'?"),
        ("attacks.sybil.share=0.1", "names no attack's key"),
        ("attacks.0.share=1.5", "attacks.0.share should be less than or equal to 1, not 1.5"),
        ("attacks.*.share=0.3", "the shares sum to 1.2"),
        ("attacks.0.nodes=[100]", "there is no node 100. Choose from 0 to 99"),
        ("attacks.*.nodes=[3]", "node 3 is named twice"),
        ("attacks.0.count=95", "they need 107 nodes, and there are 100"),
        ("attacks.0.start=61", "the last round is 60"),
        ("attacks.0.region=[200, 200, 300, 300]", "region lies outside the field"),
        ('attacks=[{kind="wormhole", count=3}]', "a multiple of 2"),
        ('attacks=[{kind="sybil"}]', "Add share, count, nodes or region"),
        ("attacks=blackhole", "[[attacks]]"),
        ("protocol=leech", "Did you mean 'leach'?"),
        ("network.nodes=0", "greater than or equal to 1"),
        ("network.nodes=1000000000", "less than or equal to 1000000"),
        ("network.nodes=true", "valid integer"),
        ("network.density=1e8", "gives 100,000,000 nodes"),
        ("network.initial_energy=nan", "finite"),
        ("network.field=100", "network.field should be a list"),
        ("network=5", "network should be a table"),
        ("runs=1000000", "the limit is 2,000,000,000"),
        ("timing.round_s=1", "no frame fits"),
        ("timing.frames=100000", "frames do not fit"),
        ("timing.round_s=1e9", "over 10,000,000 slots"),
        ("timing.round_s=3", "lower direct_slots to 44 or less"),
        ("radio.bit_rate=250000", "on the air for 0.128512 s, longer than a slot"),
        ("network.positions=[[1, 2], [3]]", "pairs of numbers"),
        ("network.positions=[]", "at least 1 item, not []"),
        ("network.positions=[[-25, 0], [25, 50]]", "x -25 to 25 and y 0 to 50"),
        ("network.positions=[[500000, 4100000], [500080, 4100090]]", "Give base_station"),
        ("format=3", "needs a later wsnlab"),
        ("plugins=absent.py", "there is no file"),
        ("rounds", "is not KEY=VALUE"),
    ],
)
def test_a_mistake_gets_one_message_with_the_fix(override, message):
    with pytest.raises(ScenarioError, match=re.escape(message)) as refusal:
        load_scenario("default", [override])
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"runs = = 2", "line 1"), (b"\xff\xfe", "UTF-8"), (b'base = "s.toml"', "built on itself")],
)
def test_a_bad_file_is_named(tmp_path, content, message):
    (tmp_path / "s.toml").write_bytes(content)
    with pytest.raises(ScenarioError, match=f"s.toml.*{message}"):
        load_scenario(tmp_path / "s.toml")


def test_a_region_without_enough_nodes_is_refused():
    attacks = [{"kind": "sybil", "count": 50, "region": [0, 0, 10, 10]}]
    with pytest.raises(ScenarioError, match="Widen its region"):
        simulate_runs(load_scenario({"attacks": attacks}))


def test_a_region_that_fails_in_a_late_run_is_refused_before_the_first():
    attacks = [{"kind": "sybil", "count": count, "region": [0, 0, 50, 50]} for count in (1, 90)]
    scenario = load_scenario({"runs": 2, "attacks_per_run": "one", "attacks": attacks})
    with pytest.raises(ScenarioError, match="run 1 has"):
        next(stream_runs(scenario))


def test_records_cannot_take_more_runs_than_the_limit():
    with pytest.raises(ScenarioError, match="takes 10,000,000 runs"):
        load_scenario({"records": 10**9, "rounds": 1})


def test_map_coordinates_with_a_base_are_the_same_network_moved():
    def spent(x, y):
        network = {"positions": [[x, y], [x + 30, y + 40]], "base_station": [x, y + 90]}
        return simulate_runs(load_scenario({"network": network}))[0].results.energy_spent

    assert spent(500_000, 4_100_000) == pytest.approx(spent(0, 0))


def test_a_file_changes_only_what_it_names(tmp_path):
    text = """
        base = "default"
        records = 9
        network.nodes = 7
        attacks = [{ kind = "sybil", count = 1 }]
    """
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    mine = load_scenario(tmp_path / "mine.toml", ["attacks.sybil.share=0.5"])
    assert (mine.name, mine.records, mine.network.nodes) == ("mine", 9, 7)
    assert mine.network.initial_energy == load_scenario("default").network.initial_energy
    assert [(a.kind, a.share, a.count) for a in mine.attacks] == [("sybil", 0.5, None)]


@pytest.mark.parametrize(
    ("network", "overrides", "nodes", "side"),
    [
        ({"nodes": 100, "field": [200, 200]}, ["density=50"], 200, 200),
        ({"nodes": 100, "field": [100, 100]}, ["density=100", "nodes=400"], 400, 200),
        ({"nodes": 100, "density": 100}, ["nodes=900"], 900, 300),
        ({"nodes": 100, "density": 100}, ["density=25"], 100, 200),
        ({"density": 100}, ["field=[50, 50]"], 25, 50),
    ],
)
def test_any_two_of_nodes_field_and_density_fix_the_third(network, overrides, nodes, side):
    layout = load_scenario({"network": network}, [f"network.{o}" for o in overrides]).network
    assert (layout.nodes, layout.field) == (nodes, (side, side))


@pytest.mark.parametrize("name", shipped_scenarios())
def test_a_scenario_survives_being_written_out(name):
    scenario = load_scenario(name)
    assert scenario.description
    assert load_scenario(scenario.as_keys()) == scenario


def test_checking_a_scenario_loads_no_heavy_library():
    code = (
        "import sys, wsnlab.simulation as s; s.sim.load_scenario('default');"
        "print({'pandas', 'scipy', 'pyarrow', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def rows_of(model, inherited=None):
    """A settings table as the docs show it."""
    for name, field in model.model_fields.items():
        if field.description and (not inherited or name not in inherited.model_fields):
            default = field.default
            shown = list(default) if isinstance(default, tuple) else default
            shown = str(shown).lower() if isinstance(shown, bool) else shown
            shown = "" if default in (None, "") else f"`{shown}`"
            yield f"| `{name}` | {shown} | {field.description} |"


def reference_rows():
    tables = [
        type(getattr(Scenario(), name)) for name in ("network", "channel", "timing", "faults")
    ]
    tables += RADIOS.values()
    return {
        "scenarios.md": [row for model in (Scenario, Protocol, *tables) for row in rows_of(model)]
        + list({row for kind in PROTOCOLS.values() for row in rows_of(kind, Protocol)}),
        "mobility.md": list(rows_of(Mobility)),
        "readings.md": list(rows_of(Sensing))
        + [f"| `{f.name}` | {f.known_to} | {f.meaning} |" for f in reading_features("", 1)],
        "observer.md": list(rows_of(Observer))
        + [
            f"| `{c.name}` | {c.unit} | {'yes' * c.observable} | {c.meaning} |"
            for c in Scenario().columns
            if c.role == "feature"
        ],
        "attacks.md": list(rows_of(Attack))
        + [row for model in ATTACKS.values() for row in rows_of(model, Attack)],
        "records.md": [
            f"| `{c.name}` | {c.role} | {c.unit} | "
            f"{'yes' * (c.observable and c.role == 'feature')} | "
            f"{(c.wsn_ds or '').strip()} | {c.meaning} |"
            for c in COLUMNS
        ],
    }


@pytest.mark.parametrize("page", reference_rows())
def test_the_reference_pages_match_the_code(page):
    lines = (DOCS / page).read_text(encoding="utf-8").splitlines()
    documented = [line for line in lines if re.match(r"\| `\w+` \|", line)]
    assert sorted(documented) == sorted(reference_rows()[page])


def test_the_defences_keys_are_in_the_manual():
    rows = [*rows_of(Response), *rows_of(Defence)]
    rows += [row for kind in KINDS.values() for row in rows_of(kind, Defence)]
    assert set(rows) <= set((DOCS / "defence.md").read_text(encoding="utf-8").splitlines())


def test_the_later_of_runs_and_records_wins_among_overrides():
    assert load_scenario("default", ["runs=2", "records=1000"]).records == 1000
    later = load_scenario("default", ["records=1000", "runs=2"])
    assert (later.runs, later.records) == (2, None)
