"""From a label column to classes."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from wsnlab.detect.data.formats import ATTACK, NORMAL, OWN_TABLE, RECORDS, Format
from wsnlab.detect.data.recognition import key, plain
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note
from wsnlab.tables.columns import TRUTH_VALUES

MAX_CLASSES = 200
NORMAL_NAMES = ("normal", "benign", "normaltraffic", "benigntraffic", "noattack", "legitimate")

Label = str | int
Normal = Label | Sequence[Label] | None  # what a user says is no attack


def normal_classes(normal: Normal) -> list[Label]:
    return list(dict.fromkeys(np.array([] if normal is None else normal, object).flat))


def is_normal_name(name: Label, known: Format) -> bool:
    return key(name) in NORMAL_NAMES or _class_in(known, name) == NORMAL


def classes_of(
    column: pd.Series,
    known: Format,
    normal: Normal,
    binary: bool,
    merge: bool,
    holds_normal: bool = True,
) -> tuple[np.ndarray, Label | None]:
    """Each row's class, and the normal class if it is known. No cell may be missing."""
    codes, values = pd.factorize(column)
    numbered = pd.api.types.is_numeric_dtype(column)
    if len(values) > MAX_CLASSES or (numbered and (values % 1 != 0).any()):
        raise DataError(
            f"Column {column.name!r} has {len(values):,} values, such as {values[-1]}. A label "
            f"holds at most {MAX_CLASSES} names or whole numbers. Choose another with `label=`."
        )
    names: list[Label] = [int(value) for value in values] if numbered else []
    if not numbered:
        names += _named(list(values), np.bincount(codes), known, merge)
    given = normal_classes(normal)
    found: Label | None = None
    if len(given) > 1:
        names, found = _merged(given, names, known, holds_normal), NORMAL
    elif given:
        found = _given_normal(given[0], names, known, holds_normal)
    elif (
        not numbered and NORMAL in known.classes and (NORMAL in names or not _likely_normal(names))
    ):
        found = NORMAL
    elif found := _likely_normal(names):
        note(f"Class {found!r} was taken to be the normal one. `normal=` names another.")
    elif binary:
        raise DataError(
            f"`binary=True` needs `normal=`, to say which of {_listed(names)} is normal."
        )
    else:
        note(
            "No class is known to be normal, so there is no detection rate or false alarm rate. "
            f"Give `normal=` each normal class among {_listed(names)}."
        )
    if binary:
        names, found = [NORMAL if name == found else ATTACK for name in names], NORMAL
    return np.array(names, dtype=object)[codes], found


def _named(values: list[str], counts: np.ndarray, known: Format, merge: bool) -> list[str]:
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
        note(f"Labels were read thus: {'; '.join(parts)}.")
    if unknown and known.name not in (OWN_TABLE.name, RECORDS.name):
        note(f"Kept as they are, though no class of {known.title}: {_listed(unknown)}.")
    return names


def _class_in(known: Format, label: Label) -> str | None:
    matches = (name for name, pattern in known.classes.items() if re.fullmatch(pattern, key(label)))
    return next(matches, None)


def _likely_normal(names: list[Label]) -> Label | None:
    likely = {name for name in names if key(name) in NORMAL_NAMES}
    return likely.pop() if len(likely) == 1 else None


def _spelt(wanted: Label, names: list[Label]) -> Label | None:
    """The class that a user means, as the data spells it."""
    text = plain(str(wanted))
    for name in names:
        same = text.rstrip(".") == plain(str(name)).rstrip(".")
        if same or text == f"{name}.0" or name == TRUTH_VALUES.get(text):
            return name
    return None


def _merged(given: list[Label], names: list[Label], known: Format, held: bool) -> list[Label]:
    """`names`, with the given classes as one. Numbered classes become text, as that one is."""
    if held:
        merged = {_given_normal(each, names, known, held) for each in given}
        if (other := _spelt(NORMAL, names)) not in {*merged, None}:
            raise DataError(f"The normal classes are named {NORMAL}, so add `normal={other!r}`.")
    else:
        present = {_spelt(each, names) for each in [*given, NORMAL]} - {None}
        merged = {name for name in names if name in (present or {_likely_normal(names)})}
    note(f"Merged into the class {NORMAL}: {_listed(merged) or 'no row has one of them'}.")
    return [NORMAL if name in merged else str(name) for name in names]


def _given_normal(normal: Label, names: list[Label], known: Format, held: bool) -> Label:
    """The class that `normal` means. Unless it must be `held`, it is the name from training."""
    if (name := _spelt(normal, names)) is not None:
        return name
    if not held and (likely := _likely_normal(names)):
        return likely
    if _class_in(known, normal) == NORMAL and isinstance(names[0], str):
        return NORMAL
    text = plain(str(normal))
    number = TRUTH_VALUES.get(text, int(text) if re.fullmatch(r"-?\d+", text) else None)
    if held or isinstance(names[0], int) != (number is not None):
        raise DataError(f"No row has the class {normal!r}. Give `normal=` one of {_listed(names)}.")
    note(f"No row has the normal class {normal!r}, so these are attacks: {_listed(names)}.")
    return normal if number is None else number


def _listed(names: Iterable[Label]) -> str:
    return ", ".join(map(str, sorted(set(names))))
