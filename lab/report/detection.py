"""What a detector's report says."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from textwrap import shorten
from typing import TYPE_CHECKING

from wsnlab.detect.data.files import without_folders
from wsnlab.detect.evaluation.nodes import NodeScores
from wsnlab.detect.evaluation.scores import FEWEST_GROUPS, Scores
from wsnlab.detect.evaluation.verdicts import Verdicts
from wsnlab.report import detection_plots as plots
from wsnlab.report.front import front_section
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.style import duration, fraction, input_facts, listing, percent

if TYPE_CHECKING:  # `score` trains nothing, and so need not load the classifiers
    from wsnlab.detection.findings import Findings


def detection_page(findings: Findings) -> Page:
    result, scores = findings.evaluation, findings.evaluation.scores
    names = list(without_folders(result.plan.data.checksums))
    headlines = score_headlines(scores)
    if without := findings.without_strong:
        names_left_out = ", ".join(name for each in findings.strong for name in each.accuracy)
        shown = shorten(f"without {names_left_out}", 60, placeholder=" and others")
        headlines.insert(1, ("Macro-F1 of the other features", fraction(without.macro_f1), shown))
    if findings.strict:
        strict = findings.strict.scores
        headlines.insert(1, ("Macro-F1 under strict", fraction(strict.macro_f1), _interval(strict)))
    return Page(
        f"{result.method.name} on {names[0] if len(names) == 1 else f'{len(names)} files'}",
        f"Protocol: {result.plan.scheme}. {result.plan.description}.",
        headlines,
        [
            _setup(findings),
            _scores(findings),
            *([_by_node(result.node_scores)] if result.node_scores else []),
            _features(findings),
            *([front_section(findings.front, findings.saving)] if findings.front else []),
            _search(findings),
            _time(findings),
        ],
    )


def score_headlines(scores: Scores) -> list[tuple[str, str, str]]:
    return [
        ("Macro-F1", fraction(scores.macro_f1), _interval(scores)),
        ("Accuracy", percent(scores.accuracy), f"on {scores.rows:,} test rows"),
        ("Attacks caught", percent(scores.detection_rate), "called any attack"),
        ("False alarms", percent(scores.false_alarm_rate), "of normal rows"),
    ]


def _interval(scores: Scores) -> str:
    if scores.macro_f1_interval is None:
        return f"no interval: fewer than {FEWEST_GROUPS} independent test groups"
    return "95% interval {:.3f} to {:.3f}".format(*scores.macro_f1_interval)


def _setup(findings: Findings) -> Section:
    result, plan = findings.evaluation, findings.evaluation.plan
    steps = {"selects": result.method.selector, "tunes": result.method.tuner}
    recipe = [f"{step.name} {verb}" for verb, step in steps.items() if step]
    facts = [
        ("Method", "; ".join([*recipe, f"classifier: {result.method.classifier.summary}"])),
        (
            "Data",
            f"{len(plan.data):,} rows of {len(plan.data.features)} features ({plan.data.format})",
        ),
        ("Split", f"{plan.description} ({plan.scheme} protocol)"),
        ("Effort and seed", f"{result.settings.effort}, {result.settings.seed}"),
        *input_facts(findings.inputs),
    ]
    if len(plan.folds) > 1:
        facts.append(("Saved model", "Trained afterwards on all rows, with a search of its own"))
    return Section("What was run", findings.notes, [Table(facts)])


def _scores(findings: Findings) -> Section:
    result, scores = findings.evaluation, findings.evaluation.scores
    columns = {"Test rows": scores, "Among cluster heads": result.head_scores}
    if findings.strict:
        columns[f"Strict: {findings.strict.plan.description.lower()}"] = findings.strict.scores
    own = findings.training
    rows = f"{result.trainings[0].rows:,}"
    training = ("Training rows", rows, percent(own.accuracy), fraction(own.macro_f1), *[""] * 4)
    figures = []
    if findings.curve:
        caption = "The chosen features and parameters, fitted on growing shares of the rows."
        figures.append(
            Plot("learning-curve", caption, partial(plots.learning_curve, findings.curve))
        )
    section = scores_section(result.verdicts, scores, columns, [training], figures)
    if (result.plan.scheme, result.method.paper) != ("paper", "bcoa-mlid"):
        return section
    mean = percent(scores.mean_class_accuracy)
    text = f"This paper's accuracy is the mean of the one-against-rest accuracies: here {mean}."
    return replace(section, text=[text])


def scores_section(
    verdicts: Verdicts,
    scores: Scores,
    columns: Mapping[str, Scores | None],
    more_rows: Sequence[Sequence[str]] = (),
    more_figures: Sequence[Plot] = (),
) -> Section:
    """The `scores` of some verdicts by class, under a line for each of `columns`."""
    overall = [
        (
            name,
            f"{each.rows:,}",
            percent(each.accuracy),
            *map(
                fraction, (each.macro_f1, each.macro_precision, each.macro_recall, each.macro_auc)
            ),
            percent(each.false_alarm_rate),
        )
        for name, each in columns.items()
        if each
    ]
    by_class = [
        (
            name,
            f"{each.support:,}" if each.support else "absent",
            *map(fraction, (each.precision, each.recall, each.specificity, each.f1, each.auc)),
        )
        for name, each in scores.classes.items()
    ]
    with_legend = (5.2, 3.6 + 0.08 * min(len(scores.classes), plots.MOST_NUMBERED_CLASSES))
    figures = [
        Plot(
            "confusion",
            "Test rows by true and predicted class, shaded by share of the true class.",
            partial(plots.confusion_matrix, scores),
        ),
        Plot(
            "roc",
            "ROC curves, each class against the rest.",
            partial(plots.roc_curves, verdicts, scores),
            with_legend,
        ),
        Plot(
            "precision-recall",
            "Precision against recall, with the average precision (AP).",
            partial(plots.precision_recall_curves, verdicts, scores),
            with_legend,
        ),
    ]
    if verdicts.probabilities is None:
        del figures[1:]
    tables = [
        Table(
            [*overall, *more_rows],
            ("", "Rows", "Accuracy", "Macro-F1", "Precision", "Recall", "AUC", "False alarms"),
        ),
        Table(by_class, ("Class", "Rows", "Precision", "Recall", "Specificity", "F1", "AUC")),
    ]
    return Section("Scores", tables=tables, plots=[*figures, *more_figures])


def _by_node(scores: NodeScores) -> Section:
    rows = [
        (
            name,
            f"{each.attackers:,}",
            percent(each.attackers_found),
            *(
                "n/a" if rounds is None else f"{rounds:.1f}"
                for rounds in (each.rounds_until_found, each.median_rounds_until_found)
            ),
            percent(each.honest_accused),
        )
        for name, each in (("All attacks", scores), *scores.attacks.items())
    ]
    text = (
        "An attacker is found when one of its attack rows is called any attack. Rounds count from "
        f"its first attack row. Each of the {scores.honest:,} honest nodes is accused if one of "
        "its rows is called an attack."
    )
    header = ("", "Attackers", "Found", "Mean rounds until found", "Median", "Honest accused")
    return Section("Scores by node", [text], [Table(rows, header)])


def _features(findings: Findings) -> Section:
    data = findings.evaluation.plan.data.without(findings.final.excluded)
    chosen = findings.final.detector.chosen
    facts = [("Chosen", "Not known: the estimator makes its own features, or its own selection")]
    if chosen is not None:
        facts = [(f"Chosen ({len(chosen)} of {len(data.features)})", ", ".join(chosen))]
    if others := [name for name in data.features if chosen and name not in chosen]:
        facts.append(("Not chosen", ", ".join(others)))
    for reason in dict.fromkeys(data.excluded.values()):
        names = ", ".join(name for name, why in data.excluded.items() if why == reason)
        facts.append(("Never offered", f"{names}: each {reason}"))
    caption = "What the detector relies on. Features that stand in for each other score low."
    figure = Plot("importance", caption, partial(plots.importance, findings.importance))
    return Section("Features", tables=[Table(facts)], plots=[figure])


def _search(findings: Findings) -> Section:
    result = findings.evaluation
    figures, facts = [], []
    for stage in ("selection", "tuning"):
        traces = [trace for training in result.trainings if (trace := getattr(training, stage))]
        if traces:
            costs = {f"Fold {k + 1}": trace.costs for k, trace in enumerate(traces)}
            caption = (
                f"Convergence of {stage}: a quick model's validation error, plus its size. "
                "The best few were then judged again, on more rows."
            )
            if result.settings.literal:
                caption = f"Convergence of {stage}, by the paper's fitness."
            figures.append(Plot(f"convergence-{stage}", caption, partial(plots.convergence, costs)))
            spent = sum(len(trace.costs) for trace in traces)
            fitted = sum(trace.distinct for trace in traces)
            facts.append((stage.capitalize(), f"{spent:,} evaluations of {fitted:,} candidates"))
    if result.method.tuner:
        params = listing(findings.final.params)
        facts.append(
            (
                "Tuned parameters",
                params or "None. On more rows, no candidate clearly beat the defaults",
            )
        )
    text = [] if facts else ["This method has no search."]
    return Section("Search", text, [Table(facts)], figures)


def _time(findings: Findings) -> Section:
    result = findings.evaluation
    trainings, each = result.trainings, 1e6 * result.predict_seconds / result.scores.rows
    fitted = f"{trainings[0].fitted_rows:,} of {trainings[0].rows:,} training rows"
    facts = [
        ("Search", duration(sum(t.seconds - t.fit_seconds for t in trainings))),
        ("Training", f"{duration(sum(t.fit_seconds for t in trainings))}, on {fitted}"),
        ("Inference", f"{duration(result.predict_seconds)} for the test rows, {each:.2f} µs each"),
        ("Threads", str(result.settings.threads)),
    ]
    return Section("Time", tables=[Table(facts)])
