"""The files that are timed. None is shipped, and no default was chosen on them.

`python inputs.py SCALE DATA NAME...` makes them in the working folder.
"""

import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import tomli_w

from wsnlab import api
from wsnlab.detect.data.discovery import discover

TABLE_ROWS, CICIDS_ROWS, CICIDS_FILES = 50_000, 2_830_743, 8
CLASSES = {"ok": 0.9, "replay": 0.05, "spoof": 0.035, "drain": 0.015}
READING = {"label": "verdict", "normal": "ok"}
HUGE_NETWORK = {"nodes": 100_000, "density": 100, "initial_energy": 1e9}


def scenario(runs: int = 10, nodes: int = 100, seed: int = 907, joules: float = 25.0) -> dict:
    return {
        "seed": seed,
        "runs": runs,
        "rounds": 60,
        "observer": "ideal",
        "network": {
            "nodes": nodes,
            "field": [140, 70],
            "base_station": [70, 130],
            "initial_energy": joules,
        },
        "channel": {"loss": 0.03},
        "faults": {"failing_radios": 0.03},
        "attacks": [
            {"kind": "sinkhole", "share": 0.03},
            {"kind": "grayhole", "share": 0.05, "drop": 0.3},
            {"kind": "flooding", "share": 0.03, "cycle": [8, 4]},
            {"kind": "sybil", "share": 0.02},
        ],
    }


def write_toml(path: Path, keys: dict) -> None:
    path.write_text(tomli_w.dumps(keys), encoding="utf-8")


def write_table(path: Path, rows: int, seed: int) -> None:
    """A user's own layout: semicolons, identifiers, a category, empty cells and noise.

    Each class is three overlapping clouds in 8 of the 20 measurements, the same for every seed.
    """
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(0).normal(0, 1.6, (len(CLASSES), 3, 8))
    classes = rng.choice(len(CLASSES), rows, p=list(CLASSES.values()))
    values = rng.normal(size=(rows, 20))
    values[:, :8] += centres[classes, rng.integers(3, size=rows)]
    values[:, ::2] = np.exp(values[:, ::2] / 2 + 3).round()  # counts with a long tail
    values[rng.random(rows) < 0.01, 5] = np.nan
    table = pd.DataFrame(values.round(3)).rename(columns="Measure {}".format)
    table.insert(0, "SensorID", rng.integers(400, size=rows))
    table["Radio"] = rng.choice(["zigbee", "lora", "ble"], rows)
    table["Verdict"] = np.array(list(CLASSES))[classes]
    table.to_csv(path, sep=";", index=False)


def write_cicids(folder: Path, sample: pd.DataFrame) -> None:
    """The sample's rows drawn again and again, with each number changed by up to 5%."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    drawn = rng.integers(len(sample), size=CICIDS_ROWS)
    for number, rows in enumerate(np.array_split(drawn, CICIDS_FILES)):
        part = sample.iloc[rows].reset_index(drop=True)
        for name, column in part.select_dtypes("number").items():
            moved = column * rng.uniform(0.95, 1.05, len(part))
            part[name] = moved.round(0 if column.dtype.kind == "i" else 4).astype(column.dtype)
        pyarrow.csv.write_csv(pa.Table.from_pandas(part), folder / f"day{number}.csv")


class Inputs:
    """Makes each file when it is first needed. Models learn from other seeds, at the usual size."""

    def __init__(self, scale: int, data: Path) -> None:
        self.data = data
        self.makers: dict[str, Callable[[Path], object]] = {
            "runs.toml": partial(write_toml, keys=scenario(runs=10 * scale)),
            "nodes.toml": partial(write_toml, keys=scenario(nodes=100 * scale)),
            "huge.toml": partial(write_toml, keys=scenario() | {"network": HUGE_NETWORK}),
            "crowded.toml": partial(write_toml, keys=scenario(nodes=100_000, joules=1e9)),
            "study.toml": partial(self.study, method="tree", repeats=scale, records=12_000),
            "workers.toml": partial(self.study, method="catboost", repeats=4, records=24_000),
            "records": lambda path: api.simulate(self.need("runs.toml"), split=False, out=path),
            "datasets": self.datasets,
            "table.csv": partial(write_table, rows=TABLE_ROWS * scale, seed=1),
            "training.csv": partial(write_table, rows=TABLE_ROWS, seed=2),
            "model": self.model,
            "mote": partial(self.model, max_bytes=4096 * scale),
            "guard": self.guard,
            "predictions.csv": self.predictions,
            "WSN-DS.csv": lambda path: shutil.copy(self.public("wsn-ds"), path),
            "KDDTrain+.txt": lambda path: shutil.copy(self.public("nsl-kdd"), path),
            "cicids": lambda path: write_cicids(path, pd.read_csv(self.public("cicids2017"))),
        }

    def need(self, name: str) -> Path:
        if not Path(name).exists():
            self.makers[name](Path(name))
        return Path(name)

    def study(self, path: Path, method: str, repeats: int, records: int) -> None:
        keys = {"scenario": self.need("runs.toml").name, "methods": [method], "repeats": repeats}
        sizes = {"set": {"records": records, "rounds": 20}, "sweep": {"network.nodes": [50, 200]}}
        write_toml(path, keys | sizes | {"harm": False})

    def datasets(self, path: Path) -> None:
        path.mkdir()
        shutil.copy(self.need("records") / "wsn-ds.csv", path)

    def model(self, path: Path, max_bytes: int | None = None) -> None:
        method = api.recipe("catboost", max_bytes=max_bytes)
        done = api.detect(self.need("training.csv"), method=method, effort="quick", **READING)
        shutil.move(done.folder / "model", path)

    def guard(self, path: Path) -> None:
        seen = api.simulate(scenario(seed=908), split=False).folder
        done = api.detect(seen, method="history-catboost", effort="quick", observable=True)
        shutil.move(done.folder / "model", path)

    def predictions(self, path: Path) -> None:
        done = api.predict(self.need("model"), self.need("table.csv"))
        shutil.move(done.folder / "predictions.csv", path)

    def public(self, name: str) -> Path:
        found = discover(self.data)
        if name not in found:
            sys.exit(f"{self.data} has no copy of {name}.")
        return found[name].paths[0]


if __name__ == "__main__":
    inputs = Inputs(int(sys.argv[1]), Path(sys.argv[2]))
    for word in sys.argv[3:]:
        inputs.need(word)
