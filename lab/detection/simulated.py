"""A scenario's records as a dataset, in memory."""

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.formats import ATTACK, GROUND_TRUTH, NORMAL, RECORDS
from wsnlab.leaks import leaks
from wsnlab.sim import Scenario, stream_runs
from wsnlab.sim.records.blocks import Columns, exact, stack

REASONS = {"identifier": "identifies, and does not describe", "truth": GROUND_TRUTH}


def simulated(scenario: Scenario, binary: bool = False, observable: bool = False) -> Dataset:
    """What `read` gives for the output of `simulate`, made on one core."""
    records = stack([block.records for run in stream_runs(scenario) for block in run.blocks])
    return as_dataset(records, scenario, binary, observable)


def as_dataset(
    records: Columns, scenario: Scenario, binary: bool = False, observable: bool = False
) -> Dataset:
    """Some of a scenario's records."""
    columns = [column for column in scenario.columns if column.role != "label"]
    measured = [column for column in columns if column.role == "feature"]
    excluded = {c.name: REASONS[c.role] for c in columns if c.role in REASONS} | leaks(scenario)
    if observable:
        hidden = (column.name for column in measured if not column.observable)
        excluded = dict.fromkeys(hidden, "cannot be observed by others") | excluded
    names = [NORMAL, *(ATTACK if binary else name for name in scenario.labels[1:])]
    values = {
        c.name: records[c.name].astype("int32" if c.dtype == "bool" else c.dtype) for c in columns
    }
    return Dataset(
        pd.DataFrame(values, copy=False),
        tuple(column.name for column in measured if column.name not in excluded),
        labels=np.array(names, object)[records["label"]],
        normal=NORMAL,
        run=records["run"],
        network=records["network"],
        site=records["site"].astype(np.int64),
        node=exact(records, "node"),
        time=records["round"],
        head=exact(records, "is_ch") > 0,
        format=RECORDS.name,
        excluded=excluded,
        measured=tuple(column.name for column in measured),
        label="label",
        labelling={
            "label": None,
            "normal": None,
            "binary": binary,
            "merge": True,
            "holds_normal": False,
        },
    )
