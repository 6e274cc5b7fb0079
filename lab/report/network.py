"""What a report shows of a simulation, drawn from the files that `simulate` wrote."""

from collections.abc import Mapping
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator, PercentFormatter

from wsnlab.report.page import Plot, Section, Table
from wsnlab.report.style import COLOURS, GREY, listing, percent, short
from wsnlab.sim import Scenario
from wsnlab.sim.records.blocks import as_happened
from wsnlab.sim.records.columns import NORMAL

MOST_RUNS_DRAWN = 30


def network_section(scenario: Scenario, summary: Mapping[str, Any], folder: Path) -> Section:
    rounds = pd.read_csv(folder / "rounds.csv")
    first = pd.read_parquet(folder / "records.parquet", filters=[("run", "==", 0)])
    records = pd.DataFrame(as_happened({name: first[name].to_numpy() for name in first}))
    busiest = int(records.groupby("round")["label"].nunique().idxmax())
    facts = [
        *scenario_facts(scenario, summary["runs"]),
        ("Records", ", ".join(f"{count:,} {name}" for name, count in summary["classes"].items())),
        ("Delivered", f"{percent(delivery_ratio(summary))} of readings"),
    ]
    plots = [
        Plot(
            "network",
            f"The clusters of run 0, round {busiest}. Lines join members to their heads.",
            partial(_map, records[records["round"] == busiest], scenario),
            (9.0, 5.0),
        ),
        *curves(rounds),
    ]
    text = [scenario.description, "To watch a run, open replay.html, beside this page."]
    return Section("The network", list(filter(None, text)), [Table(facts)], plots)


def scenario_facts(scenario: Scenario, runs: int) -> list[tuple[str, str]]:
    *_, width, height = scenario.network.bounds
    size = f"{scenario.network.nodes:,} nodes on {round(width, 1):g} m by {round(height, 1):g} m"
    return [
        ("Network", f"{size}, running {scenario.protocol.kind}"),
        ("Observer", _observer(scenario)),
        ("Runs", f"{runs:,} of at most {scenario.rounds:,} rounds, from seed {scenario.seed}"),
        *(
            ("Attack", f"{one.kind}: {listing(one.model_dump(exclude_none=True))}")
            for one in scenario.attacks
        ),
    ]


def _observer(scenario: Scenario) -> str:
    observer = scenario.observer
    if observer.kind == "watchdogs":
        share = percent(observer.listening)
        return f"{observer.watchdogs} watchdogs a head, listening {share} of the time"
    return {"base": "the base station alone", "ideal": "ideal: exact and free"}[observer.kind]


def living(rounds: pd.DataFrame) -> pd.DataFrame:
    """The nodes alive as each round ends, with a column for each run.

    A run that has ended keeps its last count, so that a mean neither rises nor leaps down.
    """
    alive = rounds.assign(alive=rounds["alive"] - rounds["deaths"])
    return alive.pivot(index="round", columns="run", values="alive").ffill()


def curves(rounds: pd.DataFrame) -> list[Plot]:
    return [
        Plot("alive", "Living nodes in each run, and their mean.", partial(_alive, rounds)),
        Plot(
            "delivery",
            "Readings that reached the base: each run, and all together.",
            partial(_delivery, rounds),
        ),
    ]


def delivery_ratio(summary: Mapping[str, Any]) -> float | None:
    sent = sum(result["readings_sent"] for result in summary["results"])
    return (
        sum(result["readings_delivered"] for result in summary["results"]) / sent if sent else None
    )


def _map(records: pd.DataFrame, scenario: Scenario, axes: Axes) -> None:
    places = records.set_index("node")[["x", "y"]]
    scale, crowded = min(1.0, 150 / len(records)) ** 0.7, len(records) > 5000
    is_head, honest = records["head"] == records["node"], records["label"] == NORMAL
    members = records[~is_head & records["head"].isin(places.index)]
    links = np.stack([members[["x", "y"]], places.loc[members["head"]]], axis=1)
    axes.add_collection(LineCollection(list(links), colors="#C3CAD1", lw=0.7, rasterized=crowded))
    groups = [
        ("Sensor", honest & ~is_head, GREY, "o", 14),
        ("Honest head", honest & is_head, COLOURS[0], "o", 80),
    ]
    looks = zip(scenario.labels[1:], cycle(COLOURS[1:]), cycle("Xs^DvP<>ph"))
    groups += [(short(name), records["label"] == name, c, m, 110) for name, c, m in looks]
    for name, chosen, colour, marker, size in groups:
        if chosen.any():
            x, y = records.loc[chosen, ["x", "y"]].T.to_numpy()
            axes.scatter(
                x, y, size * scale, colour, marker=marker, label=name, zorder=2, rasterized=crowded
            )
    ground, (x, y) = np.array(scenario.network.bounds), scenario.network.base
    corner, sides = ground[:2], ground[2:]
    near_x, near_y = np.clip((x, y), corner - 0.07 * sides, corner + 1.07 * sides)
    nearest = near_x, near_y
    name = "Base station" if nearest == (x, y) else f"Toward the base, at ({x:.8g}, {y:.8g})"
    axes.scatter(*nearest, 200, "black", marker="*", label=name, zorder=3)
    axes.set(xlabel="Metres", ylabel="Metres", aspect="equal")
    axes.grid(False)
    axes.legend(loc="center left", bbox_to_anchor=(1.03, 0.5), labelspacing=1.1, fontsize=10)


def _alive(rounds: pd.DataFrame, axes: Axes) -> None:
    runs = living(rounds)
    _over_time(runs, runs.mean(axis=1), axes)
    axes.set_ylabel("Living nodes")


def _delivery(rounds: pd.DataFrame, axes: Axes) -> None:
    sent, delivered = (
        rounds.pivot(index="round", columns="run", values=name)
        for name in ("readings_sent", "readings_delivered")
    )
    _over_time(delivered / sent, delivered.sum(axis=1) / sent.sum(axis=1), axes)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylabel("Delivery ratio")


def _over_time(runs: pd.DataFrame, overall: pd.Series, axes: Axes) -> None:
    axes.plot(runs.iloc[:, :MOST_RUNS_DRAWN], "-", color=GREY, linewidth=0.6, alpha=0.45)
    axes.plot(overall, "-", color=COLOURS[0], linewidth=2.2)
    axes.set_xlabel("Round")
    axes.set_ylim(bottom=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
