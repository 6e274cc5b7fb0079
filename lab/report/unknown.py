"""What the report on unknown attacks says."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from wsnlab.detect.evaluation.scores import Scores
from wsnlab.detect.evaluation.unknown import Catch
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.style import input_facts, percent, short


def unknown_page(found: Sequence[Catch], table: pd.DataFrame, summary: Mapping[str, Any]) -> Page:
    """`table` has the share caught for each detector and attack."""
    first = found[0]
    caught = table.pivot(index="attack", columns="detector", values="caught")
    caught = caught[table["detector"].unique()]
    overall = [
        (each.detector, each.left_out or "All", *_rates(each.scores), *_rates(each.head_scores))
        for each in found
    ]
    by_attack = [
        (
            name,
            f"{first.rows[str(name)]:,}",
            *(percent(None if np.isnan(share) else share) for share in shares),
        )
        for name, shares in caught.iterrows()
    ]
    facts = [("Effort and seed", f"{summary['effort']}, {summary['seed']}")]
    facts += input_facts(summary["inputs"])
    prices = ["Detector", "Attacks tested", "Of those, caught", "False alarms"]
    prices += ["Attacking heads caught", "Honest heads flagged"]
    asked = f"{percent(summary['false_alarms'])} was asked for"
    return Page(
        "Attacks never seen before",
        f"Protocol: strict. {summary['split']}.",
        [
            ("Attacks caught", percent(first.scores.detection_rate), f"by {first.detector}"),
            ("False alarms", percent(first.scores.false_alarm_rate), asked),
        ],
        [
            Section(
                "Each attack",
                [
                    "The share of an attack's test rows flagged by a detector that was trained on"
                    " none of that attack. A classifier was trained on all the other attacks."
                ],
                [Table(by_attack, ("Attack", "Test rows", *caught.columns))],
                [
                    Plot(
                        "caught",
                        "The share of each attack's test rows that was caught.",
                        partial(_bars, caught),
                        (9.0, 3.7),
                    )
                ],
            ),
            Section(
                "At what price",
                [
                    "The threshold was set on normal training rows that were held out from the fit,"
                    " so the false alarms on the test rows differ from those asked for. Where"
                    " attackers are heads, false alarms fall mostly on honest heads."
                ],
                [Table(overall, prices, 2)],
            ),
            Section("What was run", summary["notes"], [Table(facts)]),
        ],
    )


def _rates(scores: Scores | None) -> tuple[str, str]:
    if scores is None:
        return "n/a", "n/a"
    return percent(scores.detection_rate), percent(scores.false_alarm_rate)


def _bars(caught: pd.DataFrame, axes: Axes) -> None:
    places, width = np.arange(len(caught)), 0.8 / len(caught.columns)
    for k, name in enumerate(caught.columns):
        axes.bar(places - 0.4 + (k + 0.5) * width, caught[name], width, label=short(name))
    axes.set_xticks(places, [short(name) for name in caught.index], rotation=30, ha="right")
    axes.set(ylim=(0, 1), ylabel="Rows flagged")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(False, axis="x")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
