"""A trained detector."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsnlab.detect.context import Context
from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.labels import Label
from wsnlab.detect.errors import DataError
from wsnlab.detect.fitted import Fitted, is_catboost
from wsnlab.detect.model import storage
from wsnlab.detect.model.chosen import chosen_by
from wsnlab.detect.model.encoding import Encoding, encode
from wsnlab.detect.model.history import with_history
from wsnlab.detect.model.parts import takes_context
from wsnlab.detect.model.tree_checks import require
from wsnlab.detect.splitting.learned import Learned

ALL_CORES = -1
FEW_ROWS = 5000  # up to here, starting threads costs more than they save


@dataclass(frozen=True)
class Detector:
    """Gives each row of a table a class. It finds its features by name."""

    method: str
    columns: tuple[Encoding, ...]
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

    @property
    def chosen(self) -> list[str] | None:
        """The features that are left after the classifier's own selection. None if not known."""
        kept = chosen_by(self.fitted.model, self.features)
        return None if kept is None else [name for name in self.features if name in kept]

    @property
    def estimator(self) -> Any:
        """The library's own fitted model. It knows each class by its place in `classes`."""
        return self.fitted.model

    @cached_property
    def takes_context(self) -> bool:
        return takes_context(self.fitted.model)

    @property
    def modules(self) -> list[str]:
        """The top-level modules that it takes to save and to open this detector."""
        return storage.modules_of(self.fitted.model)

    def table(self, data: Dataset) -> pd.DataFrame:
        """The table of `data`, with any history features or context that this detector needs."""
        data = with_history(data, self.history) if self.history else data
        return data.with_places() if self.takes_context else data.table

    def matrix(self, table: pd.DataFrame) -> pd.DataFrame:
        """The numbers that `estimator` takes for these rows, such as for SHAP."""
        return pd.DataFrame(self._question(table, 1)[0], table.index, self.features)

    def fitted_for(self, table: pd.DataFrame) -> Fitted:
        """The classifier, with the context of these rows if it takes one."""
        return (
            replace(self.fitted, context=Context.of(table)) if self.takes_context else self.fitted
        )

    def probabilities(self, table: pd.DataFrame, threads: int | None = None) -> np.ndarray:
        """A row for each of the table's, and a column for each of `classes`."""
        return self.fitted_for(table).probabilities(*self._question(table, threads))

    def predict(self, table: pd.DataFrame, threads: int | None = None) -> np.ndarray:
        """The likeliest class of each row. By default, a large table gets all cores."""
        likeliest = self.fitted_for(table).predict(*self._question(table, threads))
        return np.array(self.classes, object)[likeliest]

    def gaps(self, table: pd.DataFrame) -> list[str]:
        """A note of the cells that this detector has to fill in, if there are any."""
        gaps = {column.name: column.unknown(table[column.name]) for column in self.columns}
        listed = ", ".join(f"{name} ({gap.sum():,})" for name, gap in gaps.items() if gap.any())
        if not listed:
            return []
        rows = f"{np.any(list(gaps.values()), axis=0).sum():,} of {len(table):,} rows"
        return [f"In {rows}, empty cells or unseen categories were filled in: {listed}."]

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
        manifest, trusted = storage.read_manifest(folder), tuple(trusted)
        with storage.damage_in(Path(folder)):
            model = storage.read_classifier(folder, manifest, trusted)
            detector = cls(
                method=manifest["method"],
                columns=tuple(Encoding(**column) for column in manifest["columns"]),
                classes=tuple(manifest["classes"]),
                normal=manifest["normal"],
                labelling=manifest["labelling"],
                history=tuple(manifest["history"]),
                dropped=tuple(manifest["dropped"]),
                learned=Learned.from_manifest(manifest),
                fitted=Fitted(model, np.array(manifest["seen"]), len(manifest["classes"])),
            )
            detector._check_manifest()
            if not trusted:  # a user's own code may rightly refuse a row that was made up
                detector._try_a_row()
        return detector

    def _check_manifest(self) -> None:
        """Raise ValueError unless the columns and the classes are those of the classifier."""
        model, numbers = self.fitted.model, list(range(len(self.classes)))
        width = len(self.columns)
        if is_catboost(model):
            width = len(model.feature_names_)
        width = getattr(model, "n_features_in_", None) or width
        require(len(set(self.features)) == len(self.columns) == width, "its list of columns")
        require(all(column.is_sound for column in self.columns), "the encoding of a column")
        require(len(set(self.classes)) == len(numbers), "its list of classes")
        for known in (self.fitted.seen, np.sort(getattr(model, "classes_", numbers))):
            require(np.array_equal(known, numbers), "its list of classes")

    def _try_a_row(self) -> None:
        """Arrays that do not fit each other show only in use."""
        if not is_catboost(self.fitted.model):
            from wsnlab.detect.model.soundness import takes_any_row

            if not takes_any_row(self.fitted.model):
                return
        try:
            self.fitted.probabilities(np.zeros((1, len(self.columns)), np.float32))
        except DataError as error:
            raise ValueError(error) from error

    def _question(self, table: pd.DataFrame, threads: int | None) -> tuple[np.ndarray, int]:
        if any(name not in table for name in self.history):
            raise DataError("This model uses history. Give it detector.table(read(...)).")
        return encode(table, self.columns), threads or (ALL_CORES if len(table) > FEW_ROWS else 1)
