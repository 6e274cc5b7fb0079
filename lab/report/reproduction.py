"""What the report of `reproduce` says."""

from collections.abc import Collection, Sequence
from functools import partial

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.splitting.papers import CLAIMS
from wsnlab.report.detection_plots import convergence
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.reproduction.experiments import OWN, Line, Trial

HEADER = ("Experiment", "Protocol", "Accuracy, %", "Macro-F1, %", "Features", "CPU s", "Seeds")
TOLERANCE = 0.005


def tables(lines: Sequence[Line]) -> dict[tuple[str, str], Table]:
    """A table for each method and dataset, with the published figures first."""
    rows: dict[tuple[str, str], list[tuple[str, ...]]] = {}
    for line in lines:
        figures = (_percent(line.published_accuracy), _percent(line.published_f1))
        published = ("as published", "paper", *figures, "", "", "")
        rows.setdefault((line.method, line.dataset), [published]).append(_cells(line))
    return {key: Table(cells, HEADER, names=2) for key, cells in rows.items()}


def reproduction_page(
    lines: Sequence[Line],
    trials: Sequence[Trial],
    notes: Sequence[str],
    effort: str,
    excerpts: Collection[str] = (),
) -> Page:
    """`excerpts` names the datasets found only in part, on which nothing counts as reproduced."""
    own = [line for line in lines if (line.experiment, line.protocol) == (OWN, "paper")]
    own = [line for line in own if line.dataset not in excerpts]
    near = sum(line.accuracy >= line.published_accuracy - TOLERANCE for line in own)
    count = f"{near} of {len(own)}" if own else "n/a"
    sections = [Section("What was left out", notes)] if notes else []
    for (method, dataset), table in tables(lines).items():
        runs = [one for one in trials if (one.method, one.dataset) == (method, dataset)]
        searched = [one for one in runs if one.experiment == OWN]
        facts = [(f"Split under {one.protocol}", one.split) for one in searched[:2]]
        facts += [
            (f"Chosen: {one.protocol}, seed {one.seed}", ", ".join(one.features))
            for one in searched
        ]
        text = []
        if any(c.metric != "accuracy" for c in CLAIMS if (c.method, c.format) == (method, dataset)):
            text = ["Under paper, accuracy is the mean of the one-against-rest accuracies."]
        title = f"{method} on {FORMATS[dataset].title}"
        sections.append(Section(title, text, [table, Table(facts)], _rivalries(runs)))
    return Page(
        "The five papers, run again",
        f"At {effort} effort. Figures are means over seeds, with their standard deviations.",
        [("Reproduced", count, "on whole data, within half a point, or better")],
        sections,
    )


def _rivalries(runs: Sequence[Trial]) -> list[Plot]:
    plots = []
    rivals = {
        "selection": {one.rival_selector: one.selection for one in runs if one.rival_selector},
        "tuning": {one.rival_tuner: one.tuning for one in runs if one.rival_tuner},
    }
    for stage, costs in rivals.items():
        if costs:
            draw = partial(convergence, {"gswo": getattr(runs[0], stage), **costs})
            caption = f"Convergence of {stage}, on the same rows and budget, with one seed."
            plots.append(Plot(f"{runs[0].dataset}-{stage}", caption, draw))
    return plots


def _cells(line: Line) -> tuple[str, ...]:
    return (
        line.experiment,
        line.protocol,
        _percent(line.accuracy, line.accuracy_deviation),
        _percent(line.macro_f1, line.macro_f1_deviation),
        f"{line.features:.3g}",
        f"{line.cpu_seconds:.0f}",
        str(line.seeds),
    )


def _percent(value: float | None, deviation: float | None = None) -> str:
    if value is None:
        return ""
    return f"{100 * value:.2f}" + ("" if deviation is None else f" ± {100 * deviation:.2f}")
