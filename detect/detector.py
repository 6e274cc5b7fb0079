"""A trained detector."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect import storage
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.labels import Label
from wsnlab.detect.encoding import Column, encode
from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted
from wsnlab.detect.history import with_history
from wsnlab.detect.learned import Learned

ALL_CORES = -1
FEW_ROWS = 5000  # up to here, starting threads costs more than they save


@dataclass(frozen=True)
class Detector:
    """Gives each row of a table a class. It finds its features by name."""

    method: str
    columns: tuple[Column, ...]
    classes: tuple[Label, ...]
    normal: Label | None
    fitted: Fitted
    # The reader's options in training, so that other files' labels are read in the same way.
    labelling: dict[str, Any] = field(default_factory=dict)
    history: tuple[str, ...] = ()  # the features that are worked out from whole runs
    dropped: tuple[str, ...] = ()  # columns that the user took out, so their cells do not matter
    learned: Learned = field(default_factory=Learned)

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    def table(self, data: Dataset) -> pd.DataFrame:
        """The table of `data`, with any history features that this detector needs."""
        return (with_history(data, self.history) if self.history else data).table

    def probabilities(self, table: pd.DataFrame, threads: int | None = None) -> np.ndarray:
        """A row for each of the table's, and a column for each of `classes`."""
        return self.fitted.probabilities(*self._question(table, threads))

    def predict(self, table: pd.DataFrame, threads: int | None = None) -> np.ndarray:
        """The likeliest class of each row. By default, a large table gets all cores."""
        return np.array(self.classes, object)[self.fitted.predict(*self._question(table, threads))]

    def gaps(self, table: pd.DataFrame) -> list[str]:
        """A note of the cells that this detector has to fill in, if there are any."""
        counts = {column.name: column.unknown(table[column.name]) for column in self.columns}
        listed = ", ".join(f"{name} ({count:,})" for name, count in counts.items() if count)
        note = f"In {len(table):,} rows, empty cells or unseen categories were filled in: {listed}."
        return [note] if listed else []

    def save(self, folder: str | Path) -> None:
        """Write a new folder: a manifest and the classifier. Neither is a pickle."""
        description = {
            "method": self.method,
            "classes": self.classes,
            "normal": self.normal,
            "labelling": self.labelling,
            "history": self.history,
            "dropped": self.dropped,
            "learned": self.learned.to_json(),
            "columns": [asdict(column) for column in self.columns],
            "seen": self.fitted.seen.tolist(),
        }
        storage.write_model(Path(folder), description, self.fitted.model)

    @classmethod
    def load(cls, folder: str | Path, trusted: Iterable[str] = ()) -> "Detector":
        """Open a model folder, or the output folder that holds one.

        `trusted` names the classes of your own that the classifier may contain.
        """
        manifest = storage.read_manifest(folder)
        with storage.damage_in(Path(folder)):
            model = storage.read_classifier(folder, manifest, tuple(trusted))
            return cls(
                method=manifest["method"],
                columns=tuple(Column(**column) for column in manifest["columns"]),
                classes=tuple(manifest["classes"]),
                normal=manifest["normal"],
                labelling=manifest["labelling"],
                history=tuple(manifest["history"]),
                dropped=tuple(manifest["dropped"]),
                learned=Learned.from_manifest(manifest),
                fitted=Fitted(model, np.array(manifest["seen"]), len(manifest["classes"])),
            )

    def _question(self, table: pd.DataFrame, threads: int | None) -> tuple[np.ndarray, int]:
        if any(name not in table for name in self.history):
            raise DataError("This model uses history. Give it detector.table(read(...)).")
        return encode(table, self.columns), threads or (ALL_CORES if len(table) > FEW_ROWS else 1)
