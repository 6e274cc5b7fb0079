"""A scenario's records as a dataset, with no folder left behind."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.reader import read
from wsnlab.sim import Scenario
from wsnlab.simulation import write_simulation


def simulated(scenario: Scenario, **reading: Any) -> Dataset:
    """What `read` gives for the output of `simulate`, made on one core."""
    with TemporaryDirectory(prefix="wsnlab-") as folder:
        write_simulation(scenario, Path(folder), jobs=1, formats=["parquet"])
        return replace(read(Path(folder, "records.parquet"), **reading), checksums={})
