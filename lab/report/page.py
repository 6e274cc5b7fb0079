"""A report: sections of text, tables and figures, written as one self-contained HTML file."""

import base64
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import jinja2
import matplotlib as mpl
import pandas as pd
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wsnlab.output import versions
from wsnlab.output.flags import with_flags
from wsnlab.output.progress import Progress
from wsnlab.report.style import STYLE


@dataclass(frozen=True)
class Plot:
    name: str  # of its files in figures/
    caption: str
    draw: Callable[[Axes], object]
    size: tuple[float, float] = (5.2, 3.7)  # inches


class Best(str):
    """A cell of a table that is set in bold."""

    bold = True


@dataclass(frozen=True)
class Table:
    """Without a header, a table is a list of facts."""

    rows: Sequence[Sequence[object]]
    header: Sequence[str] = ()
    names: int = 1  # the cells at the start of each row that name it
    file: tuple[str, pd.DataFrame] | None = (
        None  # if it is typeset: a name, and its figures in full
    )


@dataclass(frozen=True)
class Section:
    title: str
    text: Sequence[str] = ()
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Page:
    title: str
    subtitle: str
    headlines: Sequence[tuple[str, str, str]]  # name, figure, remark
    sections: Sequence[Section]


def write_report(page: Page, folder: Path, progress: Progress) -> None:
    """Write report.html, and each of its figures as PDF and PNG under figures/."""
    plots = [plot for section in page.sections for plot in section.plots]
    (folder / "figures").mkdir()
    images = {}
    for done, plot in enumerate(plots):
        progress("Drawing", done, len(plots))
        images[plot.name] = base64.b64encode(_save(plot, folder / "figures")).decode()
    progress("Drawing", len(plots), len(plots))
    source = files(__package__)
    engine = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    engine.filters["with_flags"] = with_flags
    html = engine.from_string((source / "page.html").read_text(encoding="utf-8")).render(
        page=page,
        images=images,
        css=Markup((source / "page.css").read_text(encoding="utf-8")),
        versions=versions(),
    )
    (folder / "report.html").write_text(html, encoding="utf-8")


@contextmanager
def drawing(size: tuple[float, float]) -> Iterator[Figure]:
    """A figure in our style. Save it within the block, since some of the style is read then."""
    with mpl.rc_context(STYLE):
        yield Figure(size, layout="constrained")


def _save(plot: Plot, folder: Path) -> bytes:
    with drawing(plot.size) as figure:
        plot.draw(figure.add_subplot())
        figure.savefig(folder / f"{plot.name}.png", dpi=200)
        figure.set_layout_engine("none")  # it is laid out now, and that is half of the cost
        figure.savefig(folder / f"{plot.name}.pdf")
    return (folder / f"{plot.name}.png").read_bytes()
