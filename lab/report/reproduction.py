"""What the report of `reproduce` says."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import mean, stdev

from wsnlab.detect.data.formats import FORMATS
from wsnlab.detect.papers import CLAIMS
from wsnlab.experiments import OWN, Outcome
from wsnlab.report.detection_plots import convergence
from wsnlab.report.page import Page, Plot, Section, Table

HEADER = ("Experiment", "Protocol", "Accuracy, %", "Macro-F1, %", "Features", "CPU s", "Seeds")
TOLERANCE = 0.005


@dataclass(frozen=True)
class Line:
    """One experiment: means over its seeds, with their standard deviations."""

    method: str
    dataset: str
    experiment: str
    protocol: str
    accuracy: float  # under paper, as that paper defines it
    accuracy_deviation: float | None
    macro_f1: float
    macro_f1_deviation: float | None
    features: float
    cpu_seconds: float
    seeds: int
    published_accuracy: float
    published_f1: float | None

    def cells(self) -> tuple[str, ...]:
        """The line under HEADER."""
        return (
            self.experiment,
            self.protocol,
            _percent(self.accuracy, self.accuracy_deviation),
            _percent(self.macro_f1, self.macro_f1_deviation),
            f"{self.features:.3g}",
            f"{self.cpu_seconds:.0f}",
            str(self.seeds),
        )


def summarise(outcomes: Sequence[Outcome]) -> list[Line]:
    claims = {(claim.method, claim.format): claim for claim in CLAIMS}
    repeats: dict[tuple[str, str, str, str], list[Outcome]] = defaultdict(list)
    for one in outcomes:
        repeats[one.method, one.dataset, one.experiment, one.protocol].append(one)
    lines = []
    for key, runs in repeats.items():
        claim = claims[key[:2]]
        metric = claim.metric if key[3] == "paper" else "accuracy"
        lines.append(
            Line(
                *key,
                *_spread([getattr(one, metric) for one in runs]),
                *_spread([one.macro_f1 for one in runs]),
                features=mean(len(one.features) for one in runs),
                cpu_seconds=mean(one.cpu_seconds for one in runs),
                seeds=len(runs),
                published_accuracy=claim.accuracy,
                published_f1=claim.f1,
            )
        )
    return lines


def tables(lines: Sequence[Line]) -> dict[tuple[str, str], Table]:
    """A table for each method and dataset, with the published figures first."""
    rows: dict[tuple[str, str], list[tuple[str, ...]]] = {}
    for line in lines:
        figures = (_percent(line.published_accuracy), _percent(line.published_f1))
        published = ("as published", "paper", *figures, "", "", "")
        rows.setdefault((line.method, line.dataset), [published]).append(line.cells())
    return {key: Table(cells, HEADER) for key, cells in rows.items()}


def reproduction_page(
    lines: Sequence[Line],
    outcomes: Sequence[Outcome],
    notes: Sequence[str],
    effort: str,
    excerpts: Collection[str] = (),
) -> Page:
    """`excerpts` names the datasets found only in part, on which nothing counts as reproduced."""
    own = [line for line in lines if (line.experiment, line.protocol) == (OWN, "paper")]
    own = [line for line in own if line.dataset not in excerpts]
    near = sum(line.accuracy >= line.published_accuracy - TOLERANCE for line in own)
    sections = [Section("What was left out", notes)] if notes else []
    for (method, dataset), table in tables(lines).items():
        runs = [one for one in outcomes if (one.method, one.dataset) == (method, dataset)]
        searched = [one for one in runs if one.experiment == OWN]
        facts = [(f"Split under {one.protocol}", one.split) for one in searched[:2]]
        facts += [
            (f"Chosen under {one.protocol}, seed {one.seed}", ", ".join(one.features))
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
        [("Reproduced", f"{near} of {len(own)}", "on whole data, within half a point, or better")],
        sections,
    )


def _rivalries(runs: Sequence[Outcome]) -> list[Plot]:
    plots = []
    for stage, verb in (("selection", "selects"), ("tuning", "tunes")):
        costs = {
            one.experiment.split()[0]: getattr(one, stage)
            for one in runs
            if one.experiment.endswith(verb)
        }
        if costs:
            draw = partial(convergence, {"gswo": getattr(runs[0], stage), **costs})
            caption = f"Convergence of {stage}, on the same rows and budget, with one seed."
            plots.append(Plot(f"{runs[0].dataset}-{stage}", caption, draw))
    return plots


def _spread(values: list[float]) -> tuple[float, float | None]:
    return mean(values), stdev(values) if len(values) > 1 else None


def _percent(value: float | None, deviation: float | None = None) -> str:
    if value is None:
        return ""
    return f"{100 * value:.2f}" + ("" if deviation is None else f" ± {100 * deviation:.2f}")
