import base64
import json
import re
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from wsnlab import api, sim
from wsnlab.classroom.kit import quick_detector
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import Encoding
from wsnlab.detect.model.fitting import Fitted
from wsnlab.detect.model.history import with_history
from wsnlab.detect.model.training import Settings, train
from wsnlab.replay import footage
from wsnlab.replay.judging import shapley
from wsnlab.sim.defence import Guard, Shunning

HOSTILE = "</script><script>alert(1)</script><img src=x onerror=alert(2)>"
EVERY_ATTACK = {
    "base": "default",
    "runs": 1,
    "rounds": 4,
    "attacks": [{"kind": kind, "count": 2, "liars": 0.5} for kind in sim.ATTACKS],
}


def unpack(html):
    """The data of a page, with its tables as frames."""
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    numbers, columns = np.frombuffer(zlib.decompress(base64.b64decode(data["numbers"])), "<f4"), {}
    for table, name, length in data["contents"]:
        columns.setdefault(table, {})[name], numbers = numbers[:length], numbers[length:]
    return data | {table: pd.DataFrame(each) for table, each in columns.items()}


def open_replay(page, path):
    page.goto(path.as_uri())
    page.wait_for_selector("#round:has-text('Round')")


def number(text):
    return np.nan if text == "not reported" else float(text.split()[0].replace(",", ""))


def cells(page, rows):
    """The text of each cell of these rows."""
    return page.locator(rows).evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def small(attack, *settings):
    """One round in which no packet is lost, with node 0 as the only attacker."""
    keys = {"runs": 1, "rounds": 1, "network": {"nodes": 30}, "attacks": [attack | {"nodes": [0]}]}
    return sim.load_scenario(keys, settings)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    settings = ["runs=4", "rounds=20"]
    out = tmp_path_factory.mktemp("run")
    return api.run(method="tree", overrides=settings, jobs=1, out=out).folder


@pytest.fixture(scope="module")
def records(folder):
    """The records of the run that was replayed, with the verdicts of predictions.csv."""
    run = int(re.search(r"Run (\d+) of seed", (folder / "replay.html").read_text("utf-8"))[1])
    predictions = pd.read_csv(folder / "predictions.csv", index_col="row")
    table = pd.read_parquet(folder / "records.parquet").join(predictions["predicted"])
    return table[table["run"] == run]


def test_run_replays_a_test_run_with_its_records_and_the_scored_verdicts(folder, records):
    html = (folder / "replay.html").read_text("utf-8")
    data = unpack(html)
    assert "never saw this one" in html
    verdicts = np.array(data["detector"]["classes"])[data["verdicts"]["verdict"].astype(int)]
    assert verdicts.tolist() == records["predicted"].tolist()  # only test rows have one
    shown = data["records"].drop(columns="label")
    np.testing.assert_allclose(shown, records[shown.columns].astype(float), rtol=1e-6)


def test_a_replay_of_a_training_run_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr("wsnlab.detection.running.write_report", lambda *_: None)  # drawing is slow
    api.run(method="tree", overrides=["runs=1", "rounds=12"], jobs=1, out=tmp_path)
    html = (tmp_path / "replay.html").read_text("utf-8")
    assert "networks that the model learned from, so the verdicts flatter it" in html
    assert "never saw this one" not in html


def test_the_students_copy_holds_no_answer(folder):
    html = (folder / "replay-students.html").read_text("utf-8")
    data = unpack(html)
    answers = {c.name for c in sim.load_scenario("default").columns if c.role in ("label", "truth")}
    on_the_field = {f"true_{n}" for n in ("head", "is_ch", "join_r", "rank", "adv_s", "adv_power")}
    assert (answers | {"network"}) & set(data["records"]) == on_the_field  # network has the seed
    assert not {"verdicts", "detector", "labels", "shunned", "beside", "owners"} & set(data)
    assert "sender" not in data["links"]
    assert "attack" not in data["nodes"]
    assert not re.search("Blackhole|Grayhole|Flooding|WSN-DS|of seed", html)


def test_the_default_scenario_fits_in_a_megabyte():
    assert len(api.replay().html().encode()) < 1_000_000


@pytest.mark.parametrize("kind", sim.ATTACKS)
def test_the_schedule_counts_the_packets_of_the_trace(kind):
    keys = {"base": "default", "rounds": 3, "protocol": {"multi_hop": True}}
    attacks = [{"kind": kind, "share": 0.1, "eagerness": 0.5}]
    scenario = sim.load_scenario(keys | {"attacks": attacks}, ["network.nodes=40"])
    data = unpack(api.replay(scenario).html())
    packets = sim.trace(sim.play_round(scenario, 3))
    links, uplinks = (data[name].query("round == 3") for name in ("links", "uplinks"))
    fates = packets.query("kind in ['DATA', 'AGGREGATE', 'RELAY']")["outcome"].value_counts()
    assert fates.get("arrived", 0) == links["received"].sum() + uplinks["received"].sum()
    assert fates.get("collided", 0) == links.query("collided == 1")["sent"].sum()
    assert fates.get("dropped", 0) == (uplinks["due"] - uplinks["sent"]).sum()


def test_a_large_run_shows_a_part_and_says_which(monkeypatch, page, tmp_path):
    monkeypatch.setattr(footage, "MOST_NODES", 30)
    monkeypatch.setattr(footage, "MOST_ROWS", 600)
    scenario = sim.load_scenario("default", ["runs=1", "rounds=25"])
    replay, whole = api.replay(scenario), sim.simulate_runs(scenario)[0].records
    shown = pd.DataFrame(replay.footage.records).set_index(["round", "node"])
    assert shown.index.unique("round").tolist() == list(range(1, 26, 4))
    assert shown["data_s"].equals(whole.set_index(["round", "node"])["data_s"][shown.index])
    open_replay(page, replay.save(tmp_path))
    assert re.search("30 nodes.* of 100.* every 4, of 25", page.inner_text("#part"))
    for key in "h123456":
        page.keyboard.press(key)
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#round") == "Round 25 of 25"


def test_history_verdicts_in_a_part_come_from_the_whole_run(monkeypatch, tmp_path):
    scenario = sim.load_scenario("default", ["runs=1", "rounds=15"])
    data = with_history(api.read(api.simulate(scenario, out=tmp_path).folder))
    rows = np.arange(len(data))
    detector = train(data, rows, rows, api.recipe("tree", history=True), Settings()).detector
    monkeypatch.setattr(footage, "MOST_NODES", 30)
    monkeypatch.setattr(footage, "MOST_ROWS", 500)
    replay = api.replay(scenario, detector=detector)
    judged, shown = replay.judgement, replay.footage.records
    expected = detector.predict(data.table)[(shown["round"] - 1) * 100 + shown["node"]]
    assert np.array(judged.classes)[judged.table["verdict"]].tolist() == expected.tolist()
    assert [name for name, words in judged.features if name == words] == []


def test_shapley_values_split_an_and_evenly_and_give_noise_nothing():
    X = np.array([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], np.float32)
    tree = DecisionTreeClassifier().fit(X, (X[:, 0] * X[:, 1]).astype(int))
    detector = Detector("tree", (), (0, 1), 0, Fitted(tree, np.arange(2), 2))
    pushes = shapley(detector, X[-1:], np.array([1]), X[:1], 2000, np.random.default_rng(0))
    assert pushes[0] == pytest.approx([0.5, 0.5, 0], abs=0.04)


def test_simulate_replays_the_run_asked_for_up_to_its_last_record(command):
    options = ["simulate", "default", "--set=rounds=5", "--set=records=800"]
    assert command(*options, "--replay-run=1", "--out=a")[0] == 0
    shown = unpack(Path("a/replay.html").read_text("utf-8"))["records"]
    written = pd.read_parquet("a/records.parquet").query("run == 1")
    np.testing.assert_array_equal(shown["data_s"], written["data_s"])
    status, _, errors = command(*options, "--replay-run=2", "--out=b")
    assert (status, "Choose from 0 to 1" in errors, Path("b").exists()) == (2, True, False)


def test_a_defended_replay_shows_the_defended_records(command, folder):
    options = ["--set=rounds=8", "--set=runs=2", "--replay-run=1", f"--defend={folder}", "--out=a"]
    options += ["--seed=2"]
    assert command("simulate", "default", *options)[0] == 0
    html = Path("a/replay.html").read_text("utf-8")
    data, written = unpack(html), pd.read_parquet("a/records.parquet").query("run == 1")
    np.testing.assert_array_equal(data["records"]["data_s"], written["data_s"])
    counted = pd.read_csv("a/defence-nodes.csv").query("run == 1")["rounds_shunned"].sum()
    assert len(data["shunned"]) == counted > 0
    assert "never saw this one" in html


@pytest.mark.parametrize(("left", "bottom"), [(-200, -50), (500_000.25, 5_400_000.25)])
def test_a_layout_far_from_the_origin_is_shown_on_its_own_ground(left, bottom, monkeypatch):
    places = [[x, y] for x in (0, 40, 80) for y in (0, 30, 60)]
    network = {"positions": [[left + x, bottom + y] for x, y in places]}
    keys = {"rounds": 1, "network": network | {"base_station": [left + 40, bottom + 100]}}
    data = unpack(api.replay(keys).html())
    assert (data["field"], data["base"]) == ([80, 60], [40, 100])
    assert data["nodes"][["x", "y"]].to_numpy().tolist() == places
    monkeypatch.setattr(footage, "MOST_NODES", 1)
    assert api.replay(keys).footage.nodes["node"].tolist() == [4]  # the middle one


def test_a_detector_with_its_own_names_flags_only_what_it_calls_an_attack(page, folder, tmp_path):
    detector = Detector.load(folder)
    theirs = replace(detector, classes=("benign", *"abcd"[: len(detector.classes) - 1]))
    replay = api.replay(last=5, detector=replace(theirs, normal="benign"))
    records = replay.footage.records
    alarms = (detector.predict(pd.DataFrame(records)) != "Normal")[records["label"] == 0]
    open_replay(page, replay.save(tmp_path))
    assert f"and {alarms.sum()} of {len(alarms)} normal" in page.inner_text("#tally")
    with pytest.raises(ValueError, match="no normal class"):
        api.replay(last=1, detector=replace(theirs, normal=None))


def test_saving_never_replaces_a_page(tmp_path):
    (tmp_path / "replay-students.html").write_text("mine")
    with pytest.raises(ValueError, match="exists"):
        api.replay(last=1).save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_clicking_a_node_shows_its_record_and_why_it_was_flagged(page, folder, records):
    row = records.query("label == predicted == 'Flooding' and adv_s > 9").iloc[-1]
    open_replay(page, folder / "replay.html")
    page.locator("#scrub").fill(str(row["round"] - 1))
    # The field is the pale square on the canvas, 100 m a side.
    left, top, side = page.evaluate("""() => {
        const {width, height} = field, {data} = field.getContext("2d").getImageData(0, 0, width, height);
        const pale = [...Array(width * height).keys()].filter(k => data[4 * k] == 244 && data[4 * k + 1] == 247 && data[4 * k + 3] == 255);
        return [pale[0] % width, Math.floor(pale[0] / width), pale.at(-1) % width - pale[0] % width];
    }""")  # noqa: E501
    x, y = left + side * row["x"] / 100, top + side * (1 - row["y"] / 100)
    page.click("#field", position={"x": x, "y": y})
    assert page.input_value("#choose") == str(row["node"])
    values = {words.split()[-1]: rest for words, *rest in cells(page, "#record tbody tr")}
    for name in (column.name for column in sim.COLUMNS if column.role == "feature"):
        expected = pytest.approx([row[name], row[f"true_{name}"]], rel=1e-3, nan_ok=True)
        assert list(map(number, values[name])) == expected, name
    assert (np.isnan(row["twin_db"]), values["twin_db"]) == (True, ["not reported", ""])
    assert page.inner_text("#predicted") == page.inner_text("#truth") == "Flooding"
    assert page.locator("#verdict li").first.get_attribute("title") in ("adv_s", "adv_power")

    now = records[records["round"] == row["round"]]
    totals = f"{now['readings_delivered'].sum():,} of {now['readings_sent'].sum():,} readings"
    assert totals in page.inner_text("#caption")
    caught = records.query("label != 'Normal'")["predicted"] != "Normal"
    assert f"flagged {caught.sum()} of {len(caught)} attacks" in page.inner_text("#tally")


def test_the_timeline_shows_collisions_and_drops(page, folder, records):
    open_replay(page, folder / "replay.html")
    row = records.query("label == 'TDMA' and join_r > 3").iloc[0]
    page.locator("#scrub").fill(str(row["round"] - 1))
    page.fill("#choose", str(row["node"]))
    sent = records.query(f"round == {row['round']} and true_head == {row['node']}")["true_data_s"]
    slot = page.locator(f".slot[data-head='{row['node']}'][data-slot='1']:has(.collided)")
    assert f"{sent.sum()} collided" in slot.get_attribute("title")

    row = records.query("label == 'Grayhole' and join_r > 3").iloc[0]
    page.locator("#scrub").fill(str(row["round"] - 1))
    page.fill("#choose", str(row["node"]))
    slot = page.locator(f".up[data-head='{row['node']}']:has(.dropped)")
    dropped = row["readings_sent"] - row["true_data_sent_to_bs"]
    assert slot.get_attribute("title").endswith(f" {dropped} dropped")


def test_a_class_can_guess_by_keyboard_and_then_see_the_answer(page, folder, records):
    open_replay(page, folder / "replay.html")
    for key in ("a", "ArrowRight", "ArrowRight", "ArrowLeft", "2", "h", "s"):
        page.keyboard.press(key)
    now = records.query("round == 2")
    head = now.query("true_is_ch == 1").iloc[0]
    assert page.inner_text("#caption").startswith(f"{now['true_adv_s'].sum()} ADV")
    assert page.inner_text("#guesses") == f"You suspect node {head['node']}."
    assert not re.search("Blackhole|Flooding|Truth|etector|compromised", page.inner_text("body"))
    page.keyboard.press("a")
    assert page.inner_text("#guesses").endswith(f"{int(head['compromised'])} of 1.")
    page.select_option("#speed", "Fast")
    page.keyboard.press("Space")
    page.wait_for_selector("#round:text('Round 20 of 20')")
    assert page.inner_text("#play") == "Play"


def test_a_heads_witnesses_heard_what_the_trace_says_they_did(page, tmp_path):
    scenario = small({"kind": "grayhole", "eagerness": 1}, "observer.listening=1")
    packets = sim.trace(sim.play_round(scenario, 1)).query("sender == 0")
    heard = packets.query("kind == 'WATCH' and outcome == 'arrived'")["receiver"].value_counts()
    fates = packets.query("kind == 'AGGREGATE'")["outcome"]
    frames, sent = len(fates), (fates == "arrived").sum()
    assert (len(heard), 0 < sent < frames) == (3, True)

    open_replay(page, api.replay(scenario).save(tmp_path))
    page.fill("#choose", "0")
    *lines, happened = cells(page, "#witnesses tbody tr")
    expected = [
        [f"Watchdog {node}", "arrived", str(frames), str(count), "0", "1", "1"]
        for node, count in heard.items()
    ]
    assert sorted(lines) == sorted(expected)
    assert happened == ["What happened", f"{frames} in all", str(sent), "0", "1", "1"]

    # The marks are dark green, and only a chosen node has witnesses.
    green = """() => field.getContext("2d").getImageData(0, 0, field.width, field.height).data
        .some((red, k, all) => k % 4 == 0 && red == 0 && all[k + 1] == 105 && all[k + 2] == 76)"""
    assert page.evaluate(green)
    page.fill("#choose", "")
    assert not page.evaluate(green)


def test_a_members_witnesses_show_a_lying_head_beside_what_happened(page, tmp_path):
    scenario = small({"kind": "scheduling", "eagerness": 1})
    members = sim.simulate_runs(scenario)[0].records.query("true_head == 0 and node > 0")
    member, slot = members.iloc[-1], str(len(members))  # honest heads give slots in order
    open_replay(page, api.replay(scenario).save(tmp_path))
    page.fill("#choose", str(member["node"]))
    head, *watchdogs, happened = cells(page, "#witnesses tbody tr")
    sent = member["true_data_s"]
    assert head[:2] + head[3:] == ["Head 0 attacker", "arrived", slot, str(sent)]
    assert {tuple(line[3:]) for line in watchdogs} == {("1", "not reported")}
    assert happened[2:] == ["1", f"0 of {sent} sent"]
    page.click("#witnesses >> text=Head 0")
    assert page.input_value("#choose") == "0"


def test_a_report_is_shown_as_arrived_only_if_the_trace_has_it_arrive():
    scenario = small({"kind": "blackhole"}, "channel.loss=0.4", "observer.features=['forwarded']")
    reports = sim.trace(sim.play_round(scenario, 1)).query("kind == 'REPORT'")
    shown = unpack(api.replay(scenario).html())["witnesses"].set_index("name")
    arrived = reports.groupby("identity")["outcome"].last() == "arrived"
    assert 0 < arrived.sum() < len(arrived)
    assert shown["arrived"].to_dict() == shown["listened"].notna().to_dict() == arrived.to_dict()
    assert shown["adverts"].isna().all()  # they were not collected


def test_a_false_name_has_its_verdict_and_only_the_teacher_sees_its_owner(page, tmp_path):
    sybil = {"kind": "sybil", "identities": 2}
    scenario = small(sybil, "rounds=3")
    tree = DecisionTreeClassifier().fit([[29], [30]], [0, 1])  # flags names from 30 up
    fitted = Fitted(tree, np.arange(2), 2)
    detector = Detector("tree", (Encoding("node"),), ("Normal", "Sybil"), "Normal", fitted)
    path = api.replay(scenario, detector=detector).save(tmp_path)
    open_replay(page, path)
    page.fill("#choose", "0")
    assert page.locator("#names button").all_inner_texts() == ["30, flagged", "31, flagged"]
    page.click("#names >> text=31")
    assert page.inner_text("#predicted") == page.inner_text("#truth") == "Sybil"
    assert "false name of node 0" in page.inner_text("#names")

    page.uncheck("#reveal")
    look = "[field.toDataURL(), side.innerText, record.innerText]"
    hidden = page.evaluate(look)
    open_replay(page, path.with_name("replay-students.html"))
    page.fill("#choose", "31")
    assert page.evaluate(look) == hidden
    assert page.locator("#witnesses tbody tr").count() >= 3
    assert not re.search("false name|appened|ttacker|Sybil", hidden[1] + hidden[2])


def test_a_click_finds_the_node_that_has_moved_there(page, tmp_path):
    moving = {"mobility": {"speed": 1, "base_path": [[0, 0], [100, 0]]}}
    replay = api.replay(EVERY_ATTACK | moving)
    open_replay(page, replay.save(tmp_path))
    records, seen = pd.DataFrame(replay.footage.records), []
    for number in (1, 3, 2):
        page.locator("#scrub").fill(str(number - 1))
        box = page.locator("#field").bounding_box()
        place = records.query("round == @number and node == true_node").set_index("node")
        for x, y in ((0, 0), (1, 1)):
            side = min(box["width"], box["height"]) - 48
            at = {"x": box["width"] / 2 + side * (x - 0.5) * 0.6, "y": box["height"] / 2}
            at["y"] -= side * (y - 0.5) * 0.6
            page.locator("#field").click(position=at)
            chosen = int(page.locator("#choose").input_value())
            apart = np.hypot(place["x"] - 20 - 60 * x, place["y"] - 20 - 60 * y)
            assert apart[chosen] < apart.min() + 2
            seen.append(chosen)
    assert len(set(seen)) > 2


def test_hidden_attackers_leave_the_same_picture_as_the_students_copy(page, folder):
    pictures = []
    for name in ("replay.html", "replay-students.html"):
        open_replay(page, folder / name)
        for key in "ah":
            page.keyboard.press(key)
        pictures.append(page.evaluate("[field.toDataURL(), side.innerText, record.innerText]"))
    assert pictures[0] == pictures[1]


@pytest.mark.parametrize("observer", ["watchdogs", "base", "ideal"])
def test_every_name_can_be_chosen_under_every_attack(page, tmp_path, monkeypatch, observer):
    monkeypatch.setattr(footage, "MOST_NODES", 60)  # so some heads and witnesses are out of sight
    scenario = sim.load_scenario(EVERY_ATTACK, [f"observer={observer}"])
    guard = Guard.repeating([np.array([1])] * 4, Shunning(), 100)
    path = api.replay(scenario, detector=quick_detector(scenario), guard=guard).save(tmp_path)
    for name in ("replay.html", "replay-students.html"):
        open_replay(page, path.with_name(name))
        page.locator("#scrub").fill("3")
        texts = page.evaluate("""() => Object.fromEntries(Array.from({length: 70}, () => {
            document.body.dispatchEvent(new KeyboardEvent("keydown", {key: "n", bubbles: true}));
            return [choose.value, side.textContent + record.textContent];
        }))""")
        assert max(map(int, texts)) >= 100
        assert not re.search("NaN|undefined|Infinity|null", " ".join(texts.values()))


@pytest.mark.parametrize(
    "settings",
    [
        ["protocol=direct"],
        ["attacks=[]", "network.nodes=1", "rounds=1"],
        ["network.initial_energy=0.02", "protocol.multi_hop=true"],
        ["attacks=[{kind='wormhole', count=4}, {kind='sybil', count=3}]", "observer.watchdogs=0"],
    ],
)
def test_odd_networks_play_through_every_phase(page, tmp_path, settings):
    open_replay(page, api.replay(overrides=settings, last=3).save(tmp_path))
    for key in ("n", *"123456", "ArrowRight", *"123456"):
        page.keyboard.press(key)
        assert not re.search("NaN|undefined|Infinity", page.inner_text("body"))


def test_no_page_is_wider_than_a_phone_and_tables_fill_the_report(page, folder):
    for width in (1366, 360):
        page.set_viewport_size({"width": width, "height": 700})
        open_replay(page, folder / "replay.html")
        page.keyboard.press("h")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.goto((folder / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        widths = page.locator("table").evaluate_all("all => all.map(one => one.offsetWidth)")
        assert min(widths) >= page.locator("main").bounding_box()["width"] - 1


def test_the_report_shows_the_scores_of_the_predictions(page, folder):
    predictions = pd.read_csv(folder / "predictions.csv")
    page.goto((folder / "report.html").as_uri())
    right = (predictions["label"] == predictions["predicted"]).mean()
    assert page.inner_text("dt:text-is('Accuracy') + dd b") == f"{right:.2%}"
    page.click("nav >> text=Scores")
    assert page.evaluate("scrollY") > 0
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_a_scenario_and_a_class_named_script_stay_text(page, tmp_path, monkeypatch):
    class Hostile(sim.ATTACKS["flooding"]):
        kind, label = "hostile", HOSTILE

    base = sim.load_scenario({"description": HOSTILE, "runs": 3, "rounds": 4})
    attacks = (Hostile(nodes=(0, 1, 2), eagerness=1),)
    scenario = sim.Scenario(**dict(base) | {"attacks": attacks})
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda _, path, **__: path.touch())
    api.run(scenario, method="tree", jobs=1, out=tmp_path)
    open_replay(page, tmp_path / "replay.html")
    page.keyboard.press("n")
    assert page.inner_text("#truth") == HOSTILE
    assert page.inner_text("#predicted").lower() == HOSTILE
    assert HOSTILE in page.inner_text("footer")
    page.goto((tmp_path / "report.html").as_uri())
    assert HOSTILE in page.inner_text("main")
    assert page.locator("script").count() == 0


def test_a_replay_plays_inside_a_notebook(page):
    page.set_content(api.replay(last=2)._repr_html_())
    replay = page.frame_locator("iframe")
    replay.get_by_text("Round 1 of 2").wait_for()
    replay.get_by_label("Next round").click()
    assert replay.locator("#round").inner_text() == "Round 2 of 2"


def test_a_column_named_script_stays_text_in_a_notebook(page, planted, tmp_path):
    planted.rename(columns={"a": HOSTILE}).to_csv(tmp_path / "data.csv", index=False)
    result = api.detect(tmp_path / "data.csv", method="tree", jobs=1, out=tmp_path / "out")
    page.set_content(result._repr_html_())
    report = page.frame_locator("iframe")
    assert HOSTILE in report.locator("main").inner_text()
    assert report.locator("script").count() == 0
