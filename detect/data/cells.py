"""From cells to columns: numbers where they are numbers, and categories elsewhere."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

Piece: TypeAlias = np.ndarray | pa.Array  # part of a column: numbers, or text still to be judged
Column: TypeAlias = np.ndarray | pd.Categorical

# Missing only among numbers: among words, "None" or "NA" may be a class or a category.
NO_NUMBER = ("", "na", "n/a", "nan", "-nan", "null", "none", "?", "-", "#n/a", "#div/0!", "#num!")
NUMBER = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"
DRESSED_NUMBER = r"^[-+'($€£ ]*[0-9][0-9.,' ]*([%)$€£-]| [^ 0-9]{1,6})?$"  # 1,200, 12% or 3 ms
FEW_CATEGORIES = 20  # up to here, "2.4 GHz" and "5 GHz" are as good as any two names
TRUTH_VALUES = {"false": 0, "true": 1}


def piece(cells: pa.Array) -> Piece:
    """Numbers if the cells plainly are, so that a large file's text is never held whole."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        cells.slice(0, 20).cast(pa.float64(), safe=False)  # a cast that fails is slow
        values = cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return cells.cast(pa.string())
    return _compact(values)


def join(pieces: list[Piece]) -> Column:
    """One column from its pieces. Infinities are still in it."""
    if all(isinstance(part, np.ndarray) for part in pieces):
        return np.concatenate(pieces)
    cells = pa.chunked_array(
        [pa.array(part, from_pandas=True).cast(pa.large_string()) for part in pieces]
    )
    coded = cells.fill_null("").combine_chunks().dictionary_encode()
    codes = coded.indices.to_numpy()
    names = pd.Series(coded.dictionary, dtype="str")
    names = names.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-").str.strip()
    lower = names.str.lower()
    absent = lower.isin(NO_NUMBER)
    if (absent | lower.isin(TRUTH_VALUES)).all() and not (lower == "none").all():
        return _compact(lower.map(TRUTH_VALUES).to_numpy(float)[codes])
    if (absent | lower.str.match(NUMBER)).all() and not absent.all():
        numbers = pc.cast(pa.array(lower.mask(absent)), pa.float64())
        return _compact(numbers.to_numpy(zero_copy_only=False)[codes])
    return _categories(names.mask(names == ""), codes)


def rejoin(column: pd.Series) -> Column:
    """The column as it would have been read without the rows that were taken out of it."""
    if column.dtype == "category":
        return join([pa.array(column.array).dictionary_decode()])
    return _compact(column.to_numpy(float))


def in_lower_case(column: pd.Series) -> pd.Categorical:
    names = pd.Series([*column.cat.categories.str.lower(), None], dtype="str")
    return _categories(names, column.cat.codes.to_numpy())  # a missing cell's code is -1


def stray_text(column: pd.Series, must_be_numbers: bool) -> int | None:
    """The position of a cell that keeps a column of numbers from being read as one."""
    names = column.cat.categories.str.lower()
    codes = column.cat.codes.to_numpy()
    absent = np.asarray(names.isin(NO_NUMBER))
    plain = np.asarray(names.str.match(NUMBER))
    measured = plain.any() or len(names) > FEW_CATEGORIES
    dressed = np.asarray(names.str.match(DRESSED_NUMBER)) & measured
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    if not must_be_numbers and 2 * counts[plain | dressed].sum() <= counts[~absent].sum():
        return None
    stray = np.flatnonzero(np.isin(codes, np.flatnonzero(~plain & ~absent)))
    return int(stray[0]) if len(stray) else None


def fingerprints(
    table: pd.DataFrame,
    columns: tuple[str, ...],
    prepared: Callable[[pd.Series], pd.Series] = lambda column: column,
) -> np.ndarray:
    """A 64-bit number for each row, equal where these columns are. Saved models hold some."""
    prints = np.zeros(len(table), np.uint64)
    for name in columns:
        prints *= np.uint64(1_000_003)
        prints ^= pd.util.hash_pandas_object(prepared(table[name]), index=False).to_numpy()
    return prints


def _categories(names: pd.Series, codes: np.ndarray) -> pd.Categorical:
    kinds = pd.Categorical(names)
    return pd.Categorical.from_codes(kinds.codes[codes], dtype=kinds.dtype)


def _compact(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    return whole if (whole == values).all() else values + 0.0  # adding zero turns -0.0 into 0.0
