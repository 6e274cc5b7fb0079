"""Text with a row on each line: CSV and its kin, and Zeek's logs."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wsnlab.tables.sheet import (
    SAMPLE_ROWS,
    Namer,
    Row,
    Sheet,
    TableError,
    as_columns,
    find_header,
    is_number,
    usual_rows,
)

BLOCK_CHARACTERS = 1 << 22
COMMA_NUMBER = r"^\s*([+-]?\d+),(\d+([eE][+-]?\d+)?)\s*$"
THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$"


def read_delimited(text: TextIO, sample: str, namer: Namer | None) -> Sheet:
    """`sample` is the start of `text`."""
    top = "".join(islice(StringIO(sample, newline=None), SAMPLE_ROWS))
    if fields := re.search(r"(?m)^#fields\t(.*)", top):
        return _zeek(text, fields[1], top.count("\n", 0, fields.end()) + 1)
    separator = max("\t;|, ", key=lambda mark: _fit(top, mark))
    separator = separator if _fit(top, separator) else ","
    rows = _with_spaced_header(_split(top, separator), separator)
    sheet, line = find_header(rows, namer)
    decimal_comma = separator != "," and any(
        re.match(COMMA_NUMBER, cell) and not re.match(THOUSANDS, cell)
        for _, cells in rows
        for cell in cells
    )
    sheet.notes += ["commas in numbers were read as decimal points"] * decimal_comma
    for before, block in _blocks(text, line):
        columns = _columns(block, before, separator, len(sheet.header))
        if '"' in block:
            _refuse_open_quote(columns, separator)
        sheet.add_text([_with_points(cells) for cells in columns] if decimal_comma else columns)
    return sheet


def _zeek(text: TextIO, fields: str, line: int) -> Sheet:
    """Zeek quotes nothing. IoT-23 adds its labels after three spaces, in place of a tab."""
    gap = "   " if "   " in fields else "\t"
    sheet = Sheet(fields.replace(gap, "\t").split("\t"))
    for before, block in _blocks(text, line):
        block = re.sub(r"\n#.*", "\n", f"\n{block}").replace(gap, "\t").replace('"', "'")
        sheet.add_text(_columns(block, before - 1, "\t", len(sheet.header)))
    return sheet


def _fit(top: str, separator: str) -> float:
    """How many rows it gives of one width. Spaces count less: they also stand between words."""
    rows = _split(top, separator)
    usual = usual_rows(rows)
    if separator != " " or not usual:
        return len(usual)
    # One column of names is no table, nor is "predicted" above "Class 1" and "Class 2".
    numbered = [any(map(is_number, cells)) for _, cells in usual]
    return 0 if not any(numbered) or (numbered[0] and len(rows[0][1]) == 1) else len(usual) / 2


def _with_spaced_header(rows: list[Row], separator: str) -> list[Row]:
    """Above numbers that tabs or spaces separate, a header may be typed with spaces, or a #."""
    first = next(iter(usual_rows(rows)), rows[0])
    index = rows.index(first)
    if index and separator.isspace() and any(map(is_number, first[1])):
        line, cells = rows[index - 1]
        if len(names := " ".join(cells).lstrip("#%").split()) == len(first[1]):
            return [*rows[: index - 1], (line, names), *rows[index:]]
    return rows


def _split(block: str, separator: str, before: int = 0) -> list[Row]:
    """The rows that are not empty. `before` is the number of lines above the block."""
    if separator == " ":
        block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
    reader = csv.reader(StringIO(block), delimiter=separator, skipinitialspace=True)
    return [(before + reader.line_num, cells) for cells in reader if any(map(str.strip, cells))]


def _blocks(text: TextIO, skip: int) -> Iterator[tuple[int, str]]:
    """Whole rows, a few megabytes at a time, each time with the number of lines above them."""
    line = len(list(islice(text, skip)))
    while block := text.read(BLOCK_CHARACTERS):
        parts, quotes = [block], block.count('"')
        for rest in text:  # to the end of a line that is outside quotes
            parts.append(rest)
            quotes += rest.count('"')
            if quotes % 2 == 0:
                break
        block = "".join(parts)
        yield line, block
        line += block.count("\n")


def _columns(block: str, before: int, separator: str, width: int) -> list[pa.Array]:
    """Arrow is fast on a tidy block. The csv module takes any other, and can name a bad line."""
    spaced_quotes = '"' in block and f'{separator} "' in block  # Arrow would keep those quotes
    if separator != " " and not spaced_quotes:
        content, types = block.encode(), dict.fromkeys(map(str, range(width)), pa.string())
        with suppress(pa.ArrowInvalid):
            table = pa.csv.read_csv(
                pa.BufferReader(content),
                pa.csv.ReadOptions(column_names=types, block_size=len(content), use_threads=False),
                pa.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
                pa.csv.ConvertOptions(
                    column_types=types, null_values=[""], strings_can_be_null=True
                ),
            )
            return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]
    return as_columns(_split(block, separator, before), width)


def _refuse_open_quote(columns: list[pa.Array], separator: str) -> None:
    """In any other column than the last, it leaves its row with too few cells."""
    broken = columns[-1].filter(pc.match_substring(columns[-1], "\n"))
    if len(broken) and pc.max(pc.count_substring(broken, separator)).as_py() >= len(columns) - 1:
        raise TableError("its last column has a quote that is not closed, and hides rows. Mend it.")


def _with_points(cells: pa.Array) -> pa.Array:
    doubtful = pc.and_(pc.match_substring(cells, "."), pc.match_substring_regex(cells, THOUSANDS))
    if doubtful.true_count:
        raise TableError(
            f"it has {cells.filter(doubtful)[0].as_py()!r} beside decimal commas. "
            "Save it with one decimal mark and no thousands separators."
        )
    return pc.replace_substring_regex(cells, COMMA_NUMBER, r"\1.\2")
