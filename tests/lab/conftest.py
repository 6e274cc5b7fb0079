import re
import shutil
from urllib.parse import urlsplit

import pandas as pd
import pytest

from wsnlab import api

QUIET = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(scope="session")
def browser():
    """One headless Chromium for all tests."""
    playwright = pytest.importorskip("playwright.sync_api")
    found = list(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    if not found:
        pytest.skip("no Chromium on PATH")
    driver = playwright.sync_playwright().start()
    chromium = driver.chromium.launch(executable_path=found[0], args=QUIET)
    yield chromium
    chromium.close()
    driver.stop()


@pytest.fixture
def page(browser):
    """A laptop's window. A console error, a dialog or an outside request fails the test."""
    problems = []
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.set_default_timeout(60_000)

    def outside(url):
        return urlsplit(url).hostname not in (None, "127.0.0.1")

    page.route(outside, lambda route: (problems.append(route.request.url), route.abort()))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert problems == []


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    settings = ["runs=4", "rounds=20"]
    out = tmp_path_factory.mktemp("run")
    return api.run(method="tree", overrides=settings, jobs=1, out=out).folder


@pytest.fixture(scope="session")
def run_records(run_folder):
    """The records of the run that was replayed, with the verdicts of predictions.csv."""
    run = int(re.search(r"Run (\d+) of seed", (run_folder / "replay.html").read_text("utf-8"))[1])
    predictions = pd.read_csv(run_folder / "predictions.csv", index_col="row")
    table = pd.read_parquet(run_folder / "records.parquet").join(predictions["predicted"])
    return table[table["run"] == run]
