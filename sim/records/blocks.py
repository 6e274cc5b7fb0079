"""Records in blocks of whole rounds, as arrays by column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wsnlab.sim.records.columns import COLUMNS

Columns = dict[str, np.ndarray]
TRUE = "true_"  # in observed records, this begins the name of a column's exact value


@dataclass(frozen=True)
class Block:
    """Whole rounds of one run. `label` holds places in the scenario's labels."""

    records: Columns
    rounds: Columns
    spent: np.ndarray  # joules on each of the observer's measurements, for each record


@dataclass(frozen=True)
class RunStream:
    """One run. Read its blocks to the end before asking for the next run."""

    nodes: Columns
    blocks: Iterable[Block]


def exact(records: Columns, name: str) -> np.ndarray:
    """A column as it really was, whichever observer made the records."""
    return records.get(TRUE + name, records[name])


def as_happened(records: Columns) -> Columns:
    """The records that the ideal observer would have made of the same rounds."""
    real = records["node"] == exact(records, "node")
    rows = slice(None) if real.all() else real
    return {column.name: exact(records, column.name)[rows] for column in COLUMNS}


def stack(tables: list[Columns]) -> Columns:
    """Tables with the same columns, one after another."""
    if len(tables) == 1:
        return tables[0]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
