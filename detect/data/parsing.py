"""One file's header and cells, from delimited text, ARFF or Parquet."""

import csv
import io
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from wsnlab.detect.data.cells import NUMBER, Piece, piece
from wsnlab.detect.data.files import Source
from wsnlab.detect.data.formats import NSL_KDD
from wsnlab.detect.errors import DataError

SAMPLE_BYTES = 1 << 20
SAMPLE_LINES = 200
BLOCK_CHARACTERS = 1 << 22
COMMA_NUMBER = r"^\s*([+-]?\d+),(\d+([eE][+-]?\d+)?)\s*$"
THOUSANDS = r"^\s*[+-]?[1-9]\d{0,2}[.,]\d{3}\s*$"
AGAIN = "Obtain it again, or give another file."
PROTOCOLS = {"tcp", "udp", "icmp"}
UNREADABLE = (
    pa.ArrowException,
    OSError,
    EOFError,
    UnicodeError,
    csv.Error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    columns: list[list[Piece]]
    metadata: bytes | None = None  # what the simulator says of its columns

    def __len__(self) -> int:
        return sum(map(len, self.columns[0])) if self.columns else 0


@dataclass(frozen=True)
class Layout:
    header: list[str]
    skip: int  # the lines before the first row of data
    separator: str = ","
    quote: str = '"'
    decimal_comma: bool = False
    escape: str | bool = False


def parse(source: Source, notes: list[str]) -> Sheet:
    try:
        with source.open() as stream:
            sample = stream.read(SAMPLE_BYTES)
        if sample.startswith(b"PAR1"):
            sheet = _parquet(source)
        else:
            sheet = _text(source, _layout(source, sample, notes), notes)
    except UNREADABLE as error:
        cause = str(error)[:200].strip(". \n")
        raise DataError(f"{source} cannot be read as a table ({cause}). {AGAIN}") from error
    if not len(sheet):
        raise DataError(f"{source} has no rows of data. {AGAIN}")
    return sheet


def _parquet(source: Source) -> Sheet:
    with source.open() as stream:
        file = pa.parquet.ParquetFile(stream if stream.seekable() else stream.read_buffer())
        schema = file.schema_arrow
        if nested := [field.name for field in schema if pa.types.is_nested(field.type)]:
            raise DataError(f"{source}: column {nested[0]!r} holds lists. Save it without that.")
        columns: list[list[Piece]] = [[] for _ in schema]
        for batch in file.iter_batches():
            for column, cells in zip(columns, batch.columns, strict=True):
                column.append(piece(cells))
    return Sheet(schema.names, columns, (schema.metadata or {}).get(b"wsnlab"))


def _text(source: Source, layout: Layout, notes: list[str]) -> Sheet:
    columns: list[list[Piece]] = [[] for _ in layout.header]
    skipped = 0
    for batch in _batches(source, layout):
        rows = _data_rows(batch, layout.header)
        skipped += len(batch) - len(rows)
        for name, column, cells in zip(layout.header, columns, rows.columns, strict=True):
            where = f"{source}: column {name.strip()!r}"
            part = piece(_with_points(cells, where) if layout.decimal_comma else cells)
            if isinstance(part, pa.Array):
                _refuse_swallowed_rows(part, layout, where)
            column.append(part)
    if skipped:
        notes.append(
            f"{source.name}: skipped {skipped:,} rows that are empty or repeat the header."
        )
    if layout.decimal_comma:
        notes.append(f"{source.name}: commas in numbers were read as decimal points.")
    return Sheet(layout.header, columns)


def _batches(source: Source, layout: Layout) -> Iterator[pa.RecordBatch]:
    # Escapes keep apart two labels that differ only in bytes that are not UTF-8.
    with io.TextIOWrapper(source.open(), "utf-8-sig", "backslashreplace") as text:
        line = sum(1 for _ in islice(text, layout.skip))
        while block := text.read(BLOCK_CHARACTERS):
            parts, quotes = [block], block.count(layout.quote)
            for rest in text:  # to the end of a row: the end of a line, outside quotes
                parts.append(rest)
                quotes += rest.count(layout.quote)
                if quotes % 2 == 0:
                    break
            block = "".join(parts)
            yield from _cells(source, layout, block, line).to_batches()
            line += block.count("\n")


def _cells(source: Source, layout: Layout, block: str, lines_before: int) -> pa.Table:
    names = [str(position) for position in range(len(layout.header))]
    content, ragged = block.encode(), []

    def judge(row: pa.csv.InvalidRow) -> str:
        if row.text.strip(" \t,;|") and not row.text.startswith(("#", "%")):
            ragged.append(row)
        return "error" if ragged else "skip"

    try:
        return pa.csv.read_csv(
            pa.BufferReader(content),
            pa.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            pa.csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=layout.quote,
                escape_char=layout.escape,
                newlines_in_values=True,
                invalid_row_handler=judge,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        row = ragged[0]
        line = lines_before + 1 + block.count("\n", 0, f"\n{block}\n".find(f"\n{row.text}\n"))
        raise DataError(
            f"{source}: line {line:,} has {row.actual_columns} cells, where the table has "
            f"{len(names)}: {row.text[:60]!r}. Mend or remove it, "
            "or if the file is cut off, obtain it again."
        ) from error


def _data_rows(batch: pa.RecordBatch, header: list[str]) -> pa.RecordBatch:
    """Without empty rows, and the headers that joining files end to end leaves behind."""

    def idle(position: int) -> pa.Array:
        name = header[position]
        blank = pa.array([None, " ", name, name.strip(), f"\ufeff{name}"])
        return pc.is_in(batch.column(position), blank)

    if not idle(0).true_count:
        return batch
    return batch.filter(pc.invert(reduce(pc.and_, map(idle, range(len(header))))))


def _refuse_swallowed_rows(cells: pa.Array, layout: Layout, where: str) -> None:
    broken = cells.filter(pc.match_substring(cells, "\n"))
    marks = pc.max(pc.count_substring(broken, layout.separator)).as_py()
    if marks and marks >= len(layout.header) - 1:
        raise DataError(f"{where} has a quote that is not closed, and hides the rows after it.")


def _with_points(cells: pa.Array, where: str) -> pa.Array:
    doubtful = pc.and_(pc.match_substring(cells, "."), pc.match_substring_regex(cells, THOUSANDS))
    if doubtful.true_count:
        raise DataError(
            f"{where} has {cells.filter(doubtful)[0].as_py()!r}, in a file with decimal commas. "
            "Save it with one decimal mark and no thousands separators."
        )
    return pc.replace_substring_regex(cells, COMMA_NUMBER, r"\1.\2")


def _layout(source: Source, sample: bytes, notes: list[str]) -> Layout:
    if b"\0" in sample:
        raise DataError(f"{source} is neither UTF-8 text nor Parquet. Save it as CSV UTF-8.")
    text = sample.decode("utf-8-sig", "backslashreplace")
    lines = io.StringIO(text, newline="").readlines()
    if not text.strip():
        raise DataError(f"{source} is empty. {AGAIN}")
    if re.search(r"(?im)^\s*@relation\b", text[:10_000]):
        return _arff(source, lines)
    # The separator gives the most rows of one width. Commas come last: they may be decimal marks.
    splits = {mark: _split(lines[:SAMPLE_LINES], mark) for mark in "\t;|,"}
    separator = max(splits, key=lambda mark: _usual_width(splits[mark])[1])
    width, _ = _usual_width(splits[separator])
    full = [row for row in splits[separator] if len(row[2]) == width]
    if not full and lines[0].strip(' "\r\n').lower() == "predicted":  # enough for `score`
        return Layout(["predicted"], 1)
    if not full:
        raise DataError(f"{source} has one column. Separate them by commas, semicolons or tabs.")
    used = sum(any(cells[i].strip() for _, _, cells in full) for i in range(width))
    start, end, first = next((row for row in full if _is_filled(row[2], used)), full[0])
    if any(line.strip(" \r\n\t,;|") for line in lines[:start]):
        notes.append(
            f"{source.name}: skipped the text above line {start + 1}, where the table starts."
        )
    decimal_comma = separator != "," and any(
        re.match(COMMA_NUMBER, cell) and not re.match(THOUSANDS, cell)
        for _, _, cells in full
        for cell in cells
    )
    numbers = [cell for cell in first if re.match(NUMBER, cell.strip().replace(",", "."))]
    if 2 * len(numbers) >= used and (names := _nsl_kdd_names([row[2] for row in full])):
        # A true row repeats zeros. A line that does not is a header that pandas made up.
        skip = end if len(set(first)) == width else start
        if skip == end:
            notes.append(f"{source.name}: line {end} was taken as a header, not as a row.")
        return Layout(names, skip, separator, decimal_comma=decimal_comma)
    counted = len(numbers) > 1 and numbers == [str(n) for n in range(len(numbers))]
    if 2 * len(numbers) >= used and not counted:
        raise DataError(
            f"{source} has no header that fits its {width} columns: line {start + 1} holds "
            "numbers. Put a line above it that names each column."
        )
    return Layout(first, end, separator, decimal_comma=decimal_comma)


def _is_filled(cells: list[str], used: int) -> bool:
    """Unlike a title, a header names most columns, or all but the index that pandas saved."""
    filled = [bool(cell.strip()) for cell in cells]
    return 2 * sum(filled) > used or all(filled[1:])


def _split(lines: list[str], separator: str) -> list[tuple[int, int, list[str]]]:
    """Each row that is not empty: the line it starts on, the one after it, and its cells."""
    reader = csv.reader(lines, delimiter=separator)
    rows, start = [], 0
    for cells in reader:
        if any(cell.strip() for cell in cells):
            rows.append((start, reader.line_num, cells))
        start = reader.line_num
    return rows


def _usual_width(rows: list[tuple[int, int, list[str]]]) -> tuple[int, int]:
    widths = Counter(len(cells) for _, _, cells in rows if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (0, 0)


def _nsl_kdd_names(rows: list[list[str]]) -> list[str] | None:
    """NSL-KDD's text files have no header, and are known by their width and protocol column."""
    for index in (0, 1):  # pandas may have saved its index in front
        width = len(rows[0]) - index
        if 41 <= width <= 44 and PROTOCOLS & {row[index + 1].strip().lower() for row in rows}:
            return [*[""] * index, *(*NSL_KDD.columns, "")[:width]]
    return None


def _arff(source: Source, lines: list[str]) -> Layout:
    header = []
    for number, line in enumerate(lines, 1):
        if found := re.match(r"""(?i)\s*@attribute\s+('[^']*'|"[^"]*"|\S+)""", line):
            header.append(found[1].strip("'\""))
        elif line.strip().lower() == "@data" and header:
            # Either quote is allowed. WEKA writes single ones, and we write double.
            double = any(re.match(r'([^%\']*[{,])?\s*"', each) for each in lines[: number + 50])
            return Layout(header, number, quote='"' if double else "'", escape="\\")
    raise DataError(f"{source} is ARFF, but lacks its @attribute lines or its @data line.")
