"""A report's tables as files for a paper: LaTeX as shown, and CSV with the figures behind it."""

from pathlib import Path

from wsnlab.report.page import Best, Page, Table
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
        "±": r"$\pm$",
        "\n": " ",
    }
)


def write_tables(page: Page, folder: Path) -> None:
    folder.mkdir()
    for table in (table for section in page.sections for table in section.tables):
        if table.file:
            name, figures = table.file
            (folder / f"{name}.tex").write_text(latex(table), encoding="utf-8")
            write_csv(figures, folder / f"{name}.csv", exact=True)  # a p-value may be 1e-9


def latex(table: Table) -> str:
    """A `tabular` for the booktabs package."""
    header, *rows = (" & ".join(map(_cell, row)) + r" \\" for row in (table.header, *table.rows))
    columns = "l" * table.names + "r" * (len(table.header) - table.names)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", header, r"\midrule", *rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _cell(cell: object) -> str:
    text = str(cell).translate(ESCAPES)
    return rf"\textbf{{{text}}}" if isinstance(cell, Best) else text
