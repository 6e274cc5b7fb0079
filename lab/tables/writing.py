"""Write result tables as CSV that a spreadsheet opens safely."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_csv(table: pd.DataFrame, path: Path, exact: bool = False) -> None:
    """Fractions get 6 decimals, unless `exact`. Text that would run as a formula gets a `'`."""
    columns = {}
    for name, values in (table if exact else table.round(6)).items():
        if not pd.api.types.is_numeric_dtype(values):
            values = values.astype("category").cat.rename_categories(_as_text)
        columns[_as_text(name)] = values
    pyarrow.csv.write_csv(pa.table(columns), path)


def _as_text(value: object) -> str:
    risky = isinstance(value, str) and value.startswith(FORMULA_STARTS)
    return f"'{value}" if risky else str(value)
