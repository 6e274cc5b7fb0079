"""What test rows share with training rows: whole rows, or the network that made them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import RECORDS, WSN_DS
from wsnlab.detect.errors import DataError
from wsnlab.detect.splits import related_runs

DECIMALS = 5  # that wsn-ds.csv keeps of the records
SKETCH_ROWS = 512
PROBED_ROWS = 50_000


def overlap(test: Dataset, data: Dataset) -> list[str]:
    """Notes on what `test` shares with the training data. A copy of its rows is refused."""
    ours, theirs = (_prints(one.table, data.features, _simulated(data)) for one in (test, data))
    repeats, notes = int(pd.Series(ours).isin(theirs).sum()), []
    if repeats == len(test) and _varied(theirs):
        raise DataError("Every test row is also a training row. Test on other rows.")
    if repeats:
        notes.append(
            f"{repeats:,} of the {len(test):,} test rows equal a training row in every feature."
        )
    tested, learned = _heads(test), _heads(data)
    if tested is not None and learned is not None:
        known = pd.Series(_marks(tested)).isin(_marks(learned))
        if twins := int((known.groupby(tested["run"].to_numpy()).mean() > 0.5).sum()):
            notes.append(
                f"In {twins:,} of the test runs, most heads are those of a training run, at the "
                "same time and place. That flatters the scores. Simulate with another --seed."
            )
    return notes


def with_twins(data: Dataset, run: np.ndarray) -> np.ndarray:
    """`run`, with one number for the runs of several files that elected the same heads.

    Simulations with one seed have the same nodes, attackers and luck, whatever their attack.
    """
    if len(data.checksums) < 2 or (heads := _heads(data)) is None:
        return run
    group = np.arange(run.max() + 1)
    joined = related_runs(heads["run"].to_numpy(), pd.factorize(_marks(heads))[0])
    group[heads["run"]] = len(group) + joined
    return group[run]


@dataclass(frozen=True)
class Sketch:
    """The lowest fingerprints of the training rows: a sample that any copy of them would meet."""

    features: tuple[str, ...]
    rounded: bool
    lowest: tuple[int, ...]

    @classmethod
    def of(cls, data: Dataset, rows: np.ndarray | slice) -> "Sketch | None":
        features = tuple(name for name in data.features if name not in data.history)
        prints = _prints(data.table, features, _simulated(data))[rows]
        lowest = tuple(np.sort(pd.unique(prints))[:SKETCH_ROWS].tolist())
        return cls(features, _simulated(data), lowest) if _varied(prints) else None

    def share_of(self, table: pd.DataFrame) -> float:
        """About what share of these rows were training rows; 0 if too few can be checked."""
        if any(name not in table for name in self.features):
            return 0
        prints = _prints(table[:: 1 + len(table) // PROBED_ROWS], self.features, self.rounded)
        lowest = np.array(self.lowest, np.uint64)
        met = np.isin(np.unique(prints[prints <= lowest[-1]]), lowest)
        return float(met.mean()) if met.sum() >= 3 else 0


def _simulated(data: Dataset) -> bool:
    return data.format in (RECORDS.name, WSN_DS.name)


def _prints(table: pd.DataFrame, features: tuple[str, ...], rounded: bool) -> np.ndarray:
    def alike(column: pd.Series) -> pd.Series:
        """As floats, since 1 and 1.0 have different fingerprints, and so have 0 and -0."""
        if column.dtype == "category":
            return column
        return (column.round(DECIMALS) if rounded else column).astype(float) + 0

    return fingerprints(table, features, alike)


def _varied(prints: np.ndarray) -> bool:
    """Tables of a few coarse columns share all their rows by chance, so most rows must differ."""
    return len(pd.unique(prints)) > len(prints) / 2


def _heads(data: Dataset) -> pd.DataFrame | None:
    """Which node reported to the base as a head, when, and from how far."""
    if data.run is None or data.node is None or data.head is None or not _simulated(data):
        return None
    if not {"time", "dist_ch_to_bs"} <= set(data.table.select_dtypes("number")):
        return None
    rows = data.head & (data.table["dist_ch_to_bs"] > 0).to_numpy()
    heads = data.table.loc[rows, ["time", "dist_ch_to_bs"]].astype(float).round(DECIMALS)
    return heads.assign(node=data.node[rows] * 1.0, run=data.run[rows]) if rows.any() else None


def _marks(heads: pd.DataFrame) -> np.ndarray:
    return fingerprints(heads, ("time", "node", "dist_ch_to_bs"))
