"""Values of each node over time: recorded readings, or the positions of a trace."""

import base64
import zlib
from functools import lru_cache

import numpy as np

PACKED = "packed:"  # begins a table that a scenario holds in place of its file's name


class Series:
    """`rows` has a node, a time and the values. Between two times, values change evenly."""

    def __init__(self, rows: np.ndarray) -> None:
        node, time, *self._values = map(np.ascontiguousarray, rows.T)
        numbers, starts, counts = np.unique(node, return_index=True, return_counts=True)
        self.nodes, self.seconds = numbers.astype(int), float(time.max())
        self.extent = rows[:, 2:].min(axis=0), rows[:, 2:].max(axis=0)
        gaps = np.diff(time)[np.diff(node) == 0]
        self.interval_s = float(np.median(gaps)) if len(gaps) else self.seconds + 1
        # All nodes lie end to end on one axis, so that one call interpolates them all.
        offsets = np.arange(len(numbers)) * (self.seconds + 1)
        self._axis = time + offsets.repeat(counts)
        self._offsets = offsets[:, None]
        self._first, self._last = self._axis[starts, None], self._axis[starts + counts - 1, None]

    def at(self, times: np.ndarray) -> list[np.ndarray]:
        """For each value, a row for each of `nodes` and a column for each time.

        Before a node's first time and after its last, it keeps the value that it has then.
        """
        places = (self._offsets + times).clip(self._first, self._last)
        return [np.interp(places, self._axis, values) for values in self._values]


def pack(rows: np.ndarray) -> str:
    """Rows in order of node and time as text, so that a scenario needs no other file."""
    return PACKED + base64.b64encode(zlib.compress(rows.T.astype("<f8").tobytes(), 3)).decode()


@lru_cache(maxsize=4)
def unpack(text: str, values: int) -> Series:
    """The series that `pack` made this text of. It has so many values in a row."""
    try:
        numbers = np.frombuffer(zlib.decompress(base64.b64decode(text.removeprefix(PACKED))), "<f8")
        return Series(numbers.reshape(2 + values, -1).T)
    except (ValueError, zlib.error):
        raise ValueError("its packed table is damaged. Name the file again") from None
