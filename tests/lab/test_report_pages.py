"""Reports and notebooks, in a browser."""

import pandas as pd
from replays import HOSTILE, open_replay

from wsnlab import api, sim


def test_no_page_is_wider_than_a_phone_and_tables_fill_the_report(page, run_folder):
    for width in (1366, 360):
        page.set_viewport_size({"width": width, "height": 700})
        open_replay(page, run_folder / "replay.html")
        page.keyboard.press("h")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.goto((run_folder / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == width
        widths = page.locator("table").evaluate_all("all => all.map(one => one.offsetWidth)")
        assert min(widths) >= page.locator("main").bounding_box()["width"] - 1


def test_the_report_shows_the_scores_of_the_predictions(page, run_folder):
    predictions = pd.read_csv(run_folder / "predictions.csv")
    page.goto((run_folder / "report.html").as_uri())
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
