"""Repeat the figures of docs/observer.md that no shipped study gives.

python benchmarks/observer.py default|trees|front|cost
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from wsnlab import api, sim
from wsnlab.detect.evaluation.triviality import triviality
from wsnlab.study.design import design
from wsnlab.study.sides import TEST, TRAIN, side

SEEDS = range(101, 106)
METHOD = "witness-catboost"


def show(rows: list[dict[str, float]]) -> None:
    print(pd.DataFrame(rows).agg(["mean", "min", "max"]).T.round(4), flush=True)


def detected(seed: int, **options: object) -> dict:
    with TemporaryDirectory() as folder:
        data = api.simulate(seed=seed, formats=["parquet"], split=False, out=Path(folder, "data"))
        out = Path(folder, "out")
        return api.detect(data.folder, seed=seed, effort="quick", out=out, **options).summary


def default() -> None:
    names = ("attackers_found", "honest_accused", "rounds_until_found")
    done = [detected(seed, method=METHOD) for seed in SEEDS]
    show([{"macro_f1": d["macro_f1"]} | {name: d["by_node"][name] for name in names} for d in done])


def trees() -> None:
    """The F1 of a two-level tree on the rows of the benchmark's hard level."""
    plan = design("benchmark", {})
    rows = []
    for repeat in range(5):
        sides = [side(plan.cells[-1], k, plan.study.seed, repeat, {}, None) for k in (TRAIN, TEST)]
        found = triviality(*(each.data for each in sides))
        rows.append({attack: each.tree_f1 for attack, each in found.items()})
    show(rows)


def front() -> None:
    for seed in SEEDS[:3]:
        found = detected(seed, method="catboost", front=True)["front"]
        print(
            found["chosen"],
            found["points"][-1]["test_macro_f1"],
            found["simulated_again"],
            flush=True,
        )


def cost() -> None:
    """CPU seconds to simulate `default`, at 100 nodes a hectare: the least of three."""
    for nodes, runs in ((100, 30), (1000, 4)):
        seconds = {}
        for kind in ("ideal", "watchdogs") * 4:
            keys = {"observer": kind, "runs": runs, "network.density": 100, "network.nodes": nodes}
            scenario, start = sim.load_scenario("default", keys), time.process_time()
            sum(len(block.records) for run in sim.stream_runs(scenario) for block in run.blocks)
            middle = time.process_time()
            with TemporaryDirectory() as folder:
                api.simulate(scenario, jobs=1, out=Path(folder, "out"))
            seconds.setdefault(kind, []).append((middle - start, time.process_time() - middle))
        ideal, watchdogs = (pd.DataFrame(each[1:]).min() for each in seconds.values())
        print(f"{nodes} nodes, in memory and to files:", *(watchdogs / ideal).round(2))


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (default, trees, front, cost)}
    if sys.argv[1:2] not in [[name] for name in PARTS]:
        sys.exit(__doc__)
    PARTS[sys.argv[1]]()
