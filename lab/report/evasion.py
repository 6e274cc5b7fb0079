"""What the reports of `evade` and `harden` say."""

import json
from collections.abc import Mapping
from functools import partial
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wsnlab.report.defence import as_text, defence_facts, standing
from wsnlab.report.network import scenario_facts
from wsnlab.report.page import Page, Plot, Section, Table
from wsnlab.report.style import percent
from wsnlab.sim import ATTACKS, Scenario

Summary = Mapping[str, Any]
WIDE = (7.2, 4.2)
CAVEAT = "A search shows that an attack exists. It cannot show that no worse one does."


def evasion_page(worst: Scenario, summary: Summary, tried: pd.DataFrame) -> Page:
    """`tried` has a row for each attack of the search."""
    best = tried.loc[tried.groupby("kinds")["harm"].idxmax()].sort_values("harm", ascending=False)
    rows = [
        (row.kinds, percent(row.harm), percent(row.caught), _attacks(json.loads(row.attacks)))
        for row in best.itertuples()
    ]
    search = Section(
        "The search",
        [
            f"{len(tried):,} attacks were tried, all in the same networks with the same luck. "
            "The best of so many is partly lucky, so these figures lean high. " + CAVEAT
        ],
        [Table(rows, ("Most harmful of its kind", "Harm", "Caught", "Settings"))],
        [
            Plot("harm-caught", "Each attack that was tried.", partial(_harm_caught, tried), WIDE),
            Plot("search", "The most harm found so far.", partial(_curves, tried.assign(step=0))),
        ],
    )
    title = f"The worst case against {summary['method']}"
    return Page(
        title, _attacks(summary["attacks"]), _headlines(summary), [search, _setup(worst, summary)]
    )


def hardening_page(worst: Scenario, summary: Summary, tried: pd.DataFrame) -> Page:
    """`tried` has a row for each attack of each step's search."""
    steps = pd.DataFrame(summary["steps"])
    rows = [
        (f"{s.step}{', chosen' * (s.step == summary['chosen_step'])}", s.worst_kinds,
         *map(percent, (s.worst_harm, s.mean_harm, s.honest_banned)))
        for s in steps.itertuples()
    ]  # fmt: skip
    header = (
        "Step",
        "Worst attack",
        "Its harm",
        "Mean harm",
        "Honest rounds banned, at most",
    )
    section = Section(
        "The steps",
        [
            "Each step tunes the defence on the attacks known so far, and searches anew. Then "
            "every step's defence meets the most harmful attacks of all the searches. " + CAVEAT
        ],
        [Table(rows, header, names=2)],
        [
            Plot("steps", "The harm that is left after each step.", partial(_steps, steps)),
            Plot("search", "The most harm found so far, in each search.", partial(_curves, tried)),
        ],
    )
    subtitle = f"Its worst case: {_attacks(summary['attacks'])}"
    sections = [section, _setup(worst, summary)]
    return Page("Hardening a defence", subtitle, _headlines(summary), sections)


def evasion_text(summary: Summary) -> str:
    """The main figures, for a terminal."""
    lines = [f"Worst attack found: {_attacks(summary['attacks'])}"]
    lines += [f"  {name}: {figure}, {more}" for name, figure, more in _headlines(summary)]
    return "\n".join(lines + _reservations(summary))


def _reservations(summary: Summary) -> list[str]:
    notes = [standing(summary)] * summary["upper_bound"]
    if left := [kind for kind in ATTACKS if kind not in summary["searched"]]:
        notes.append(f"Not searched: {', '.join(left)}.")
    if "steps" in summary:
        notes.append("These searches were short. For a figure to publish, run evade on the result.")
    return notes


def hardening_text(summary: Summary) -> str:
    """Each step, and then the chosen one's worst case."""
    lines = [
        f"Step {step['step']}: worst harm {percent(step['worst_harm'])} ({step['worst_kinds']})"
        for step in summary["steps"]
    ]
    return "\n".join([*lines, f"Step {summary['chosen_step']} is kept.", evasion_text(summary)])


def _attacks(tables: list[dict[str, Any]]) -> str:
    return "; ".join(f"{t['kind']} ({as_text(t | {'kind': None})})" for t in tables)


def _headlines(summary: Summary) -> list[tuple[str, str, str]]:
    low, high = map(percent, summary["harm_range"])
    return [
        ("Harm", percent(summary["harm"]), f"from {low} to {high} in {summary['runs']} new runs"),
        ("With no defence", percent(summary["undefended_harm"]), "the same attack"),
        ("Caught", percent(summary["caught"]), "of the attackers, at some time"),
        ("Honest nodes banned", percent(summary["honest_banned"]), "of their rounds"),
    ]


def _setup(worst: Scenario, summary: Summary) -> Section:
    search = (
        f"{summary['optimiser']}, {summary['budget']:,} attacks of {summary['attackers']} nodes"
    )
    facts = [*defence_facts(summary), ("Search", search), *scenario_facts(worst, worst.runs)]
    return Section(
        "What was run",
        [*_reservations(summary), "worst.toml repeats the new runs."],
        [Table(facts)],
    )


def _harm_caught(tried: pd.DataFrame, axes: Axes) -> None:
    names = tried["kinds"].mask(tried["kinds"].str.contains(" + ", regex=False), "two kinds")
    for (name, part), marker in zip(tried.groupby(names, sort=False), cycle("osD^v")):
        axes.plot(part["caught"], part["harm"], marker, markersize=4, alpha=0.7, label=name)
    axes.set(xlabel="Chance that an attacker is caught", xlim=(-0.03, 1.03))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    _harm_axis(axes)


def _curves(tried: pd.DataFrame, axes: Axes) -> None:
    for step, part in tried.groupby("step"):
        axes.step(
            range(1, len(part) + 1), part["harm"].cummax(), where="post", label=f"Step {step}"
        )
    axes.set(xlabel="Attacks tried")
    if tried["step"].any():
        axes.legend()
    _harm_axis(axes)


def _steps(steps: pd.DataFrame, axes: Axes) -> None:
    axes.plot(steps["step"], steps["worst_harm"], marker="o", label="Worst attack found")
    axes.plot(steps["step"], steps["mean_harm"], marker="s", label="Mean of those found")
    axes.set(xlabel="Step")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend()
    _harm_axis(axes)


def _harm_axis(axes: Axes) -> None:
    axes.set(ylabel="Harm", ylim=(0, None))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
