"""Whole commands: how soon they answer, and what they cost at the largest sizes."""

import os
import sys
from statistics import median
from tempfile import TemporaryDirectory
from unittest.mock import patch

from timing.bench import Bench, heading, row, seconds, verdict
from timing.features import cells
from timing.measuring import command

MOST_START_S, LEAST_SPEED_UP = 0.5, 1.7
QUICK = {  # and the exit status
    "--help": 0,
    "detect --help": 0,
    "list": 0,
    "simulate default --set network.nodse=5": 2,
    "run default --set network.nodes=1000000000": 2,
}
HUGE = {  # and the input
    "simulate huge.toml --set records=1000000 --no-split": "huge.toml",
    "simulate huge.toml --set records=10000000 --no-split": "huge.toml",
    "simulate crowded.toml --set records=200000 --no-split": "crowded.toml",
}
PUBLIC = {
    "detect WSN-DS.csv": "WSN-DS.csv",
    **{
        f"detect WSN-DS.csv --method {method} --jobs 1": "WSN-DS.csv"
        for method in ("fa-ml", "ws-awre", "sma-svm", "sma-tree")
    },
    "detect KDDTrain+.txt --method bcoa-mlid --jobs 1": "KDDTrain+.txt",
    "detect cicids": "cicids",
}


def start_up(bench: Bench) -> None:
    heading("Start-up", "Command", "Wall s", "CPU s", "MiB", f"Under {MOST_START_S} s")
    for line, status in QUICK.items():
        costs = [command(line, bench.folder(), status) for _ in range(5)]
        middle = sorted(costs, key=lambda cost: cost.wall_s)[2]
        row(f"`wsnlab {line}`", *cells(middle), verdict(middle.wall_s < MOST_START_S))


def first_run(bench: Bench) -> None:
    heading("The first simulation", "Command", "Wall s", "Later", "Compiling, s", "Under 20 s")
    for line in ("simulate default --set runs=1", "simulate motes --set runs=1"):
        with TemporaryDirectory() as empty, patch.dict(os.environ, NUMBA_CACHE_DIR=empty):
            first, later = (command(line, bench.folder()).wall_s for _ in range(2))
        times = map(seconds, (first, later, first - later))
        row(f"`wsnlab {line}`", *times, verdict(first - later < 20))


def against_release(bench: Bench) -> None:
    heading(
        "Three million records to the default files",
        "Scenario",
        "Wall s",
        "0.1.0",
        "Ratio",
        "At most 0.75",
    )
    for nodes in (100, 1000):
        line = "simulate default --set records=3000000 --set network.density=100"
        line += f" --set network.nodes={nodes}"
        pairs = [
            [
                command(line + more, bench.folder(), program=each).wall_s
                for each, more in ((sys.executable, " --set observer=ideal"), (bench.release, ""))
            ]
            for _ in range(3)
        ]
        now, then = map(median, zip(*pairs, strict=True))
        row(
            f"`default`, {nodes:,} nodes",
            seconds(now),
            seconds(then),
            f"{now / then:.2f}",
            verdict(now <= 0.75 * then),
        )


def whole(title: str, lines: dict[str, str], bench: Bench) -> None:
    heading(title, "Command", "Wall s", "CPU s", "MiB")
    for line, needed in lines.items():
        row(f"`wsnlab {line}`", *cells(command(line, bench.folder([needed]))))


def workers(bench: Bench) -> None:
    heading("A study's workers", "Study", "Wall s on one", "On two", "Ratio", "Target")
    folder = bench.folder(["workers.toml"])
    one, two = (command(f"study workers.toml --jobs {jobs}", folder).wall_s for jobs in (1, 2))
    met = f"{LEAST_SPEED_UP}: {verdict(one / two >= LEAST_SPEED_UP)}"
    row("8 jobs of `catboost`", seconds(one), seconds(two), f"{one / two:.2f}", met)
