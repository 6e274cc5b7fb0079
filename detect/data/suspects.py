"""Columns that no format declares, and that say which row this is rather than what happened.

Nothing here looks at a label.
"""

import re
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import stray_text
from wsnlab.detect.data.formats import words
from wsnlab.detect.data.recognition import LABEL_NAMES, SAVED_INDEX, key

IDENTIFIERS = words("""
    idx row rownumber no sno srno serial seq run round node time date ts stime ltime whoch nodeid
    flowid srcip dstip srcport dstport saddr daddr sport dport src dst source destination""")
LAST_WORDS = words("id uid uuid guid ip mac addr address port timestamp datetime date")
COUNTING_WORDS = words("per p n num number count unique distinct same is has")  # bytes_per_ip
CLOCK_WORDS = words("sim simulation in s sec secs seconds ms us")  # Sim Time (s)
FLAG_NAMES = words("isattack isattacker isanomaly ismalicious")
PATTERNS = {
    "network addresses": r"(\d{1,3}\.){3}\d{1,3}(:\d+)?|([0-9a-f]{0,4}[:-]){5,7}[0-9a-f]{1,4}",
    "dates or times": r"\d{1,4}[-/]\d\d?[-/]\d{1,4}([ t].*)?|\d\d?\.\d\d?\.\d{4}.*|\d\d?:\d\d.*",
}
SERVICE_PORTS = (
    *(21, 22, 23, 25, 53, 67, 80, 111, 123, 137, 139, 161, 443, 445, 502),
    *(1883, 1900, 3306, 3389, 5353, 5683, 8080, 8883),
)
CLIENT_PORTS = (32_768, 65_535)  # the range from which systems choose a client's port
UNIX_SECONDS = (1e9, 2.2e9)  # the years 2001 to 2039
ENOUGH_ROWS = 20  # with fewer, values coincide by chance
ENOUGH_STEPS = 10  # of a counter
ORDERED_ROWS = 50_000  # in which to look for a counter


def suspects(table: pd.DataFrame, headings: Mapping[str, str]) -> dict[str, str]:
    """Why each of these columns is no feature, if it is none. `headings` has the file's names."""
    found = {
        name: reason
        for name, heading in headings.items()
        if (reason := named(name, heading) or _identifies(table[name]))
    }
    # Rows of several devices may be mixed, each with a counter of its own.
    start = table.iloc[:ORDERED_ROWS]
    devices = [name for name in found if 1 < start[name].nunique() <= len(start) / ENOUGH_STEPS]
    orders = [np.argsort(pd.factorize(start[name])[0], kind="stable") for name in devices]
    for name in headings:
        if name not in found and table[name].dtype != "category":
            values = start[name].to_numpy(float)
            if _counts([values, *(values[order] for order in orders)], bool(devices)):
                found[name] = "follows the order of the rows, as a counter or a clock does"
    return found


def named(name: str, heading: str) -> str | None:
    """Why its name alone makes a column no feature."""
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower()) or [""]
    if SAVED_INDEX.fullmatch(name):
        return "is a saved row index, or has no name"
    ends_as_one = parts[-1] in LAST_WORDS and not set(parts).intersection(COUNTING_WORDS)
    is_clock = [part for part in parts if part not in CLOCK_WORDS] == ["time"]
    if key(heading) in IDENTIFIERS or parts[0] == "id" or ends_as_one or is_clock:
        return "is named as an identifier"
    if key(heading) in LABEL_NAMES + FLAG_NAMES or "label" in parts:
        return "is named as a label"
    return None


def _identifies(column: pd.Series) -> str | None:
    """By its values alone, in any order, since a shuffled copy keeps them."""
    rows = column.count()
    if column.dtype == "category":
        cells = column.dropna().iloc[:: max(1, rows // 500)].astype(str).str.lower()
        for kind, pattern in PATTERNS.items():
            if cells[cells != "0"].str.fullmatch(pattern).mean() > 0.9:  # 0 stands for none
                return f"holds {kind}, which identify"
        names = column.cat.categories
        if rows >= ENOUGH_ROWS and len(names) > 0.9 * rows and stray_text(column, False) is None:
            return "is text that differs in nearly every row"
        return None
    if rows < ENOUGH_ROWS:
        return None
    values, counts = np.unique(column.dropna().to_numpy(float), return_counts=True)
    if len(values) >= ENOUGH_STEPS:
        gaps = np.diff(values)
        # Whole numbers that were measured would meet each other long before they filled a range.
        sampled = len(values) == rows > np.ptp(values) / 2 and not (values % 1).any()
        if sampled or (np.allclose(gaps, gaps[0]) and np.ptp(counts[1:-1]) == 0):
            return "numbers the rows"
        seconds = values[[0, -1]] / np.array([[1], [1e3], [1e6], [1e9]])
        if ((UNIX_SECONDS[0] < seconds) & (seconds < UNIX_SECONDS[1])).all(axis=1).any():
            return "holds dates or times, which identify"
    return "holds network ports, which identify" if _are_ports(values, counts / rows) else None


def _are_ports(values: np.ndarray, shares: np.ndarray) -> bool:
    if (values % 1).any() or values[-1] > CLIENT_PORTS[1]:
        return False
    service = np.isin(values, SERVICE_PORTS) & (shares >= 0.01)
    if shares[service].sum() > 0.6 and service.sum() >= (2 if values[service][-1] > 400 else 3):
        return bool(values[service][-1] > 100)  # small counts meet the low ports by chance
    client = values[values >= CLIENT_PORTS[0]]
    if len(client) < ENOUGH_ROWS or shares[-len(client) :].sum() < 0.95:
        return False
    # Ports are spread evenly over that range. A 16-bit measurement has a peak.
    return bool(np.ptp(client) > 15_000 and np.ptp(client) < 4 * client.std())


def _counts(orders: Iterable[np.ndarray], has_devices: bool) -> bool:
    """Whether the values move one way in any of these orders, apart from a few restarts."""
    for values in orders:
        known = values[np.isfinite(values)]
        steps = np.diff(known)
        up, down = int((steps > 0).sum()), int((steps < 0).sum())
        back, forward = sorted([up, down])
        drains = has_devices and 0 < up < down and not _is_steady(steps[steps < 0])
        if not drains and forward >= ENOUGH_STEPS * max(back, 1.5):
            return True
    return False


def _is_steady(steps: np.ndarray) -> bool:
    """A countdown falls in like steps. Each device's battery does not."""
    return bool(np.isclose(steps, np.median(steps)).mean() > 0.9)
