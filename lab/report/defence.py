"""What the report on a defence says."""

import json
from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wsnlab.defence import CASES, Comparison
from wsnlab.report.network import living, scenario_facts
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.style import percent


def defence_page(comparison: Comparison, figures: Mapping[str, Any]) -> Page:
    """`figures` is the comparison's summary, with the model's method."""
    scenario, rounds = comparison.scenario, comparison.rounds
    runs = scenario.runs - len(comparison.seen_runs)
    cases = [
        (
            name.capitalize(),
            percent(case["harm"]),
            percent(case["delivery_ratio"]),
            f"{case['readings_delivered']:,}",
            _rounds(case["first_death"], "none"),
            _rounds(case["honest_life"]),
            f"{case['energy_spent'] / runs:,.1f}",
        )
        for name, case in figures["cases"].items()
    ]
    attacks = [
        (name, one["nodes"], one["acted"], one["shunned"], _rounds(one["rounds_to_detection"]))
        for name, one in figures["attacks"].items()
    ]
    facts = [*defence_facts(figures), *scenario_facts(scenario, runs)]
    ratios = [row[2] for row in cases]
    wronged = f"{figures['honest_nodes_shunned']:,} of {figures['honest_nodes']:,} at some time"
    return Page(
        f"Defending {scenario.name}" + (": an upper bound" if figures["upper_bound"] else ""),
        standing(figures),
        [
            ("Won back", percent(figures["harm_won_back"]), "of the harm to honest nodes"),
            ("Delivery", ratios[2], f"{ratios[1]} undefended, {ratios[0]} with no attack"),
            ("Honest rounds shunned", percent(figures["honest_rounds_shunned"]), wronged),
        ],
        [
            Section(
                "Delivery and lifetime",
                [
                    "Each run was played in each way on one seed. The first death is the median"
                    " round over the runs: none, if half of them had no death. Honest life is the"
                    " mean of the rounds that an honest node lived, up to the end of its run.",
                    "Harm is the share of their service that honest nodes lost, for each joule"
                    " that they spent. It counts all that the defence costs, watching included:"
                    f" {percent(figures['cost'])} when there is no attack.",
                ],
                [
                    Table(
                        cases,
                        (
                            "",
                            "Harm",
                            "Delivery",
                            "Readings",
                            "First death",
                            "Honest life",
                            "J a run",
                        ),
                    )
                ],
                [
                    Plot("delivery", "Readings that reached the base.", partial(_delivery, rounds)),
                    Plot("alive", "Living nodes: the mean of the runs.", partial(_alive, rounds)),
                ],
            ),
            Section(
                "Who was shunned",
                ["Rounds to detection run from a node's first attack to its first round shunned."],
                [Table(attacks, ("Attack", "Nodes", "Acted", "Shunned", "Rounds to detection"))],
                [
                    Plot(
                        "shunned",
                        "Nodes shunned: the mean of the runs that lasted so long.",
                        partial(_shunned, rounds),
                    )
                ],
            ),
            Section(
                "What was run",
                _left_out(figures),
                [Table(facts)],
            ),
        ],
    )


def defence_text(figures: Mapping[str, Any]) -> str:
    """The main figures, for a terminal."""
    lines = [
        *_left_out(figures),
        standing(figures),
        f"{'':<12}{'harm':>10}{'delivery':>10}{'readings':>14}",
    ]
    for name, case in figures["cases"].items():
        ratio, count = percent(case["delivery_ratio"]), case["readings_delivered"]
        lines.append(f"{name:<12}{percent(case['harm']):>10}{ratio:>10}{count:>14,}")
    lines.append(f"Harm won back: {percent(figures['harm_won_back'])}")
    lines.append(f"Lost delivery won back: {percent(figures['won_back'])}")
    lines.append(f"Honest nodes' rounds shunned: {percent(figures['honest_rounds_shunned'])}")
    return "\n".join(lines)


def defence_facts(figures: Mapping[str, Any]) -> list[tuple[str, str]]:
    """`figures` has a defence's method and settings."""
    settings = dict(figures["settings"])
    parts = {"Response": settings.pop("response", {}), "Decision": settings}
    listed = [(name, as_text(keys)) for name, keys in reversed(parts.items()) if keys]
    return [("Defence", figures["method"]), *listed]


def as_text(keys: Mapping[str, Any]) -> str:
    """Keys as a file would have them, on one line."""
    return ", ".join(f"{k} = {json.dumps(v)}" for k, v in keys.items() if v is not None)


def _left_out(figures: Mapping[str, Any]) -> list[str]:
    seen = ", ".join(map(str, figures["seen_runs"]))
    return [f"The figures leave out the runs that the model learned from: {seen}."] if seen else []


def standing(figures: Mapping[str, Any]) -> str:
    """How far the result can be trusted."""
    if not figures["upper_bound"]:
        return "The defence uses only what a base station could come to know."
    return (
        f"This is an upper bound: the model takes each node's word for "
        f"{', '.join(figures['own_word'])}, and an attacker could lie. Train with --observable."
    )


def _rounds(value: float | None, absent: str = "n/a") -> str:
    return absent if value is None else f"{value:,.1f}"


def _delivery(rounds: pd.DataFrame, axes: Axes) -> None:
    for case in CASES:
        sums = rounds[rounds["case"] == case].groupby("round").sum(numeric_only=True)
        axes.plot(sums["readings_delivered"] / sums["readings_sent"], label=case)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _finish(axes, "Delivery ratio")


def _alive(rounds: pd.DataFrame, axes: Axes) -> None:
    for case in CASES:
        axes.plot(living(rounds[rounds["case"] == case]).mean(axis=1), label=case)
    _finish(axes, "Nodes")


def _shunned(rounds: pd.DataFrame, axes: Axes) -> None:
    defended = rounds[rounds["case"] == CASES[-1]].groupby("round")
    for who in ("attackers", "honest"):
        axes.plot(defended[f"{who}_shunned"].mean(), label=who)
    _finish(axes, "Nodes")


def _finish(axes: Axes, label: str) -> None:
    axes.set(xlabel="Round", ylabel=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
