"""Reads where the nodes stand from a user's table."""

import re
from pathlib import Path

import numpy as np

TOTAL = r"(grand |sub-?)?(total|sum)s?\W*"
MEAN = r"(mean|average|avg)s?\W*"
ID_COLUMNS = ("id", "nodeid", "moteid", "node", "mote")  # the first that a table has is taken


def read_positions(path: Path) -> tuple[list[tuple[float, float]], list[str] | None]:
    """The x and y columns of a table, a node a row; and the nodes' ids, if it has any.

    A survey may list a node whose place is not known. A row with an id but neither x nor y is
    left out.
    """
    import pandas as pd  # only now, so that other scenarios are checked without it

    from wsnlab.tables import TableError, read_table

    try:
        table = read_table(path, _without_header)
    except TableError as error:
        raise ValueError(str(error).removesuffix(".")) from error
    header = [re.sub(r"^#|[(\[]m[)\]]", "", name.lower()).strip() for name in table]
    if not header.count("x") == header.count("y") == 1:
        raise ValueError(f"{path} needs a header row with one column x and one column y")
    cells = table.set_axis(header, axis=1).astype("str")

    def says(pattern: str) -> pd.Series:
        return cells.apply(lambda column: column.str.fullmatch(pattern, case=False)).any(axis=1)

    cells = cells[~says(TOTAL)]
    plain = [re.sub(r"[\W_]", "", name) for name in header]
    named_by = next((plain.index(name) for name in ID_COLUMNS if name in plain), None)
    if named_by is not None:
        cells = cells.dropna(subset=["x", "y"], how="all")
    points = cells[["x", "y"]].map(_number).to_numpy(float)
    if (wrong := cells.index[~(np.abs(points) <= 1e9).all(axis=1)]).size:
        x, y = cells.loc[wrong[0], ["x", "y"]]
        raise ValueError(
            f"{path}, data row {wrong[0] + 1}, has {x!r:.30} for x and {y!r:.30} for y. "
            "Write numbers such as -1250.5"
        )
    # A node may have "average" soil, so a row of means must be last, and hold the rounded means.
    if len(points) > 2 and says(MEAN).iloc[-1]:
        is_centre = np.abs(points[:-1].mean(axis=0) - points[-1]).max() <= 0.5
        points = points[:-1] if is_centre else points
    if not len(points):
        raise ValueError(f"{path} has no rows. Add one for each node")
    ids = None if named_by is None else list(map(node_id, cells.iloc[: len(points), named_by]))
    return [(x, y) for x, y in points.tolist()], ids


def node_id(cell: object) -> str:
    """One spelling for an id, however a table has it: 7 and 7.0 are one node, as are A1 and a1."""
    return re.sub(r"^(\d+)\.0$", r"\1", str(cell)).casefold()


def _number(cell: str) -> float:
    """A comma is a decimal mark, unless it could mark thousands."""
    try:
        return float(re.sub(r",(?!\d{3}$)", ".", str(cell)))
    except ValueError:
        return np.nan


def _without_header(rows: list[list[str]]) -> tuple[list[str], bool] | None:
    """Two columns are x and y. Three are id, x and y, unless the first could be a coordinate."""
    rows = [row for row in rows if not row[0].startswith("#")]
    widths, first = (
        set(map(len, rows)),
        np.array([_number(row[0]) for row in rows]),
    )
    if widths == {2} and rows[0] != ["0", "1"]:  # which may be a header that pandas made up
        return ["x", "y"], False
    counts = set(first) <= set(range(2 * len(rows))) and len(set(first)) == len(rows)
    if (
        widths == {3}
        and rows[0] != ["0", "1", "2"]
        and (counts or all(row[0][:1].isalpha() for row in rows))
    ):
        return ["id", "x", "y"], False
    return None
