"""What `simulate` wrote beside a file of records about where they came from.

Records have this in their own columns. wsn-ds.csv, ARFF and the records of 0.1.0 do not.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wsnlab.detect.data.loading import Joined

RUNS_PER_SEED = 1_000_000  # a network's number is its seed times this, plus its run


@dataclass(frozen=True)
class Origin:
    seed: int
    site: int
    leaks: dict[str, str]  # feature -> how it gives this scenario's attackers away
    rounds: Path

    def run_of_rows(self) -> np.ndarray:
        """The run of each record, in the order of writing."""
        rounds = pd.read_csv(self.rounds, usecols=["run", "alive"])
        return np.repeat(rounds["run"].to_numpy(), rounds["alive"])


def origins(loaded: Joined) -> list[Origin | None]:
    """The origin of each file that still lies, unchanged in length, where it was written."""
    sizes = np.bincount(loaded.file).tolist()
    return [_origin(source.path, rows) for source, rows in zip(loaded.sources, sizes, strict=True)]


def _origin(path: Path, rows: int) -> Origin | None:
    path = path.resolve()
    in_split = path.parent.name == "split" and path.name in ("train.parquet", "test.parquet")
    rounds = path.parents[in_split] / "rounds.csv"
    if not (in_split or path.name.startswith(("records.", "wsn-ds."))) or not rounds.is_file():
        return None
    try:
        summary = json.loads(rounds.with_name("summary.json").read_bytes())
        # wsn-ds.csv has no rows for false names.
        false = summary.get("false_names", 0) * path.name.startswith("wsn-ds.")
        if not in_split and summary["records"] - false != rows:
            return None
        return Origin(summary["seed"], summary.get("site", 0), summary.get("leaks", {}), rounds)
    except (OSError, ValueError, KeyError, TypeError):
        return None
