"""What `simulate` wrote beside a file of records about where they came from.

Records have this in their own columns. wsn-ds.csv, ARFF and the records of 0.1.0 do not.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.loading import Joined

RUNS_PER_SEED = 1_000_000  # a network's number is its seed times this, plus its run


@dataclass(frozen=True)
class Prices:
    """What it cost the network to tell the base station each feature."""

    measurements: dict[str, float]  # joules for each record
    needs: dict[str, list[str]]  # column -> the measurements that it is worked out from


@dataclass(frozen=True)
class Origin:
    seed: int
    site: int
    leaks: dict[str, str]  # feature -> how it gives this scenario's attackers away
    rounds: Path
    prices: Prices | None  # None if knowing cost nothing
    defended: bool
    own_features: dict[str, dict[str, Any]]  # of plug-ins: each one's `role` and `observable`

    def run_of_rows(self) -> np.ndarray:
        """The run of each record, in the order of writing."""
        rounds = pd.read_csv(self.rounds, usecols=["run", "alive"])
        return np.repeat(rounds["run"].to_numpy(), rounds["alive"])


def origins(loaded: Joined) -> list[Origin | None]:
    """The origin of each file that still lies, unchanged in length, where it was written."""
    sizes = np.bincount(loaded.file).tolist()
    return [
        origin_of(source.path, rows) for source, rows in zip(loaded.sources, sizes, strict=True)
    ]


def origin_of(path: Path, rows: int) -> Origin | None:
    """The origin of one file of so many rows."""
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
        site, leaks = summary.get("site", 0), summary.get("leaks", {})
        own = {
            name: {key: column[key] for key in ("role", "observable")}
            for name, column in dict(summary.get("own_features", {})).items()
        }
        defended = "defence" in summary
        return Origin(summary["seed"], site, leaks, rounds, _prices(summary), defended, own)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _prices(summary: dict[str, Any]) -> Prices | None:
    try:
        prices, needs = (summary["observer"][key] for key in ("prices", "needs"))
        paid = {name: float(prices[name]) for names in needs.values() for name in names}
    except (AttributeError, ValueError, KeyError, TypeError):
        return None
    return Prices(paid, needs) if any(paid.values()) else None
