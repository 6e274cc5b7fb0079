"""Open a file, and give it to the reader for its kind."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from wsnlab.tables.arff import read_arff
from wsnlab.tables.columns import join
from wsnlab.tables.delimited import read_delimited
from wsnlab.tables.sheet import SAMPLE_ROWS, Namer, Sheet, TableError, as_columns, find_header

SAMPLE_BYTES = 1 << 20
AGAIN = "Obtain it again, or give another file."
DAMAGED = (OSError, EOFError, UnicodeError, csv.Error, lzma.LZMAError, zipfile.error, zlib.error)
# The start of a file, and why that is no table.
NO_TABLES = {
    r'[\s,;|"]*$': f"it is empty. {AGAIN}",
    r"version https://git-lfs": "it is a Git LFS pointer, not the data. Run `git lfs pull`.",
    r"(?i)\s*<(!doctype )?html": "it is a web page, not the data. Download the raw file.",
    r"[^\0]*+\0": "it is neither UTF-8 text, a workbook nor Parquet. Save it as CSV UTF-8.",
}


def read_table(path: Path | str, namer: Namer | None = None) -> pd.DataFrame:
    """Read delimited text, a workbook, a Zeek log, ARFF or Parquet, perhaps compressed.

    Parameters
    ----------
    path
        The file. If it is no table, `TableError` says why.
    namer
        Names the columns of a file that has no header. Without it, such a file is refused.

    Examples
    --------
    >>> read_table("links.csv.gz")["rssi"].mean()  # doctest: +SKIP
    """
    sheet = read_sheet(Path(path), namer=namer)
    return pd.DataFrame(dict(enumerate(map(join, sheet.columns)))).set_axis(sheet.header, axis=1)


def read_sheet(path: Path, member: str | None = None, namer: Namer | None = None) -> Sheet:
    """A table with its columns still in pieces, so that several files can be joined."""
    name = f"{path}:{member}" if member else path
    try:
        sheet = _sheet(path, member, namer)
    except TableError as error:
        raise TableError(f"{name}: {error}") from None
    except (*DAMAGED, pa.ArrowException, CalamineError) as error:
        cause = str(error)[:200].strip(". \n")
        raise TableError(f"{name} cannot be read as a table ({cause}). {AGAIN}") from error
    if not sheet.rows:
        raise TableError(f"{name} has no rows of data. {AGAIN}")
    return sheet


def frame_sheet(frame: pd.DataFrame) -> Sheet:
    """A DataFrame, as if it had been saved without its index."""
    if frame.empty:
        raise TableError("The DataFrame has no rows of data. Give one that has.")
    sheet = Sheet([str(name) for name in frame.columns])
    mixed = frame.dtypes.eq(object).tolist()
    columns = (
        frame.iloc[:, k].astype("str") if mixed[k] else frame.iloc[:, k] for k in range(len(mixed))
    )
    sheet.add([pa.table({"": column})[0].combine_chunks() for column in columns])
    return sheet


def opened(path: Path, member: str | None = None) -> pa.NativeFile:
    """The uncompressed bytes of a file, or of a member of a zip archive."""
    if member:
        try:
            return pa.BufferReader(zipfile.Path(path, member).read_bytes())
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise TableError(f"it cannot be opened ({error}). Unzip it.") from error
    if path.suffix == ".xz":
        return pa.BufferReader(lzma.decompress(path.read_bytes()))
    return pa.input_stream(str(path))


def _sheet(path: Path, member: str | None, namer: Namer | None) -> Sheet:
    with opened(path, member) as stream:
        start = stream.read(SAMPLE_BYTES)
    with opened(path, member) as stream:
        if start.startswith(b"PAR1"):
            return _parquet(stream)
        if start.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
            return _workbook(stream, namer)
        sample = start.decode("utf-8-sig", "backslashreplace")
        for pattern, problem in NO_TABLES.items():
            if re.match(pattern, sample):
                raise TableError(problem)
        # Escapes keep apart two words that differ only in bytes that are not UTF-8.
        text = io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace")
        if re.search(r"(?im)^[ \t]*@relation\b", sample[:100_000]):
            return read_arff(text)
        return read_delimited(text, sample, namer)


def _parquet(stream: pa.NativeFile) -> Sheet:
    file = pa.parquet.ParquetFile(stream if stream.seekable() else stream.read_buffer())
    schema = file.schema_arrow
    if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
        raise TableError(f"column {nested[0]!r} holds lists. Save it without that.")
    sheet = Sheet(schema.names, metadata=schema.metadata or {})
    for batch in file.iter_batches():
        sheet.add(batch.columns)
    return sheet


def _workbook(stream: pa.NativeFile, namer: Namer | None) -> Sheet:
    book, filled = CalamineWorkbook.from_filelike(io.BytesIO(stream.read())), {}
    for name in book.sheet_names:
        values = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
        texts = ([re.sub(r"^(-?\d+)\.0$", r"\1", str(value)) for value in row] for row in values)
        if rows := [(line, cells) for line, cells in enumerate(texts, 1) if any(cells)]:
            filled[name] = rows
    # A sheet with one cell in each row holds remarks, unless it is the only one.
    tables = [n for n, rows in filled.items() if any(len(c) - c.count("") > 1 for _, c in rows)]
    if len(tables := tables or list(filled)) != 1:
        raise TableError(
            f"it has {len(tables)} sheets with data {tables}. Save each table as a file of its own."
        )
    rows = filled.pop(tables[0])
    sheet, above = find_header(rows[:SAMPLE_ROWS], namer)
    sheet.add_text(as_columns((row for row in rows if row[0] > above), len(sheet.header)))
    sheet.notes += [f"the sheet {name!r} has only one column, and was not read" for name in filled]
    return sheet
