"""From cells to columns: numbers where they are numbers, and categories elsewhere."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa

Piece: TypeAlias = np.ndarray | pa.Array  # part of a column: numbers, or text still to be judged

# Missing only among numbers: among words, "None" or "NA" may be a class or a category.
NO_NUMBER = ("", "na", "n/a", "nan", "-nan", "null", "none", "?", "-", "#n/a", "#div/0!", "#num!")
NUMBER = r"^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"
HEXADECIMAL = r"^0x0*[0-9a-f]{1,13}$"  # a longer one would lose digits
TRUTH_VALUES = {"false": 0, "true": 1}


def piece(cells: pa.Array) -> Piece:
    """Numbers if the cells plainly are, so that a large file's text is never held whole."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_decode()
    try:
        cells.slice(0, 20).cast(pa.float64(), safe=False)  # a cast that fails is slow
        return compact(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return cells.cast(pa.string())


def join(pieces: list[Piece]) -> np.ndarray | pd.Categorical:
    """One column from its pieces. Infinities are still in it."""
    if all(isinstance(part, np.ndarray) for part in pieces):
        return np.concatenate(pieces)
    cells = [pa.array(part, from_pandas=True).cast(pa.large_string()) for part in pieces]
    coded = pa.concat_arrays(cells).fill_null("").dictionary_encode()
    codes = coded.indices.to_numpy()
    names = pd.Series(coded.dictionary, dtype="str")
    names = names.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-").str.strip()
    lower = names.str.lower()
    absent = lower.isin(NO_NUMBER)
    if (absent | lower.isin(TRUTH_VALUES)).all() and not (lower == "none").all():
        return compact(lower.map(TRUTH_VALUES).to_numpy(float)[codes])
    numbers = lower.where(lower.str.match(NUMBER)).astype(float)
    numbers = numbers.fillna(lower[lower.str.match(HEXADECIMAL)].map(float.fromhex).astype(float))
    if (absent | numbers.notna()).all() and not absent.all():
        return compact(numbers.to_numpy()[codes])
    # Among words, 0, 0.0 and 0x00 are one category.
    exact = numbers.abs() < 2**53
    names[exact] = pa.array(numbers[exact] + 0.0).cast(pa.string()).to_pylist()
    return categories(names.mask(names == ""), codes)


def categories(names: pd.Series, codes: np.ndarray) -> pd.Categorical:
    """The column whose cells are `names[codes]`. Equal names become one category."""
    kinds = pd.Categorical(names)
    return pd.Categorical.from_codes(kinds.codes[codes], dtype=kinds.dtype)


def compact(values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int32)
    return whole if (whole == values).all() else values + 0.0  # adding zero turns -0.0 into 0.0
