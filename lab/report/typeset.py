"""A report's tables as files for a paper: LaTeX as shown, and CSV with the figures behind it."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from wsnlab.report.page import Table
from wsnlab.tables import write_csv

ESCAPES = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # after \\, these would be read as its arguments
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "\n": " ",
    }
)


def write_tables(tables: Mapping[str, tuple[Table, pd.DataFrame]], folder: Path) -> None:
    folder.mkdir()
    for name, (shown, figures) in tables.items():
        (folder / f"{name}.tex").write_text(latex(shown), encoding="utf-8")
        write_csv(figures, folder / f"{name}.csv")


def latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    header, *rows = (
        " & ".join(str(cell).translate(ESCAPES) for cell in row) + r" \\"
        for row in (table.header, *table.rows)
    )
    columns = "l" + "r" * (len(table.header) - 1)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
