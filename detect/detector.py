"""A trained detector, and the folder in which it is saved."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.labels import Label as Label
from wsnlab.detect.encoding import Column, encode
from wsnlab.detect.errors import DataError
from wsnlab.detect.fitting import Fitted
from wsnlab.detect.history import with_history

FORMAT = 1
MANIFEST, CATBOOST_FILE, SKOPS_FILE = "manifest.json", "model.cbm", "model.skops"

# What our own classifiers hold, beyond the types that skops itself trusts.
TRUSTED_PACKAGES = ("wsnlab.detect.classifiers.", "sklearn.")
TRUSTED = (
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "collections.OrderedDict",
    "functools.partial",
    "numpy.dtype",
)


class UntrustedError(DataError):
    """A saved model holds a class that the caller has not named as trusted."""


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

    @property
    def features(self) -> list[str]:
        return [column.name for column in self.columns]

    def table(self, data: Dataset) -> pd.DataFrame:
        """The table of `data`, with any history features that this detector needs."""
        return (with_history(data, self.history) if self.history else data).table

    def probabilities(self, table: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """A row for each of the table's, and a column for each of `classes`."""
        if any(name not in table for name in self.history):
            raise DataError("This model uses history. Give it detector.table(read(...)).")
        return self.fitted.probabilities(encode(table, self.columns), threads)

    def predict(self, table: pd.DataFrame, threads: int = 1) -> np.ndarray:
        """The likeliest class of each row."""
        return np.array(self.classes, object)[self.probabilities(table, threads).argmax(axis=1)]

    def gaps(self, table: pd.DataFrame) -> list[str]:
        """A note of the cells that this detector has to fill in, if there are any."""
        counts = {column.name: column.unknown(table[column.name]) for column in self.columns}
        listed = ", ".join(f"{name} ({count:,})" for name, count in counts.items() if count)
        note = f"In {len(table):,} rows, empty cells or unseen categories were filled in: {listed}."
        return [note] if listed else []

    def save(self, folder: str | Path) -> None:
        """Write a new folder: a manifest and the classifier. Neither is a pickle."""
        folder = Path(folder)
        folder.mkdir(parents=True)
        if isinstance(self.fitted.model, CatBoostClassifier):
            file = folder / CATBOOST_FILE
            self.fitted.model.save_model(str(file))
        else:
            from zipfile import ZIP_DEFLATED

            import skops.io

            file = folder / SKOPS_FILE
            skops.io.dump(self.fitted.model, file, compression=ZIP_DEFLATED, compresslevel=1)
        manifest = {
            "format": FORMAT,
            "method": self.method,
            "classes": self.classes,
            "normal": self.normal,
            "labelling": self.labelling,
            "history": self.history,
            "dropped": self.dropped,
            "columns": [asdict(column) for column in self.columns],
            "seen": self.fitted.seen.tolist(),
            "file": file.name,
            "sha256": hashlib.sha256(file.read_bytes()).hexdigest(),
        }
        manifest = json.loads(json.dumps(manifest, default=np.generic.item))
        text = json.dumps(manifest | {"manifest_sha256": _checksum(manifest)}, indent=2)
        (folder / MANIFEST).write_text(text + "\n", encoding="utf-8")

    @classmethod
    def load(cls, folder: str | Path, trusted: Iterable[str] = ()) -> "Detector":
        """Open a model folder, or the output folder that holds one.

        `trusted` names the classes of your own that the classifier may contain.
        """
        folder = model_folder(folder)
        if not (folder / MANIFEST).is_file():
            raise DataError(f"{folder} has no {MANIFEST}. Give the model folder that detect wrote.")
        try:
            manifest = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
            if manifest["format"] > FORMAT:
                raise DataError(f"{folder} was saved by a newer wsnlab. Upgrade to open it.")
            if (stated := manifest.pop("manifest_sha256", None)) and stated != _checksum(manifest):
                raise ValueError(f"{MANIFEST} does not match its checksum")
            model = _classifier(folder, manifest, tuple(trusted))
            return cls(
                method=manifest["method"],
                columns=tuple(Column(**column) for column in manifest["columns"]),
                classes=tuple(manifest["classes"]),
                normal=manifest["normal"],
                labelling=manifest["labelling"],
                history=tuple(manifest.get("history", ())),
                dropped=tuple(manifest.get("dropped", ())),
                fitted=Fitted(model, np.array(manifest["seen"]), len(manifest["classes"])),
            )
        except DataError:
            raise
        except (ValueError, KeyError, TypeError, OSError) as error:
            raise DataError(
                f"The model in {folder} is damaged ({error}). Copy it again, or train it again."
            ) from error


def model_folder(folder: str | Path) -> Path:
    """`folder`, or the model folder within it."""
    return Path(folder, "model") if Path(folder, "model").is_dir() else Path(folder)


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest, sort_keys=True).encode()).hexdigest()


def _classifier(folder: Path, manifest: dict[str, Any], trusted: tuple[str, ...]) -> Any:
    is_catboost = manifest["file"] == CATBOOST_FILE
    file = folder / (CATBOOST_FILE if is_catboost else SKOPS_FILE)
    content = file.read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest["sha256"]:
        raise ValueError(f"{file.name} does not match its checksum")
    if is_catboost:
        return CatBoostClassifier().load_model(blob=content)

    import skops.io

    types = skops.io.get_untrusted_types(data=content)
    if unknown := [name for name in types if name not in trusted and not _is_trusted(name)]:
        raise UntrustedError(
            f"{file} would run code from outside wsnlab: {', '.join(unknown)}. "
            "If you trust its author, name each with --trust."
        )
    try:
        return skops.io.loads(content, trusted=types)
    except ModuleNotFoundError as error:
        raise DataError(f"{file} needs {error.name}, which is not installed.") from error


def _is_trusted(name: str) -> bool:
    """Only a package's own classes: its functions, and what it imports, can do anything."""
    if not name.startswith(TRUSTED_PACKAGES):
        return name in TRUSTED
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(import_module(module), attribute)
    except (ImportError, AttributeError) as error:
        raise DataError(
            f"The model needs {name}, which this version lacks. Install the versions in the "
            "metrics.json beside it, or train it again."
        ) from error
    return isinstance(found, type) and found.__module__ == module
