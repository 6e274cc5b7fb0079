"""A file's header and cells, and how rows of text become them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wsnlab.tables.columns import NO_NUMBER, NUMBER, Piece, piece

Row: TypeAlias = tuple[int, list[str]]  # the line on which it ends, counted from 1, and its cells
# Gets the first rows of a table whose top row holds numbers. If it knows the table, it gives the
# columns' names, and whether that top row is a header to skip.
Namer: TypeAlias = Callable[[list[list[str]]], tuple[list[str], bool] | None]

SAMPLE_ROWS = 200


class TableError(ValueError):
    """A file cannot be read as a table. The message names the cause and the fix."""


@dataclass
class Sheet:
    header: list[str]
    notes: list[str] = field(default_factory=list)  # what was skipped or assumed
    metadata: dict[bytes, bytes] = field(default_factory=dict)  # of a Parquet file
    columns: list[list[Piece]] = field(init=False)
    rows: int = 0

    def __post_init__(self) -> None:
        self.columns = [[] for _ in self.header]

    def add(self, cells: list[pa.Array]) -> None:
        """Append rows, given as an array for each column."""
        self.rows += len(cells[0])
        for column, part in zip(self.columns, cells, strict=True):
            column.append(piece(part))

    def add_text(self, cells: list[pa.Array]) -> None:
        """Append rows, but not empty ones, nor the headers left by joining files end to end."""

        def idle(position: int) -> pa.Array:
            name = self.header[position]
            return pc.is_in(pc.utf8_trim(cells[position], " \ufeff"), pa.array([None, "", name]))

        if idle(0).true_count:
            wanted = pc.invert(reduce(pc.and_, map(idle, range(len(cells)))))
            cells = [part.filter(wanted) for part in cells]
            if wanted.false_count:
                self.notes.append("skipped rows that are empty or repeat the header")
        self.add(cells)


def as_columns(rows: Iterable[Row], width: int, missing: str = "") -> list[pa.Array]:
    """The rows' cells by column. A comment is skipped, and any other row must have this width."""
    kept = []
    for line, cells in rows:
        if len(cells) == width:
            kept.append(cells)
        elif not cells[0].startswith(("#", "%")):
            raise TableError(
                f"line {line:,} has {len(cells)} cells, where the table has {width}: "
                f"{cells!r:.60}. Mend or remove it, or if the file is cut off, obtain it again."
            )
    flat = pa.array(list(chain.from_iterable(kept)), pa.string())
    flat = pc.if_else(pc.equal(flat, missing), None, flat)
    return [flat.take(np.arange(start, len(flat), width)) for start in range(width)]


def is_number(cell: str) -> bool:
    return bool(re.match(NUMBER, cell.strip().lower().replace(",", ".")))


def usual_rows(rows: list[Row]) -> list[Row]:
    """The rows of the commonest width above one."""
    widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
    usual = max(widths, key=widths.__getitem__, default=0)
    return [row for row in rows if len(row[1]) == usual]


def find_header(rows: list[Row], namer: Namer | None) -> tuple[Sheet, int]:
    """An empty sheet with the header of these first rows, and the line that the data follows."""
    full = [(n, [cell.strip() for cell in cells]) for n, cells in usual_rows(rows) or rows]
    used = sum(map(any, zip(*(cells for _, cells in full), strict=True)))
    # Unlike a title, a header names most columns, or all but the index that pandas saved.
    filled = [(n, c) for n, c in full if 2 * (len(c) - c.count("")) > used or all(c[1:])]
    (line, top), *below = filled or full
    if len(below) > 1 and _names_only(below[0][1], [cells for _, cells in below[1:]]):
        (line, top), *below = below
    notes = [f"skipped the text above line {line}, where the table starts"] * (line > rows[0][0])

    numbers = [cell for cell in top if is_number(cell)]
    like_next = below and list(map(is_number, top)) == list(map(is_number, below[0][1]))
    if not numbers or (2 * len(numbers) < used and not like_next):
        return Sheet(top, notes), line
    if namer and (found := namer([cells for _, cells in rows])):
        notes += [f"line {line} was taken as a header, not as a row"] * found[1]
        return Sheet(found[0], notes), line if found[1] else line - 1
    if len(numbers) > 1 and numbers == [str(n) for n in range(len(numbers))]:  # as pandas names
        return Sheet(top, notes), line
    raise TableError(
        f"it has no header that fits its {len(top)} columns: line {line} holds numbers. "
        "Put a header row above it that names each column."
    )


def _names_only(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a second row is the header, under a title that is as wide as the table."""
    words = {c for c in cells if c.strip().lower() not in NO_NUMBER and not is_number(c)}
    unique = len(words) == len(cells) and words.isdisjoint(chain.from_iterable(below))
    return unique and any(map(is_number, below[0]))
