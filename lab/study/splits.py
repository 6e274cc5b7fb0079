"""The list of a study's exported splits, and the predictions that a user has put among them."""

import hashlib
from dataclasses import dataclass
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


def predictions_in(folder: Path) -> dict[str, Path]:
    """Where the predictions for each exported split should be, by its fingerprint."""
    try:
        listed = TypeAdapter(dict[str, Any]).validate_json((folder / SPLITS).read_bytes())
        splits = TypeAdapter(list[Split]).validate_python(listed.get("splits"))
    except (OSError, ValueError):
        raise StudyError(f"{folder} has no sound {SPLITS}. Name what --export wrote.") from None
    return {split.fingerprint: folder / split.folder / PREDICTIONS for split in splits}


def checksums(folder: Path) -> list[str]:
    found = filter(Path.is_file, predictions_in(folder).values())
    return [hashlib.sha256(path.read_bytes()).hexdigest() for path in found]
