"""Time `wsnlab detect` on a table the size of CICIDS2017, and give its peak memory (Linux).

Usage: python benchmarks/large_table.py SAMPLE.csv

The table is SAMPLE's rows drawn again and again, with each number changed by up to 5% so that no
two are identical. It is for timing only: its scores mean nothing.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

ROWS, FILES = 2_830_743, 8


def build(sample, folder):
    rng = np.random.default_rng(0)
    for number, rows in enumerate(np.array_split(rng.integers(len(sample), size=ROWS), FILES)):
        part = sample.iloc[rows].reset_index(drop=True)
        for name, column in part.select_dtypes("number").items():
            moved = column * rng.uniform(0.95, 1.05, len(part))
            part[name] = moved.round(0 if column.dtype.kind == "i" else 4).astype(column.dtype)
        pyarrow.csv.write_csv(pa.Table.from_pandas(part), folder / f"day{number}.csv")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        data.mkdir()
        build(pd.read_csv(sys.argv[1]), data)
        command = ["-m", "wsnlab", "detect", data, "--json", "--out", Path(scratch, "out")]
        start = time.perf_counter()
        split = json.loads(subprocess.check_output([sys.executable, *command]))["split"]
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"{split['train_rows'][0] + split['test_rows'][0]:,} rows: "
        f"{time.perf_counter() - start:.0f} s, {used.ru_utime + used.ru_stime:.0f} CPU s, "
        f"{used.ru_maxrss / 2**20:.2f} GiB"
    )
