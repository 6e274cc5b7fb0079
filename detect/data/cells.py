"""What the cells of a column hold, and fingerprints of rows."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa

from wsnlab.tables.columns import NO_NUMBER, NUMBER, categories, compact, join

DRESSED_NUMBER = r"^[-+'($€£ ]*[0-9][0-9.,' ]*([%)$€£-]| [^ 0-9]{1,6})?$"  # 1,200, 12% or 3 ms
ADDRESS = r"^(\d+\.){3}\d+$"
FEW_CATEGORIES = 20  # up to here, "2.4 GHz" and "5 GHz" are as good as any two names


def rejoin(column: pd.Series) -> np.ndarray | pd.Categorical:
    """The column as it would have been read without the rows that were taken out of it."""
    if column.dtype == "category":
        return join([pa.array(column.array).dictionary_decode()])
    return compact(column.to_numpy(float))


def in_lower_case(column: pd.Series) -> pd.Categorical:
    names = pd.Series([*column.cat.categories.str.lower(), None], dtype="str")
    return categories(names, column.cat.codes.to_numpy())  # a missing cell's code is -1


def stray_text(column: pd.Series, must_be_numbers: bool) -> int | None:
    """The position of a cell that keeps a column of numbers from being read as one."""
    names = column.cat.categories.str.lower()
    codes = column.cat.codes.to_numpy()
    absent = np.asarray(names.isin(NO_NUMBER))
    plain = np.asarray(names.str.match(NUMBER))
    measured = plain.any() or len(names) > FEW_CATEGORIES
    numeric = plain | (names.str.match(DRESSED_NUMBER) & ~names.str.match(ADDRESS) & measured)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    # Among words, a single number stands for "does not apply", however often it occurs.
    mostly_numbers = numeric.sum() > 1 and 2 * counts[numeric].sum() > counts[~absent].sum()
    if not (must_be_numbers or mostly_numbers):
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
