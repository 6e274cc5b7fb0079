"""Read a file of predictions, and line it up with the rows of a dataset."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from wsnlab.detect.data.dataset import Dataset
from wsnlab.detect.data.files import checksums, find
from wsnlab.detect.data.formats import ATTACK, FORMATS, NORMAL, OWN_TABLE
from wsnlab.detect.data.labels import NORMAL_NAMES, Label, classes_of, normal_classes
from wsnlab.detect.data.loading import load
from wsnlab.detect.data.recognition import key
from wsnlab.detect.errors import DataError, about
from wsnlab.detect.evaluation.verdicts import Verdicts, class_order, numbered, widened
from wsnlab.detect.notes import note, taking_notes
from wsnlab.detection.row_order import chance_note, check_order
from wsnlab.tables.columns import TRUTH_VALUES

ROUNDING = 0.02  # of the sum of a row's probabilities, where each has two decimals


@dataclass(frozen=True)
class Predictions:
    verdicts: Verdicts
    positions: np.ndarray  # of the scored rows in the dataset, rising
    notes: list[str]
    doubts: list[str]  # of whether the lines are the data's rows, in its order
    checksums: dict[str, str]


def read_predictions(path: str | Path | pd.DataFrame, data: Dataset, partial: bool) -> Predictions:
    """Without `row`, the file has a line for each row of the data, in order."""
    if not isinstance(path, pd.DataFrame) and Path(path).is_dir():
        raise DataError(f"{path} is a folder. Name the file of predictions first, then the data.")
    with taking_notes() as notes:
        sources = find([path])
        table, known = load(sources, ()).table, class_order(data.known_labels, None)
        with about(sources[0].path):
            if "predicted" not in table:
                raise DataError(
                    f"it has no column `predicted`, but {', '.join(table.columns[:8])}. "
                    "Give that name to the column with each row's predicted class."
                )
            positions = _positions(table, data, partial)
            order = np.argsort(positions)[np.count_nonzero(positions < 0) :]
            table, positions = table.iloc[order], positions[order]
            scored = data.take(positions)
            with taking_notes() as doubts:
                confirmed = check_order(table, scored, lambda column: _named(column, scored, known))
            verdicts = _verdicts(table, scored, known)
    doubts += [] if confirmed else chance_note(verdicts)
    return Predictions(verdicts, positions, notes, doubts, checksums(sources))


def _positions(table: pd.DataFrame, data: Dataset, partial: bool) -> np.ndarray:
    """Where each line's row is in `data`, or -1 if it was left out for having no label."""
    count = len(data) + data.unlabelled
    if "row" not in table:
        if len(table) != count:
            raise DataError(
                f"it has {len(table):,} predictions, and the data has {count:,} rows. "
                "Give one for each row, or add a column `row`, counted from 0."
            )
        return data.table.index.get_indexer(pd.RangeIndex(count))
    rows = pd.to_numeric(table["row"].astype(object), errors="coerce")
    if (odd := ~rows.between(0, count - 1) | (rows % 1 != 0)).any():
        raise DataError(
            f"`row` holds {table['row'][odd].iloc[0]}, but the data has rows 0 to {count - 1}. "
            "Count from 0, and name the data that the predictions are for."
        )
    if (again := rows[rows.duplicated()]).size:
        raise DataError(f"row {int(again.iloc[0])} is predicted twice. Keep one.")
    positions = data.table.index.get_indexer(pd.Index(rows.astype(int)))
    covered = np.count_nonzero(positions >= 0)
    if covered < len(data):
        problem = f"The predictions cover {covered:,} of the data's {len(data):,} rows."
        # With labels beside them, as `detect` writes, a shift in the rows cannot go unseen.
        if not covered or not (partial or "label" in table):
            raise DataError(f"{problem} Add the rest, or score these alone with --partial.")
        note(f"{problem} Only those were scored.")
    return positions


def _verdicts(table: pd.DataFrame, data: Dataset, known: list[Label]) -> Verdicts:
    truth, predicted = data.known_labels, _named(table["predicted"], data, known)
    called = class_order(predicted, data.normal)
    strange = [name for name in called if name not in known]
    if ATTACK in strange and len(known) > 1:
        raise DataError(f"it predicts {ATTACK}, but the data names each attack. Add --binary.")
    # If one of these is never predicted, a strange name probably stands for it.
    due = known if len(known) == 2 else [pd.Series(truth).mode()[0]]
    if strange and not set(due) <= set(called):
        raise DataError(
            f"it predicts {', '.join(map(str, called[:8]))}, and the data's classes are "
            f"{', '.join(map(str, known))}. Spell them alike."
        )
    note(*(f"{name} is predicted, but is no class of the data." for name in strange))
    columns = [name for name in table if name.startswith(("p_", "p "))]
    believed = list(_named(pd.Series([name[2:] for name in columns]), data, known))
    classes = class_order(np.array([*truth, *called, *believed], object), data.normal)
    probabilities = None
    if columns:
        probabilities = np.zeros((len(table), len(classes)))
        for column, name in zip(columns, believed, strict=True):  # --binary gathers several
            if table[column].dtype == "category" or table[column].hasnans:
                raise DataError(f"column {column} must have a number in every row.")
            probabilities += widened(table[[column]].to_numpy(), [name], classes)
        whole = np.allclose(probabilities.sum(axis=1), 1, atol=ROUNDING)
        for name in (name for name in classes if name in known and name not in believed):
            if name in called or not whole:
                raise DataError(f"it has probabilities, but no column p_{name}. Add it.")
            note(f"There is no p_{name}, and the others sum to 1, so it was taken as 0.")
    return Verdicts(
        data.table.index.to_numpy(),
        tuple(classes),
        data.normal,
        numbered(predicted, classes),
        probabilities,
        numbered(truth, classes),
    )


def _named(column: pd.Series, data: Dataset, known: list[Label]) -> np.ndarray:
    """Classes as the data spells them."""
    if column.hasnans:
        raise DataError(f"`{column.name}` is empty in {column.isna().sum():,} rows. Fill them.")
    if pd.api.types.is_float_dtype(column) and (column % 1 != 0).any():
        raise DataError(f"`{column.name}` holds fractions. Write each row's class there.")
    layout, labelling = FORMATS.get(data.format, OWN_TABLE), data.labelling
    with taking_notes():  # they would speak of the data's labels, which these are not
        names = classes_of(column, layout, None, False, labelling["merge"])[0]
    codes, distinct = pd.factorize(names)
    spelling: dict[str, Label] = {}
    if data.normal is not None:
        spelling = dict.fromkeys(NORMAL_NAMES, data.normal)
    spelling |= {_stem(name): name for name in known}
    if data.normal == NORMAL:
        spelling |= {_stem(name): NORMAL for name in normal_classes(labelling["normal"])}
    found = [name if name in known else spelling.get(_stem(name), name) for name in distinct]
    if labelling["binary"] and data.normal in found:
        found = [name if name == data.normal else ATTACK for name in found]
    return np.array(found, object)[codes]


def _stem(name: Label) -> str:
    """What two spellings of a class share. -1 and 1 are two classes, and 1.0 and 1 are one."""
    number = re.fullmatch(r"\+?(-?\d+)(\.0*)?", str(name).strip())
    return number[1] if number else str(TRUTH_VALUES.get(key(name), key(name)))
