import io
import json
import os
import re
import runpy
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from wsnlab import api, sim
from wsnlab.classroom import kit
from wsnlab.classroom.controls import address_of, choices_of, from_address
from wsnlab.classroom.playground import Playground

SMALL = ["rounds=12", "description=<script>alert(1)</script>"]


@pytest.fixture
def lesson(command, capsys):
    """Copy a lesson, run it as a script, and give its variables."""

    def run(name):
        assert command("copy", name)[0] == 0
        names = SimpleNamespace(**runpy.run_path(f"{name}.py"))
        saved = re.findall(r"^(?:Picture|Replay): (.*)", capsys.readouterr().out, re.M)
        assert saved
        assert all(Path(path).stat().st_size > 5000 for path in saved)
        return names

    return run


# Each lesson's test holds what the teacher's notes say of it.


def test_lesson_1_fixed_heads_die_first_and_rotating_heads_last(lesson):
    first_death = lesson("lesson-1").lifetimes["first_death"]
    assert first_death["Fixed heads"] < first_death["No heads"] < first_death["Rotating heads"] / 7
    assert first_death["No heads"] == pytest.approx(55, abs=3)  # as in the paper of 2000


def test_lesson_2_each_attack_leaves_its_mark(lesson):
    found = lesson("lesson-2")
    sent = found.medians["data_sent_to_bs"]
    assert (sent["Blackhole"], sent["TDMA"]) == (0, 0)
    assert sent["Grayhole"] / sent["Normal"] == pytest.approx(0.5, abs=0.1)
    assert found.medians["adv_s"].idxmax() == "Flooding"
    assert found.confusion.idxmax(axis=1)[["TDMA", "Grayhole"]].tolist() == ["Blackhole", "Normal"]


def test_lesson_3_half_the_features_do_as_well_as_all(lesson):
    scores = lesson("lesson-3").scores
    assert scores["features"]["all features"] == 26
    assert scores["features"]["gswo"] <= 13
    assert scores["macro_f1"]["gswo"] > scores["macro_f1"]["all features"] - 0.03


def test_lesson_4_useless_detectors_reach_99_percent(lesson):
    scores = lesson("lesson-4").scores
    assert scores["accuracy"].min() > 0.985
    macro_f1 = scores["macro_f1"]
    assert macro_f1["Always Normal"] == pytest.approx(1 / 5, abs=0.005)
    assert min(macro_f1["Leak, in the lab"], macro_f1["Place, random rows"]) > 0.9
    assert max(macro_f1["Leak, in the field"], macro_f1["Place, new networks"]) < 0.3


def test_lesson_5_the_defence_wins_back_most_of_the_loss(lesson):
    table = lesson("lesson-5").table
    won_back = (table["defended"] - table["attack"]) / (table["no attack"] - table["attack"])
    assert won_back.min() > 0.5


def test_lesson_6_the_base_alone_misses_floods_and_a_gentle_attack_beats_the_defence(lesson):
    found = lesson("lesson-6")
    floods, harms = found.observers["Flooding F1"], found.harms
    assert floods["base"] < 0.5 < 0.85 < floods["watchdogs"]
    assert found.observers["Grayhole F1"].min() > 0.8
    assert (harms["attack"].idxmax(), harms["defended"].idxmax()) == (1, 0.3)
    assert harms["defended"][0.3] > 5 * harms["defended"][1]


def test_every_lesson_is_tested_answered_and_copied_as_a_notebook(command):
    *names, notes = json.loads(command("list", "--json")[1])["lessons"]
    answers = api.copy(notes).read_text("utf-8").split("\n## ")
    assert names == [f"lesson-{number}" for number in range(1, 7)]
    for number, name in enumerate(names, 1):
        script = api.copy(name).read_text("utf-8")
        cells = json.loads(Path(f"{name}.ipynb").read_text("utf-8"))["cells"]
        code = "\n".join(cell["source"] for cell in cells if cell["cell_type"] == "code")
        assert code.split() == re.sub(r"(?m)^#.*", "", script).split()
        [answer] = [part for part in answers if part.startswith(f"Lesson {number}")]
        assert re.findall(r"(?m)^\d\.", answer) == re.findall(r"(?m)^\d\.", cells[-1]["source"])


def test_copying_a_lesson_keeps_a_students_notebook(command):
    Path("lesson-1.ipynb").write_text("mine")
    assert command("copy", "lesson-1")[0] == 2
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]


def test_a_notebook_gets_tables_and_pictures(tmp_path, monkeypatch):
    result = api.simulate(overrides=["runs=2", "rounds=3"], out=tmp_path)
    html = result._repr_html_()
    assert f"<td>{result.summary['classes']['Normal']}</td>" in html
    assert html.count('src="data:image/png') == 2

    shown = []
    shell = SimpleNamespace(get_ipython=lambda: SimpleNamespace(kernel=None))
    shell.display = SimpleNamespace(display=shown.append)
    monkeypatch.setitem(sys.modules, "IPython", shell)
    kit.show(pd.DataFrame({"a": [1]}))
    kit.show(api.replay(last=1))
    assert [re.search("<table|<iframe", one._repr_html_())[0] for one in shown] == [
        "<table",
        "<iframe",
    ]


@pytest.fixture(scope="module")
def playground():
    keys = {
        "base": "default",
        "rounds": 20,
        "attacks": [
            {"kind": "blackhole", "nodes": [3, 4], "eagerness": 1.0},
            {"kind": "grayhole", "region": [0, 0, 30, 30], "drop": 0.9},
        ],
    }
    return Playground(sim.load_scenario(keys))


def test_untouched_controls_leave_the_scenario_alone(playground):
    start = playground.start
    assert start.attackers["blackhole"] == 2
    moved = replace(start, loss=7, attackers=start.attackers | {"grayhole": 5, "sybil": 3})
    scenario = playground.scenario(moved)
    blackhole, grayhole, sybil = scenario.attacks
    assert (scenario.channel.loss, blackhole.nodes, sybil.share) == (0.07, (3, 4), 0.03)
    assert (grayhole.share, grayhole.region, grayhole.drop) == (0.05, None, 0.9)


def test_the_detector_learns_on_a_field_as_large_as_a_layout_around_the_origin(playground):
    network = {"positions": [[-80, -60], [0, 0]], "base_station": [-40, 50]}
    trained = playground._training(sim.load_scenario({"network": network})).network
    assert (trained.field, trained.base) == ((80, 60), (40, 110))


def test_without_attackers_the_two_networks_are_the_same(playground):
    nobody = dict.fromkeys(playground.start.attackers, 0)
    figures = playground.play(replace(playground.start, attackers=nobody)).figures
    assert figures["Attacked"] == figures["No attack"]


def test_the_defence_shuns_those_that_the_replay_flags(playground):
    outcome = playground.play(replace(playground.start, defence="detector"))
    delivered = {name: float(each["Delivered"][:-1]) for name, each in outcome.figures.items()}
    assert delivered["Defended"] > delivered["Attacked"] + 10
    footage, verdict = outcome.replay.footage, outcome.replay.judgement.table["verdict"]
    flagged = footage.records["node"][(verdict > 0) & (footage.records["round"] < 20)]
    assert {3, 4} <= set(footage.shunned["node"]) == set(flagged)


def test_shares_stay_true_when_the_number_of_nodes_changes(playground):
    outcome = playground.play(replace(playground.start, nodes=200))
    assert (
        outcome.summary
        == f"Attackers: {2 * sum(playground.start.attackers.values()):g} of 200 nodes."
    )
    assert outcome.scenario.description == ""


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": None}, "seed must be a whole number"),
        ({"sybil": 60, "jamming": 60}, r"add up to 1\d\d% of the nodes"),
        ({"defence": "sprt", "observer": "base"}, "needs watchdogs"),
    ],
)
def test_mistakes_are_named_in_the_pages_words(playground, changes, message):
    with pytest.raises(sim.ScenarioError, match=message):
        playground.scenario(playground.start.having(changes))


def test_an_address_holds_the_controls_and_nonsense_in_it_is_ignored(playground):
    start, choices = playground.start, playground.choices
    moved = start.having({"seed": 5000, "speed": 0.5, "multi_hop": True, "sybil": 3})
    assert from_address(address_of(moved, start), start, choices) == moved
    assert playground.scenario(moved).mobility.speed == 0.5
    assert from_address({"nodes": "9999", "seed": "-1", "protocol": "<b>"}, start, choices) == start
    placed = sim.load_scenario({"network": {"positions": [[0, 0], [9, 9]]}})
    assert choices_of(replace(start, nodes=2), placed, ["leach"])["nodes"] == [2]


@pytest.mark.parametrize("defence", ["sprt", "detector"])
def test_a_defended_download_repeats_its_run(playground, command, defence):
    outcome = playground.play(replace(playground.start, defence=defence))
    assert "The defence won back" in outcome.summary
    zipfile.ZipFile(io.BytesIO(outcome.archive())).extractall()
    line = Path("README.txt").read_text("utf-8").splitlines()[-1]
    assert command(*line.split()[1:], "--out", "again")[0] == 0
    assert Path("again/records.csv").read_bytes() == Path("records.csv").read_bytes()


def test_play_refuses_a_scenario_too_large_to_answer_quickly(command):
    pytest.importorskip("marimo")
    status, _, errors = command("play", "--set=network.nodes=100000", "--no-browser")
    assert (status, "simulate --replay" in errors) == (2, True)


@pytest.fixture
def address(browser):
    pytest.importorskip("marimo")
    arguments = ["-m", "wsnlab", "play", "--no-browser", *(f"--set={one}" for one in SMALL)]
    server = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True)
    try:
        yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
        server.terminate() if os.name == "nt" else server.send_signal(signal.SIGINT)
        server.communicate(timeout=60)  # Ctrl+C ends it, though a page has been open
    finally:
        server.kill()


def test_the_playground_follows_its_controls_and_its_downloads_repeat_the_run(
    address, page, tmp_path
):
    page.goto(address)
    replay = page.frame_locator("iframe")
    replay.get_by_text("<script>alert(1)</script>").wait_for()
    page.get_by_role("slider", name="Nodes").press("ArrowLeft")
    replay.get_by_text("90 nodes running LEACH").wait_for()
    page.get_by_role("combobox").first.select_option("sep")
    replay.get_by_text("90 nodes running SEP").wait_for()
    page.reload()
    replay.get_by_text("90 nodes running SEP").wait_for()

    with page.expect_download() as download:
        page.get_by_text("Download this run").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path)
    again = api.simulate(tmp_path / "scenario.toml", formats=["csv"], out=tmp_path / "again")
    assert (again.folder / "records.csv").read_bytes() == (tmp_path / "records.csv").read_bytes()
    spared = api.simulate(tmp_path / "scenario.toml", overrides=["attacks=[]"], out=tmp_path / "no")
    for name, result in (("Attacked", again), ("No attack", spared)):
        delivered = page.locator(f"#figures tr:has(th:text-is('{name}')) td").first.inner_text()
        assert delivered == f"{result.summary['results'][0]['delivery_ratio']:.2%}"

    page.get_by_role("combobox").nth(-2).select_option("base")
    replay.get_by_text("Witness of the chosen node").wait_for(state="detached")
    page.get_by_role("combobox").last.select_option("detector")
    replay.get_by_text("seed 1, defended").wait_for()
    assert "Defended" in page.inner_text("#figures")
    assert page.request.get(address, headers={"Host": "other.invalid"}).status == 400
