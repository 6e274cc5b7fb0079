"""Records in blocks of whole rounds, as arrays by column."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Block:
    """Whole rounds of one run. `label` holds places in the scenario's labels."""

    records: Columns
    rounds: Columns


@dataclass(frozen=True)
class RunStream:
    """One run. Read its blocks to the end before asking for the next run."""

    nodes: Columns
    blocks: Iterable[Block]


def stack(tables: list[Columns]) -> Columns:
    """Tables with the same columns, one after another."""
    if len(tables) == 1:
        return tables[0]
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
