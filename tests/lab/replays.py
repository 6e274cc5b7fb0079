"""What the tests of the replay share."""

import base64
import json
import re
import zlib

import numpy as np
import pandas as pd

from wsnlab import sim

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
