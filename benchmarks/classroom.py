"""How quickly the playground answers and the replay draws, in headless Chromium.

Usage: python benchmarks/classroom.py
"""

import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time

from playwright.sync_api import Browser, Page, sync_playwright

from wsnlab.replay.page import replay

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


def cpu_seconds(browser: Browser) -> float:
    """Of all the browser's processes, painting included."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(process["cpuTime"] for process in processes)


def scrubbing(page: Page, nodes: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = replay(overrides=[f"network.nodes={nodes}"]).save(folder)
        started = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#round:has-text('Round')")
        opened, megabytes = time.perf_counter() - started, path.stat().st_size / 1e6
    page.keyboard.press("h")
    before = cpu_seconds(page.context.browser)
    times = page.evaluate(SCRUB)
    cpu = 1000 * (cpu_seconds(page.context.browser) - before) / len(times)
    print(
        f"Replay of {nodes:,} nodes: {megabytes:.2f} MB, opens in {opened:.2f} s, "
        f"a round in {statistics.median(times):.0f} ms (slowest {max(times):.0f}, CPU {cpu:.0f})"
    )
    return cpu


def changes(page: Page, address: str) -> None:
    """From a key on a slider until the new replay is drawn."""
    page.goto(address)
    slider = page.get_by_role("slider", name="grayhole")

    def after(action, *arguments) -> float:
        started = time.perf_counter()
        with page.expect_event("framenavigated", lambda frame: "@file" in frame.url) as loading:
            action(*arguments)
        loading.value.evaluate(DRAWN)
        return time.perf_counter() - started

    page.frame_locator("iframe").locator("#round:has-text('Round')").wait_for()
    for name in ("without", "with"):
        seconds = [after(slider.press, "ArrowRight") for _ in range(5)]
        print(
            f"Playground at 100 nodes, {name} the defence: a change shows in "
            f"{statistics.median(seconds):.2f} s (slowest {max(seconds):.2f}; target 1)"
        )
        after(page.get_by_role("switch").click)


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        small, large = scrubbing(page, 100), scrubbing(page, 1000)
        print(f"Ten times the nodes take {large / small:.1f} times the CPU to draw")
        command = [sys.executable, "-m", "wsnlab", "play", "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                changes(page, re.search(r"http://\S+", server.stdout.readline())[0])
            finally:
                server.terminate()
        browser.close()


if __name__ == "__main__":
    main()
