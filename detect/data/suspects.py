"""Columns that no format declares, and that plainly identify a row or repeat its label.

A column that merely predicts well is a feature. Labels exclude a column only if it is another
form of them in every row, since choosing features by the test rows' labels is itself a leak.
"""

import re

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
LABEL_WORDS = words("class attack type category subcategory cat target")
PATTERNS = {
    "network addresses": r"(\d{1,3}\.){3}\d{1,3}(:\d+)?|([0-9a-f]{0,4}[:-]){5,7}[0-9a-f]{1,4}",
    "dates or times": r"\d{1,4}[-/]\d\d?[-/]\d{1,4}([ t].*)?|\d\d?\.\d\d?\.\d{4}.*|\d\d?:\d\d.*",
}
ENOUGH_ROWS = 20  # with fewer, values coincide by chance


def suspicion(column: pd.Series, heading: str, labels: pd.Series | None) -> str | None:
    """Why this column is no feature, if it is none. `heading` is its name as in the file."""
    parts = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    if SAVED_INDEX.fullmatch(str(column.name)):
        return "is a saved row index, or has no name"
    if key(heading) in IDENTIFIERS or (
        parts and parts[-1] in LAST_WORDS and not set(parts).intersection(COUNTING_WORDS)
    ):
        return "is named as an identifier"
    if key(heading) in LABEL_NAMES or "label" in parts:
        return "is named as a label"
    if reason := _identifies(column):
        return reason
    if labels is not None and len(column) >= ENOUGH_ROWS:
        return _repeats(column, labels, bool(set(parts).intersection(LABEL_WORDS)))
    return None


def _identifies(column: pd.Series) -> str | None:
    rows = len(column)
    if column.dtype == "category":
        cells = column.dropna().iloc[:: max(1, rows // 500)].astype(str).str.lower()
        for kind, pattern in PATTERNS.items():
            if cells.str.fullmatch(pattern).mean() > 0.9:
                return f"holds {kind}, which identify"
        names = column.cat.categories
        if rows >= ENOUGH_ROWS and len(names) > 0.9 * rows and stray_text(column, False) is None:
            return "is text that differs in nearly every row"
    elif rows >= ENOUGH_ROWS and column.dtype.kind == "i":
        # In any order, since a shuffled copy keeps its row numbers.
        span = int(column.max()) - int(column.min()) + 1
        if span == rows and column.is_unique:
            return "numbers the rows"
    return None


def _repeats(column: pd.Series, labels: pd.Series, named_like_one: bool) -> str | None:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    if not 1 < len(values) <= len(column) / 4 or len(column) - np.bincount(codes).max() < 5:
        return None
    classes, names = pd.factorize(labels)
    pairs = len(pd.unique(codes * len(names) + classes))
    if pairs == len(names):
        return "leaks the label: it has one value in each class"
    shares_a_name = column.dtype == "category" and set(map(key, values)) & set(map(key, names))
    if pairs == len(values) and len(names) > 1 and (named_like_one or shares_a_name):
        return "leaks the label: it divides the classes into kinds"
    return None
