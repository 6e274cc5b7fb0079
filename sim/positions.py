"""Reads where the nodes stand from a user's table."""

import csv
import re
from pathlib import Path
from statistics import fmean

TOTAL = re.compile(r"(grand |sub-?)?(total|sum)s?\W*")
MEAN = re.compile(r"(mean|average|avg)s?\W*")


def read_positions(path: Path) -> list[tuple[float, float]]:
    """The x and y columns of a table, a node a row."""
    try:
        lines = path.read_text(encoding="utf-8-sig").lower().splitlines()
    except (OSError, UnicodeError) as error:
        raise ValueError(f"cannot read {path} as UTF-8 text ({error})") from error
    for start, line in enumerate(lines):
        separator = next((mark for mark in "\t;," if mark in line), " ")
        rows = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
        header = [re.sub(r"[(\[]m[)\]]", "", name).strip() for name in next(rows)]
        if header.count("x") == header.count("y") == 1:
            break
    else:
        raise ValueError(f"{path} needs a header row with one column x and one column y")
    points: list[tuple[float, float]] = []
    mean_at = None
    for number, row in enumerate(rows, start + 2):
        cells = [cell.strip() for cell in row]
        if not any(cells) or any(map(TOTAL.fullmatch, cells)):
            continue
        try:
            named = dict(zip(header, cells, strict=True))
            x, y = (_number(named[name], separator) for name in "xy")
        except ValueError:
            raise ValueError(
                f"{path}, line {number}, reads {lines[number - 1]!r:.60}. "
                f"It needs {len(header)} cells, with numbers such as -1250.5 for x and y"
            ) from None
        if any(map(MEAN.fullmatch, cells)):
            mean_at = len(points)
        points.append((x, y))
    # A node may have "average" soil, so a row of means must be last, and hold the means.
    if mean_at == len(points) - 1 and _is_centre(*points[-1], points[:-1]):
        points.pop()
    if not points:
        raise ValueError(f"{path} has no rows. Add one for each node")
    return points


def _is_centre(x: float, y: float, points: list[tuple[float, float]]) -> bool:
    """Whether this is the mean of the points, perhaps rounded to whole metres."""
    return len(points) > 1 and all(
        abs(fmean(axis) - given) <= 0.5
        for axis, given in zip(zip(*points, strict=True), (x, y), strict=True)
    )


def _number(cell: str, separator: str) -> float:
    """Outside a semicolon file, a comma before three digits may mark thousands, so is refused."""
    ambiguous = separator != ";" and re.search(r",\d{3}\s*$", cell)
    number = float(cell if ambiguous else cell.replace(",", "."))
    if not abs(number) <= 1e9:
        raise ValueError(cell)
    return number
