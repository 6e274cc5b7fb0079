"""Several files as one table, with standard column names and every row."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd
import pyarrow as pa

from wsnlab.detect.data.cells import fingerprints
from wsnlab.detect.data.files import Source
from wsnlab.detect.data.formats import FORMATS, OWN_TABLE, Format
from wsnlab.detect.data.recognition import SAVED_INDEX, key, nsl_kdd_names, plain, recognise
from wsnlab.detect.errors import DataError
from wsnlab.detect.notes import note
from wsnlab.tables import TableError, frame_sheet, read_sheet
from wsnlab.tables.columns import Piece, join


@dataclass(frozen=True)
class Joined:
    table: pd.DataFrame
    format: Format
    headings: dict[str, str]  # standard name -> the name in the first file
    sources: list[Source]
    file: np.ndarray  # for each row, its place in `sources`

    def column(self, wanted: str) -> str | None:
        """The standard name of the column that a user means, however either is spelt."""
        for spelt in (plain, key):
            for name, heading in self.headings.items():
                if spelt(wanted) in (spelt(name), spelt(heading)):
                    return name
        return None

    def where(self, row: int) -> str:
        file = self.file[row]
        return f"{self.sources[file].name}, data row {row - np.searchsorted(self.file, file) + 1:,}"


def load(sources: list[Source], formats: Collection[Format] = FORMATS.values()) -> Joined:
    """The columns of a table in one of `formats` are renamed. Any other keeps its own names."""
    pieces: dict[str, list[Piece]] = {}
    known, headings, sizes = OWN_TABLE, {}, list[int]()
    for source in sources:
        try:
            if source.frame is None:
                sheet = read_sheet(source.path, source.member, nsl_kdd_names)
            else:
                sheet = frame_sheet(source.frame)
        except TableError as error:
            raise DataError(str(error)) from error
        note(*(f"{source.name}: {text}." for text in sheet.notes))
        roles = sheet.metadata.get(b"wsnlab")
        found, names = recognise(sheet.header, roles, str(source), formats)
        if not sizes:
            known, headings = found, dict(zip(names, sheet.header, strict=True))
            pieces = {name: [] for name in names}
        odd = [name for name in sorted({*names} ^ {*pieces}) if not SAVED_INDEX.fullmatch(name)]
        if odd:
            raise DataError(
                f"{sources[0]} and {source} have different columns: only one has "
                f"{', '.join(odd[:5])}. Name files of one layout."
            )
        sizes.append(sheet.rows)
        columns = dict(zip(names, sheet.columns, strict=True))
        for name, parts in pieces.items():
            parts += columns.pop(name, []) or [np.full(sizes[-1], np.nan)]
        del sheet

    table, infinite = {}, 0
    for name in list(pieces):
        column = join(pieces.pop(name))
        if isinstance(column, np.ndarray) and column.dtype.kind == "f":
            if SAVED_INDEX.fullmatch(name) and np.isnan(column).all():
                del headings[name]  # a separator at the end of each line
                continue
            endless = np.isinf(column)
            column[endless] = np.nan
            infinite += int(endless.sum())
        table[name] = column
    pa.default_memory_pool().release_unused()
    if infinite:
        note(f"{infinite:,} infinite values were read as missing.")
    if len(sources) > 1:
        each = (f"{source.name} ({size:,})" for source, size in zip(sources, sizes, strict=True))
        note(f"The rows are those of {', '.join(each)}, in that order.")
    file = np.repeat(np.arange(len(sources)), sizes)
    return Joined(pd.DataFrame(table, copy=False), known, headings, sources, file)


def refuse_repeated_files(loaded: Joined, features: tuple[str, ...]) -> None:
    """A copy or an excerpt of another file would count its rows twice."""
    if len(loaded.sources) == 1:
        return
    prints = fingerprints(loaded.table, features)
    parts = np.split(prints, np.flatnonzero(np.diff(loaded.file)) + 1)
    distinct = dict(enumerate(map(pd.unique, parts)))
    # Files of a few coarse columns share all their rows by chance, so most rows must differ.
    varied = [(file, rows) for file, rows in distinct.items() if len(rows) > len(parts[file]) / 2]
    for (inner, some), (outer, rows) in permutations(varied, 2):
        if some[0] in rows and np.isin(some, rows).all():
            raise DataError(
                f"Every row of {loaded.sources[inner]} is also in {loaded.sources[outer]}. "
                "Name the files to read, without one of these."
            )
