"""From a label column to classes."""

import re

import numpy as np
import pandas as pd

from wsnlab.detect.data.cells import TRUTH_VALUES
from wsnlab.detect.data.formats import ATTACK, NORMAL, OWN_TABLE, RECORDS, Format
from wsnlab.detect.data.recognition import key, plain
from wsnlab.detect.errors import DataError

MAX_CLASSES = 200
NORMAL_NAMES = ("normal", "benign")

Label = str | int


def classes_of(
    column: pd.Series,
    known: Format,
    normal: Label | None,
    binary: bool,
    merge: bool,
    notes: list[str],
    holds_normal: bool = True,
) -> tuple[np.ndarray, Label | None]:
    """Each row's class, and the normal class if it is known. No cell may be missing."""
    codes, values = pd.factorize(column)
    numbered = pd.api.types.is_numeric_dtype(column)
    if len(values) > MAX_CLASSES or (numbered and (values % 1 != 0).any()):
        raise DataError(
            f"Column {column.name!r} has {len(values):,} values, such as {values[-1]}. A label "
            f"holds at most {MAX_CLASSES} names or whole numbers. Choose another with --label."
        )
    names: list[Label] = [int(value) for value in values] if numbered else []
    if not numbered:
        names += _named(list(values), np.bincount(codes), known, merge, notes)
    if normal is not None:
        normal = _given_normal(normal, names, known, holds_normal, notes)
    elif numbered:
        notes.append("The classes are numbers. Say which is normal with --normal.")
    elif NORMAL in known.classes and (NORMAL in names or not _likely_normal(names)):
        normal = NORMAL
    elif normal := _likely_normal(names):
        notes.append(f"Class {normal!r} was taken to be the normal one. --normal names another.")
    if binary:
        if normal is None:
            raise DataError(f"--binary needs --normal, to say which of {_listed(names)} is normal.")
        names, normal = [NORMAL if name == normal else ATTACK for name in names], NORMAL
    return np.array(names, dtype=object)[codes], normal


def _named(
    values: list[str], counts: np.ndarray, known: Format, merge: bool, notes: list[str]
) -> list[str]:
    # Spellings that differ in letter case, spaces or a full stop are one class: the commonest.
    stems = {value: plain(value).rstrip(".") for value in values}
    spelling = {stems[values[i]]: values[i] for i in np.argsort(counts, kind="stable")}
    names, unknown = [], set()
    for value in values:
        name = _class_in(known, value)
        if name is None:
            unknown.add(spelling[stems[value]])
        if name is None or (known.merges and not merge and name != NORMAL):
            name = spelling[stems[value]]
        names.append(name)
    changed: dict[str, list[str]] = {}
    for name, value in sorted(zip(names, values, strict=True)):
        if name != value:
            changed.setdefault(name, []).append(value)
    if changed:
        parts = [f"{', '.join(sources)} as {name}" for name, sources in changed.items()]
        notes.append(f"Labels were read thus: {'; '.join(parts)}.")
    if unknown and known.name not in (OWN_TABLE.name, RECORDS.name):
        notes.append(f"Kept as they are, though no class of {known.title}: {_listed(unknown)}.")
    return names


def _class_in(known: Format, label: Label) -> str | None:
    matches = (name for name, pattern in known.classes.items() if re.fullmatch(pattern, key(label)))
    return next(matches, None)


def _likely_normal(names: list[Label]) -> Label | None:
    likely = {name for name in names if key(name) in NORMAL_NAMES}
    return likely.pop() if len(likely) == 1 else None


def _given_normal(
    normal: Label, names: list[Label], known: Format, held: bool, notes: list[str]
) -> Label:
    """The class that `normal` means. Unless it must be `held`, it is the name from training."""
    text = plain(str(normal))
    for name in names:
        same = text.rstrip(".") == plain(str(name)).rstrip(".")
        if same or text == f"{name}.0" or name == TRUTH_VALUES.get(text):
            return name
    if not held and (likely := _likely_normal(names)):
        return likely
    if _class_in(known, normal) == NORMAL and isinstance(names[0], str):
        return NORMAL
    number = TRUTH_VALUES.get(text, int(text) if re.fullmatch(r"-?\d+", text) else None)
    if held or isinstance(names[0], int) != (number is not None):
        raise DataError(f"No row has the class {normal!r}. Give --normal one of {_listed(names)}.")
    notes.append(f"No row has the normal class {normal!r}, so these are attacks: {_listed(names)}.")
    return normal if number is None else number


def _listed(names: list[Label] | set[str]) -> str:
    return ", ".join(map(str, sorted(set(names))))
