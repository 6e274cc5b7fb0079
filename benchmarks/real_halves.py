"""Split the real WSN-DS into the half that calibration may see and the half that it may not."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

NEAR_COPY = 0.5  # two runs are kept together if the shorter shares this much with the other


def read_halves(path: Path) -> pd.DataFrame:
    """The file with plain column names, each row's `run`, and whether calibration has `seen` it."""
    table = pd.read_csv(path).rename(columns=lambda name: name.strip().lower().replace(" ", "_"))
    table = table.rename(columns={"expaned_energy": "expended_energy", "attack_type": "label"})
    row = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
    run = np.concatenate([[0], np.cumsum(np.diff(table["time"]) < 0)])
    holds = (csr_array((np.ones(len(run)), (run, row))) > 0).astype(float)
    common = (holds @ holds.T).toarray()
    sizes = common.diagonal()
    _, family = connected_components(common / np.minimum.outer(sizes, sizes) >= NEAR_COPY)
    # A run holds one kind of attack, and the file is ordered by kind: alternating balances them.
    return table.assign(run=run, seen=family[run] % 2 == 0)
