"""What every command gives to a caller in Python."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from wsnlab.detect.model.detector import Detector
    from wsnlab.report.page import Page


@dataclass(frozen=True)
class Result:
    """What a command did. In a notebook, it shows its report.

    Attributes
    ----------
    folder : Path
        What it wrote.
    summary : dict
        What --json prints.
    model : Detector or None
        The detector that was trained, or used.
    predictions : DataFrame or None
        As in predictions.csv.
    tables : dict of DataFrame
        Its tables of results, by the names of their files.
    figures : dict of Figure
        The figures of its report, by the names of their files, to change and to save.

    Examples
    --------
    >>> result = api.detect("WSN-DS.csv")  # doctest: +SKIP
    >>> result.figures["roc"].savefig("roc.svg")  # doctest: +SKIP
    """

    folder: Path
    summary: dict[str, Any]
    page: Page | None = field(default=None, repr=False, compare=False)
    written: Mapping[str, pd.DataFrame] = field(default_factory=dict, repr=False, compare=False)
    model: Detector | None = field(default=None, repr=False, compare=False)

    @property
    def predictions(self) -> pd.DataFrame | None:
        return self.written.get("predictions")

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        sections = self.page.sections if self.page else ()
        typeset = (table.file for section in sections for table in section.tables)
        return {**dict(filter(None, typeset)), **self.written}

    @cached_property
    def figures(self) -> dict[str, Figure]:
        from wsnlab.report.page import drawing

        drawn = {}
        for section in self.page.sections if self.page else ():
            for plot in section.plots:
                with drawing(plot.size) as drawn[plot.name]:
                    plot.draw(drawn[plot.name].add_subplot())
        return drawn

    def _repr_html_(self) -> str:
        from wsnlab.report.notebook import result_html

        return result_html(self.folder, self.summary)
