"""A dataset: what every reader gives and every detector takes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.data.formats import ATTACK, NORMAL, RECORDS
from wsnlab.detect.errors import DataError


@dataclass(frozen=True)
class Dataset:
    """Rows in input order. The index of `table` counts the input's data rows from 0.

    `table` has every column but the label, under its standard name. A column is numeric, with
    NaN where a value is missing or infinite, or has the `category` type, with text categories.
    """

    table: pd.DataFrame
    features: tuple[str, ...]  # the columns that a detector may see
    labels: np.ndarray | None = None  # an object array of str, or of int for numbered classes
    normal: str | int | None = None  # the class that is no attack, if known
    run: np.ndarray | None = None  # integers, distinct across files
    network: np.ndarray | None = None  # of a simulated run: its seed and number; else -1
    site: np.ndarray | None = None  # above 0 where the same attackers stand in every run
    node: np.ndarray | None = None  # the device, whatever name it uses
    time: np.ndarray | None = None
    head: np.ndarray | None = None  # whether the row is a cluster head's
    format: str = "table"
    excluded: dict[str, str] = field(default_factory=dict)  # other column -> why it is no feature
    dropped: tuple[str, ...] = ()  # those that the user took out, which nothing may bring back
    measured: tuple[str, ...] = ()  # the columns that describe a row, features or not
    undeclared: tuple[str, ...] = ()  # features that nobody vouches for, which may be labels
    notes: tuple[str, ...] = ()  # all that the reader changed, assumed or could not recover
    checksums: dict[str, str] = field(default_factory=dict)  # input file -> SHA-256
    label: str | None = None  # the standard name of the column that the labels came from
    labelling: dict[str, Any] = field(default_factory=dict)  # how to read more labels alike
    history: tuple[str, ...] = ()  # the columns that were worked out from earlier rounds
    unlabelled: int = 0  # rows of the input that were left out for having no label

    def __len__(self) -> int:
        return len(self.table)

    @property
    def name(self) -> str:
        """What to call it in an error."""
        first, *others = self.checksums or ["The data"]
        return first + f" (with {len(others)} more)" * bool(others)

    @property
    def is_observed(self) -> bool:
        """Whether these are records of an observer that is not ideal. Their gaps mean something."""
        return "packets_arrived" in self.table and self.format == RECORDS.name

    @property
    def names(self) -> np.ndarray | None:
        """Each row's node as the network knows it. One node may use several names."""
        if "true_node" not in self.table:
            return self.node
        return self.table["node"].to_numpy() if "node" in self.table else None

    @property
    def measurements(self) -> tuple[str, ...]:
        """The columns in which two rows must agree to be copies."""
        return self.measured or self.features or tuple(self.table)

    @property
    def known_labels(self) -> np.ndarray:
        """The labels, for work that cannot do without them."""
        if self.labels is None:
            raise DataError(f"{self.name} has no labels. Name their column with `label=`.")
        return self.labels

    def with_places(self) -> pd.DataFrame:
        """The table, with its runs, rounds and nodes as columns wherever they are known."""
        known = {"run": self.run, "round": self.time, "node": self.names}
        if self.run is None and self.node is not None:
            known["run"] = np.zeros(len(self), int)
        return self.table.assign(**{k: values for k, values in known.items() if values is not None})

    def without(self, reasons: Mapping[str, str]) -> "Dataset":
        """With these columns taken out of the features, each for its reason."""
        features = tuple(name for name in self.features if name not in reasons)
        return replace(self, features=features, excluded={**reasons, **self.excluded})

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions. They keep their numbers in the index of `table`."""

        def part(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self,
            table=self.table.iloc[rows],
            labels=part(self.labels),
            run=part(self.run),
            network=part(self.network),
            site=part(self.site),
            node=part(self.node),
            time=part(self.time),
            head=part(self.head),
            unlabelled=0,
        )


def two_classes(data: Dataset) -> Dataset:
    """`data` as if it had been read with `binary`."""
    if data.normal is None:
        raise DataError("It is not known which class is no attack. Name it with `normal=`.")
    labels = np.array([ATTACK, NORMAL], object)[(data.known_labels == data.normal) * 1]
    return replace(data, labels=labels, normal=NORMAL, labelling=data.labelling | {"binary": True})
