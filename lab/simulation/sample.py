"""A bounded sample of a simulation's records, for the baselines on its card."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute
import pyarrow.parquet

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detection.simulated import as_dataset, simulated
from wsnlab.sim import Scenario, load_scenario
from wsnlab.simulation.run_tables import BATCH_ROWS

BATCHES = 3


def sample(scenario: Scenario, records: int, folder: Path) -> Dataset:
    """Batches from the start, middle and end of records.parquet. Without it, the first records."""
    if not (path := folder / "records.parquet").exists():  # playing is quicker than parsing text
        return simulated(load_scenario(scenario, {"records": min(records, BATCHES * BATCH_ROWS)}))
    with pyarrow.parquet.ParquetFile(path) as file:
        batches = np.unique(np.linspace(0, file.num_row_groups - 1, BATCHES).astype(int))
        table = file.read_row_groups(batches.tolist(), use_threads=False)
    label = pyarrow.compute.index_in(table["label"], pa.array(scenario.labels))
    columns = {name: table[name].to_numpy() for name in table.column_names if name != "label"}
    return as_dataset(columns | {"label": label.to_numpy()}, scenario)
