"""The list of a study's exported splits, and the predictions that a user has put among them."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from wsnlab.study.file import StudyError

FORMAT = 1
SPLITS, PREDICTIONS = "splits.json", "predictions.csv"


@dataclass(frozen=True)
class Split:
    cell: str
    repeat: int
    folder: str
    features: tuple[str, ...]
    label: str | None
    train_seed: int
    test_seed: int
    train_rows: int
    test_rows: int
    fingerprint: str  # of all that decides its rows


@dataclass(frozen=True)
class Export:
    """The folder that --export wrote."""

    folder: Path
    splits: list[Split]
    is_earlier: bool  # whether another release wrote it, whose rows cannot be made again

    @classmethod
    def at(cls, folder: Path) -> "Export":
        try:
            listed = TypeAdapter(dict[str, Any]).validate_json((folder / SPLITS).read_bytes())
            splits = TypeAdapter(list[Split]).validate_python(listed.get("splits"))
            return cls(folder, splits, listed["versions"]["wsnlab"] != version("wsnlab"))
        except (OSError, ValueError, KeyError, TypeError):
            raise StudyError(f"{folder} has no sound {SPLITS}. Name what --export wrote.") from None

    def predictions(self, split: Split) -> Path:
        return self.folder / split.folder / PREDICTIONS


def checksums(folder: Path) -> list[str]:
    export = Export.at(folder)
    found = filter(Path.is_file, map(export.predictions, export.splits))
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in found]
