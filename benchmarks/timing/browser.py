"""How quickly the replay draws and the playground answers, in headless Chromium."""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Locator, Page, sync_playwright

from timing.bench import LARGE, USUAL, Bench, heading, row, seconds
from timing.measuring import command

COLUMNS = ("Replay, MB", "It opens, s", "A round, ms", "A change shows, s", "With the defence, s")
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
# Each step waits for the frame that shows it, so a round cannot take less than 17 ms.
SCRUB = """async () => {
    const times = [];
    for (let round = 1; round <= scrub.max; round++) {
        const start = performance.now();
        document.getElementById("on").click();
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - start);
    }
    return times;
}"""

DRAWN = """async () => {
    while (!document.getElementById("round")?.value) await new Promise(requestAnimationFrame);
}"""


def in_browser(bench: Bench) -> None:
    heading("In a browser", "Nodes", *COLUMNS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        for scale in (USUAL, LARGE):
            folder = bench.folder(["nodes.toml"], scale)
            row(f"{100 * scale:,}", *_replay(page, folder), *_playground(page, folder))
        browser.close()


def _replay(page: Page, folder: Path) -> list[str]:
    command("simulate nodes.toml --set runs=1 --replay --out watched", folder)
    path = folder / "watched" / "replay.html"
    start = time.perf_counter()
    page.goto(path.as_uri())
    page.evaluate(DRAWN)
    opened = time.perf_counter() - start
    page.keyboard.press("h")
    round_ms = median(page.evaluate(SCRUB))
    return [f"{path.stat().st_size / 1e6:.1f}", seconds(opened), f"{round_ms:.0f}"]


def _playground(page: Page, folder: Path) -> list[str]:
    line = [sys.executable, "-m", "wsnlab", "play", "nodes.toml", "--no-browser"]
    with subprocess.Popen(
        line, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            page.frame_locator("iframe").locator("#round:has-text('Round')").wait_for()
            slider = page.get_by_role("slider", name="grayhole")
            without = median(_response_s(slider, "ArrowRight") for _ in range(5))
            _response_s(page.get_by_role("switch"), "Space")
            defended = median(_response_s(slider, "ArrowLeft") for _ in range(5))
        finally:
            server.terminate()
    return [seconds(without), seconds(defended)]


def _response_s(control: Locator, key: str) -> float:
    """From a key on a control until the new replay is drawn."""
    start = time.perf_counter()
    with control.page.expect_event("framenavigated", lambda frame: "@file" in frame.url) as loading:
        control.press(key)
    loading.value.evaluate(DRAWN)
    return time.perf_counter() - start
