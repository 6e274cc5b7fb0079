"""The part of a detector's report that shows the front."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from wsnlab.report.page import Plot, Section, Table
from wsnlab.report.style import fraction, percent

if TYPE_CHECKING:
    from wsnlab.detect.evaluation.front import Front
    from wsnlab.detection.saving import Saving


def front_section(front: Front, saving: Saving | None) -> Section:
    priced = front.chosen.price is not None
    what = "price" if priced else "count of features"
    text = [
        f"The best features that {front.optimiser} found at each {what}, on the training rows. "
        "The chosen set is the cheapest whose validation score is within 0.01 of the full set's. "
        "front.csv names the features of each set."
    ]
    rows = [
        (
            f"{len(point.features)}{' (chosen)' * point.chosen}",
            *([] if point.price is None else [f"{1000 * point.price:.3f}"]),
            percent(point.share),
            fraction(point.validation_macro_f1),
            fraction(point.test_macro_f1),
        )
        for point in front.points
    ]
    header = ("Features", *["mJ a record"] * priced, "Share", "Validation", "Test macro-F1")
    tables = [Table(rows, header), Table([("Chosen", ", ".join(front.chosen.features))])]
    if saving:
        text.append(
            "chosen.toml collects only the chosen features, and was simulated with the same "
            f"seed. Lifetimes are means over {saving.runs} runs, each played until its network "
            f"died, or for {saving.rounds:,} rounds."
        )
        tables.append(_saving(front, saving))
    figure = Plot("front", f"The best macro-F1 found at each {what}.", partial(_draw, front))
    return Section("The front", text, tables, [figure])


def _saving(front: Front, saving: Saving) -> Table:
    lives = saving.full, saving.chosen

    def deaths(name: str, full: float | None, chosen: float | None) -> tuple[str, ...]:
        rounds = ("not reached" if each is None else f"{each:.1f}" for each in (full, chosen))
        return name, *rounds, f"{chosen / full - 1:+.1%}" if full and chosen else ""

    rows = [
        ("Test macro-F1", *map(fraction, (front.points[-1].test_macro_f1, saving.macro_f1)), ""),
        ("Energy spent on watching", *(percent(life.energy_share) for life in lives), ""),
        deaths("Round of the first honest death", *(life.first_death for life in lives)),
        deaths("Round in which half have died", *(life.half_death for life in lives)),
    ]
    return Table(rows, ("Collected", "All features", "The chosen", "Gain"))


def _draw(front: Front, axes: Axes) -> None:
    points, priced = front.points, front.chosen.price is not None
    x = [100 * point.share if priced else len(point.features) for point in points]
    axes.plot(x, [point.test_macro_f1 for point in points], marker="o", label="Test")
    axes.plot(x, [point.validation_macro_f1 for point in points], marker="s", label="Validation")
    axes.axvline(x[points.index(front.chosen)], color="black", lw=0.8, ls=":", label="Chosen")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Share of the full price (%)" if priced else "Features", ylabel="Macro-F1")
    axes.legend(loc="lower right")
