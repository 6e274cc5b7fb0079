"""How results look in a notebook."""

from __future__ import annotations

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from wsnlab.replay.page import TEACHERS_FILE, framed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ROWS = 20


@dataclass(frozen=True)
class Picture:
    png: bytes
    caption: str

    @classmethod
    def of(cls, figure: Figure, caption: str) -> Picture:
        file = io.BytesIO()
        figure.savefig(file, format="png", dpi=110)
        return cls(file.getvalue(), caption)

    def _repr_html_(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        return f'<img style="max-width:100%" alt="{escape(self.caption)}" src="{source}">'


def result_html(folder: Path, summary: Mapping[str, Any]) -> str:
    """The pages in an output folder, and the summary where there is no report to stand for it."""
    parts = [f"<p>Written to <code>{escape(str(folder))}</code></p>"]
    if not (folder / "report.html").is_file():
        parts += _tables(summary)
        if (folder / "rounds.csv").is_file():
            parts += [picture._repr_html_() for picture in _curves(folder / "rounds.csv")]
    pages = [folder / name for name in ("report.html", TEACHERS_FILE)]
    parts += [framed(page.read_text(encoding="utf-8")) for page in pages if page.is_file()]
    return "\n".join(parts)


def _tables(summary: Mapping[str, Any]) -> list[str]:
    facts = {name: value for name, value in summary.items() if isinstance(value, str | int | float)}
    tables = [pd.DataFrame([facts], [""])]
    for name in ("classes", "predicted"):
        if isinstance(entries := summary.get(name), dict):
            rows = [each if isinstance(each, dict) else {"rows": each} for each in entries.values()]
            tables.append(pd.DataFrame(rows, list(entries)).rename_axis(columns=name))
    if "results" in summary:
        tables.append(pd.DataFrame(summary["results"]))
    return [table.to_html(max_rows=MOST_ROWS, border=0) for table in tables]


def _curves(path: Path) -> list[Picture]:
    from wsnlab.report.network import curves
    from wsnlab.report.page import drawing

    pictures = []
    for plot in curves(pd.read_csv(path)):
        with drawing(plot.size) as figure:
            plot.draw(figure.add_subplot())
            pictures.append(Picture.of(figure, plot.caption))
    return pictures
