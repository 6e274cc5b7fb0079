"""Read and write tables. This package knows nothing of labels, datasets or networks."""

from wsnlab.tables.reading import frame_sheet, opened, read_sheet, read_table
from wsnlab.tables.sheet import TableError
from wsnlab.tables.writing import write_csv

__all__ = ["TableError", "frame_sheet", "opened", "read_sheet", "read_table", "write_csv"]
