"""The replay, in a browser."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from replays import EVERY_ATTACK, cells, number, open_replay, small
from sklearn.tree import DecisionTreeClassifier

from wsnlab import api, sim
from wsnlab.classroom.kit import quick_detector
from wsnlab.detect.model.detector import Detector
from wsnlab.detect.model.encoding import Encoding
from wsnlab.detect.model.fitting import Fitted
from wsnlab.replay import footage
from wsnlab.sim.defence import Guard, Shunning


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


def test_a_detector_with_its_own_names_flags_only_what_it_calls_an_attack(
    page, run_folder, tmp_path
):
    detector = Detector.load(run_folder)
    theirs = replace(detector, classes=("benign", *"abcd"[: len(detector.classes) - 1]))
    replay = api.replay(last=5, detector=replace(theirs, normal="benign"))
    records = replay.footage.records
    alarms = (detector.predict(pd.DataFrame(records)) != "Normal")[records["label"] == 0]
    open_replay(page, replay.save(tmp_path))
    assert f"and {alarms.sum()} of {len(alarms)} normal" in page.inner_text("#tally")
    with pytest.raises(ValueError, match="no normal class"):
        api.replay(last=1, detector=replace(theirs, normal=None))


def test_clicking_a_node_shows_its_record_and_why_it_was_flagged(page, run_folder, run_records):
    row = run_records.query("label == predicted == 'Flooding' and adv_s > 9").iloc[-1]
    open_replay(page, run_folder / "replay.html")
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

    now = run_records[run_records["round"] == row["round"]]
    totals = f"{now['readings_delivered'].sum():,} of {now['readings_sent'].sum():,} readings"
    assert totals in page.inner_text("#caption")
    caught = run_records.query("label != 'Normal'")["predicted"] != "Normal"
    assert f"flagged {caught.sum()} of {len(caught)} attacks" in page.inner_text("#tally")


def test_the_timeline_shows_collisions_and_drops(page, run_folder, run_records):
    open_replay(page, run_folder / "replay.html")
    row = run_records.query("label == 'TDMA' and join_r > 3").iloc[0]
    page.locator("#scrub").fill(str(row["round"] - 1))
    page.fill("#choose", str(row["node"]))
    sent = run_records.query(f"round == {row['round']} and true_head == {row['node']}")[
        "true_data_s"
    ]
    slot = page.locator(f".slot[data-head='{row['node']}'][data-slot='1']:has(.collided)")
    assert f"{sent.sum()} collided" in slot.get_attribute("title")

    row = run_records.query("label == 'Grayhole' and join_r > 3").iloc[0]
    page.locator("#scrub").fill(str(row["round"] - 1))
    page.fill("#choose", str(row["node"]))
    slot = page.locator(f".up[data-head='{row['node']}']:has(.dropped)")
    dropped = row["readings_sent"] - row["true_data_sent_to_bs"]
    assert slot.get_attribute("title").endswith(f" {dropped} dropped")


def test_a_class_can_guess_by_keyboard_and_then_see_the_answer(page, run_folder, run_records):
    open_replay(page, run_folder / "replay.html")
    for key in ("a", "ArrowRight", "ArrowRight", "ArrowLeft", "2", "h", "s"):
        page.keyboard.press(key)
    now = run_records.query("round == 2")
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
    records = pd.DataFrame(replay.footage.records).query("node == 5").set_index("round")
    assert np.hypot(*records[["x", "y"]].diff().dropna().to_numpy().T).min() > 5
    for played in (1, 3, 2):
        page.locator("#scrub").fill(str(played - 1))
        box = page.locator("#field").bounding_box()
        scale = (min(box["width"], box["height"]) - 46) / 100  # within its margins
        x, y = scale * (records.loc[played, ["x", "y"]] - 50)
        page.click("#field", position={"x": box["width"] / 2 + x, "y": box["height"] / 2 - y})
        assert page.input_value("#choose") == "5"
        page.keyboard.press("Escape")


def test_hidden_attackers_leave_the_same_picture_as_the_students_copy(page, run_folder):
    pictures = []
    for name in ("replay.html", "replay-students.html"):
        open_replay(page, run_folder / name)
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


PHONE_PARTS = ("transport", "phases", "field")
NOTE_LABELS = """() => {
    window.boxes = [];
    const pen = field.getContext("2d"), {fillText, clearRect} = CanvasRenderingContext2D.prototype;
    pen.clearRect = (...given) => (boxes.length = 0, clearRect.apply(pen, given));
    pen.fillText = (text, x, y) => {
        const half = pen.measureText(text).width / 2, tall = parseFloat(pen.font.split(" ").at(-3)) / 2;
        boxes.push([x - half, y - tall, x + half, y + tall]);
        fillText.call(pen, text, x, y);
    };
}"""  # noqa: E501


def test_on_a_phone_labels_stay_apart_and_the_field_fits_with_the_phases(page, tmp_path):
    page.set_viewport_size({"width": 375, "height": 667})
    open_replay(page, api.replay(EVERY_ATTACK).save(tmp_path))
    page.evaluate(NOTE_LABELS)
    size = page.evaluate("[field.clientWidth, field.clientHeight]")
    for key in ("h", "2", "4", "ArrowRight", "6", "+"):
        page.keyboard.press(key)
        boxes = np.array(page.evaluate("boxes"))
        low, high = boxes[:, :2], boxes[:, 2:]
        assert len(boxes) > 3
        assert (low >= 0).all()
        assert (high <= size).all()
        assert ((low[:, None] < high) & (low < high[:, None])).all(axis=2).sum() == len(boxes)
    top, phases, field = (page.locator(f"#{name}").bounding_box() for name in PHONE_PARTS)
    assert top["height"] + field["y"] + field["height"] - phases["y"] <= 667


def test_at_a_thousand_nodes_one_can_zoom_drag_tap_and_page(page, tmp_path):
    replay = api.replay(overrides=["network.nodes=1000", "rounds=1"])
    open_replay(page, replay.save(tmp_path))
    table = pd.DataFrame(replay.footage.records)
    node = np.hypot(table["x"] - 50, table["y"] - 50).idxmin()
    page.fill("#choose", str(node))
    for key in ("+", "+", "+", "Escape"):
        page.keyboard.press(key)
    assert page.input_value("#choose") == ""
    box = page.locator("#field").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2 + 10  # the base has a margin
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y + 60, steps=3)
    page.mouse.up()
    assert page.input_value("#choose") == ""
    page.mouse.click(x + 90, y + 60)
    assert page.input_value("#choose") == str(node)

    heads, shown = table.query("true_is_ch == 1")["node"].tolist(), []
    page.keyboard.press("Escape")
    for _ in range(0, len(heads), 10):
        shown += page.locator("#clusters button").all_inner_texts()
        page.click("#later")
    assert shown == [f"Head {head}" for head in heads]


def test_every_reason_shows_a_difference_and_members_get_some(page, run_folder, run_records):
    open_replay(page, run_folder / "replay.html")
    now = run_records.query("round == 1")
    for node in [*now.query("true_is_ch == 1")["node"], *now.query("true_is_ch == 0")["node"][:8]]:
        page.fill("#choose", str(node))
        reasons = page.locator("#verdict li").all_inner_texts()
        pairs = [re.search(r": ([^:]*) \([\w ]+: (.*)\)$", text).groups() for text in reasons]
        assert pairs
        assert all(own != theirs for own, theirs in pairs)
    flagged = now.query("predicted != 'Normal'")["node"]
    assert page.locator("#flagged button").all_inner_texts() == list(map(str, flagged))


def test_the_reveal_marks_each_guess_and_a_reload_keeps_them(page, run_folder, run_records):
    attackers = run_records.query("round == 1 and compromised")["node"].tolist()
    honest = run_records.query("not compromised")["node"].iloc[0]
    open_replay(page, run_folder / "replay.html")
    page.keyboard.press("a")
    for node in (attackers[0], honest):
        page.fill("#choose", str(node))
        page.click("#guess")
    page.keyboard.press("Space")  # with the button in focus
    assert page.inner_text("#play") == "Pause"
    page.reload()
    page.wait_for_selector("#guesses:has-text('You suspect nodes')")
    assert page.inner_text("#lists") == ""
    page.keyboard.press("a")
    right, wrong, missed = (
        [int(text.split()[0]) for text in page.locator(f"#{name} button").all_inner_texts()]
        for name in ("right", "wrong", "attackers")
    )
    assert (right, wrong, missed) == (attackers[:1], [honest], attackers[1:])


def test_the_words_say_who_died_an_attacker_and_which_members_are_false(page, tmp_path):
    attacks = [{"kind": "sybil", "nodes": [0]}, {"kind": "grayhole", "nodes": [1], "energy": 1e-9}]
    replay = api.replay({"rounds": 2, "attacks": attacks, "observer": "ideal"})
    open_replay(page, replay.save(tmp_path))
    links = pd.DataFrame(replay.footage.links).query("round == 1")
    head = links.query("identity == 0")["head"].item()
    page.fill("#choose", str(head))
    assert f"{(links['head'] == head).sum()} names joined it (5 false)" in page.inner_text("#role")
    page.click("#on")
    page.fill("#choose", "1")
    assert page.inner_text("#truth") == "It was an attacker (Grayhole)."
    assert all(text in page.inner_text("#legend") for text in ("An ADV", "Member to its head"))
