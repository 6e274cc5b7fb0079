"""What the report of `reproduce` says."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial

import pandas as pd

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.splitting.papers import CLAIMS, Claim
from wsnlab.report.detection_plots import convergence
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.reproduction.experiments import LITERAL, OWN
from wsnlab.reproduction.tables import Row
from wsnlab.reproduction.trials import (
    FALLS_SHORT,
    MOST_ERRORS,
    NOT_COMPARABLE,
    Line,
    Trial,
    other_classes,
)

HEADER = (
    *("Experiment", "Protocol", "Accuracy, %", "Published", "F1, %", "Published"),
    *("Error ratios", "Verdict", "Features", "CPU s", "Seeds"),
)


def tables(lines: Sequence[Line]) -> dict[tuple[str, str], Table]:
    """A table for each method and dataset."""
    found = {}
    for key in dict.fromkeys((line.method, line.dataset) for line in lines):
        own = [line for line in lines if (line.method, line.dataset) == key]
        file = "-".join(key), pd.DataFrame(map(asdict, own))
        found[key] = Table([_cells(line) for line in own], HEADER, names=2, file=file)
    return found


def reproduction_page(
    lines: Sequence[Line],
    trials: Sequence[Trial],
    notes: Sequence[str],
    effort: str,
    not_run: Mapping[tuple[str, str], Sequence[Row]],
) -> Page:
    main = LITERAL if any(line.experiment == LITERAL for line in lines) else OWN
    verdicts = [line.verdict for line in lines if line.experiment == main]
    verdicts = [each for each in verdicts if each not in (None, NOT_COMPARABLE)]
    count = (
        f"{len(verdicts) - verdicts.count(FALLS_SHORT)} of {len(verdicts)}" if verdicts else "n/a"
    )
    claims = {(claim.method, claim.format): claim for claim in CLAIMS}
    sections = [Section("What was left out", notes)] if notes else []
    for key, table in tables(lines).items():
        runs = [one for one in trials if (one.method, one.dataset) == key]
        searched = [one for one in runs if one.experiment in (OWN, LITERAL)]
        facts = [*{f"Split under {one.protocol}": one.split for one in searched[::-1]}.items()]
        facts += [
            (f"Chosen: {one.protocol}, {one.effort}, seed {one.seed}", ", ".join(one.features))
            for one in searched
        ]
        left = [(row.title, f"{row.accuracy:.2f}", row.not_run) for row in not_run.get(key, ())]
        parts = [table, Table(left, ("Not run", "Published accuracy, %", "Why")), Table(facts)]
        title = f"{key[0]} on {FORMATS[key[1]].title}"
        sections.append(Section(title, _cautions(claims[key], runs[0]), parts, _rivalries(runs)))
    return Page(
        "The five papers, run again",
        f"At {effort} effort. Figures are means over seeds, with their standard deviations. "
        "The error ratios are our error over the published one, in accuracy and in F1.",
        [
            (
                "Reproduced, or better",
                count,
                f"on whole data, with at most {MOST_ERRORS} times the errors",
            )
        ],
        sections,
    )


def _cautions(claim: Claim, trial: Trial) -> list[str]:
    text = []
    if claim.metric != "accuracy":
        text.append("Under paper, accuracy is the mean of the one-against-rest accuracies.")
    if claim.f1_metric != "macro_f1":
        text.append("Under paper, F1 is that of the attack class. Under strict it is macro-F1.")
    return [*text, *filter(None, [other_classes(claim, trial)])]


def _rivalries(runs: Sequence[Trial]) -> list[Plot]:
    plots = []
    rivals = {
        "selection": {one.rival_selector: one.selection for one in runs if one.rival_selector},
        "tuning": {one.rival_tuner: one.tuning for one in runs if one.rival_tuner},
    }
    for stage, costs in rivals.items():
        if costs:
            draw = partial(convergence, costs)
            caption = f"Convergence of {stage}, on the same rows and budget, with one seed."
            plots.append(Plot(f"{runs[0].dataset}-{stage}", caption, draw))
    return plots


def _cells(line: Line) -> tuple[str, ...]:
    published = [line.published_accuracy, line.published_f1]
    accuracy, f1 = (_percent(each if line.verdict else None) for each in published)
    ratios = (line.error_ratio, line.f1_error_ratio)
    return (
        line.experiment,
        line.protocol,
        _percent(line.accuracy, line.accuracy_deviation),
        accuracy,
        _percent(line.f1, line.f1_deviation),
        f1,
        ", ".join(f"{ratio:.2f}" for ratio in ratios if ratio is not None),
        line.verdict or "",
        f"{line.features:.3g}",
        f"{line.cpu_seconds:.0f}",
        str(line.seeds),
    )


def _percent(value: float | None, deviation: float | None = None) -> str:
    if value is None:
        return ""
    return f"{100 * value:.2f}" + ("" if deviation is None else f" ± {100 * deviation:.2f}")
