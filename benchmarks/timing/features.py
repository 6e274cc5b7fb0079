"""Every feature, as a command and as a library call, at the usual size and ten times it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from timing.bench import LARGE, USUAL, Bench, heading, row, seconds
from timing.measuring import Cost, call, command


@dataclass(frozen=True)
class Feature:
    """`needs` names files of inputs.py. Without any, the feature has only one size."""

    name: str
    needs: str
    line: str | None
    call: str
    prelude: str = ""  # by default, the import of the functions that `call` names

    @property
    def setup(self) -> str:
        names = re.findall(r"(?<![.\w])(\w+)\(", self.call)
        return self.prelude or f"from wsnlab.api import {', '.join(names)}"


OWN, OWN_KEYS = "--label verdict --normal ok", "label='verdict', normal='ok'"
PLAYGROUND = """
from dataclasses import replace
from wsnlab.classroom.playground import Playground
from wsnlab.sim import load_scenario
playground = Playground(load_scenario('nodes.toml'))
"""
FEATURES = (
    Feature("run", "runs.toml", "run runs.toml", "run('runs.toml')"),
    Feature("simulate", "runs.toml", "simulate runs.toml", "simulate('runs.toml')"),
    Feature("simulate", "nodes.toml", "simulate nodes.toml", "simulate('nodes.toml')"),
    Feature(
        "simulate",
        "runs.toml",
        "simulate runs.toml --format csv,arff",
        "simulate('runs.toml', formats=['csv', 'arff'])",
    ),
    Feature(
        "simulate", "nodes.toml", "simulate nodes.toml --harm", "simulate('nodes.toml', harm=True)"
    ),
    Feature(
        "simulate",
        "nodes.toml",
        "simulate nodes.toml --trace 30 --no-split",
        "simulate('nodes.toml', trace=(0, 30), split=False)",
    ),
    Feature(
        "inspect",
        "table.csv",
        f"inspect table.csv {OWN}",
        f"inspect(read('table.csv', {OWN_KEYS}))",
    ),
    Feature("detect", "table.csv", f"detect table.csv {OWN}", f"detect('table.csv', {OWN_KEYS})"),
    Feature(
        "predict", "model table.csv", "predict model table.csv", "predict('model', 'table.csv')"
    ),
    Feature(
        "score",
        "predictions.csv table.csv",
        f"score predictions.csv table.csv {OWN}",
        f"score('predictions.csv', 'table.csv', {OWN_KEYS})",
    ),
    Feature(
        "unknown", "records", "unknown records --method tree", "unknown('records', method='tree')"
    ),
    Feature("export", "mote", "export mote", "export('mote')"),
    Feature(
        "defence",
        "nodes.toml guard",
        "simulate nodes.toml --defend guard",
        "defend('nodes.toml', 'guard')",
    ),
    *(
        Feature(
            name,
            "nodes.toml",
            f"{words} --set observer=watchdogs",
            f"{call}, overrides=['observer=watchdogs'])",
        )
        for name, words, call in (
            ("observer", "simulate nodes.toml", "simulate('nodes.toml'"),
            ("evade", "evade sprt nodes.toml --budget 40", "evade('sprt', 'nodes.toml', budget=40"),
            (
                "harden",
                "harden nodes.toml --budget 20 --steps 1",
                "harden('nodes.toml', budget=20, steps=1",
            ),
        )
    ),
    Feature(
        "replay",
        "nodes.toml",
        "simulate nodes.toml --set runs=1 --replay",
        "replay('nodes.toml').save('outputs')",
    ),
    Feature(
        "playground",
        "nodes.toml",
        None,  # the page is timed in a browser
        "playground.play(replace(playground.start, loss=5)).replay.html()",
        PLAYGROUND,
    ),
    Feature("study", "study.toml", "study study.toml", "study('study.toml')"),
    Feature(
        "reproduce",
        "datasets",
        "reproduce bcoa-mlid --data datasets --seeds 1 --effort quick",
        "reproduce('datasets', ['bcoa-mlid'], seeds=1, effort='quick')",
    ),
    Feature(
        "optimisers",
        "table.csv",
        f"optimisers table.csv --seeds 2 {OWN}",
        f"optimisers('table.csv', seeds=2, {OWN_KEYS})",
    ),
    Feature("copy", "", "copy lesson-1 outputs", "copy('lesson-1', 'outputs')"),
    Feature("list", "", "list", "catalogue()"),
)


def features(bench: Bench, chosen: Iterable[Feature]) -> None:
    figures = ("Wall s", "CPU s", "MiB")
    large = [f"10 x: {figure}" for figure in figures]
    heading("Every feature", "Command, then call", *figures, *large, "CPU ratio", "Memory ratio")
    for feature in chosen:
        needs = feature.needs.split()
        scales = (USUAL, LARGE) if needs else (USUAL,)
        with bench.carrying_on(feature.name):
            folders = [bench.folder(needs, scale) for scale in scales]
            if feature.line:
                _compare(f"wsnlab {feature.line}", partial(command, feature.line), folders)
            _compare(feature.call, partial(call, feature.setup, feature.call), folders)


def cells(cost: Cost) -> tuple[str, str, str]:
    return seconds(cost.wall_s), seconds(cost.cpu_s), f"{cost.peak_mib:,.0f}"


def _compare(text: str, measure: Callable[[Path], Cost], folders: list[Path]) -> None:
    usual, *larger = map(measure, folders)
    rest = [""] * 5
    for large in larger:
        ratios = large.cpu_s / usual.cpu_s, large.peak_mib / usual.peak_mib
        rest = [*cells(large), *(f"{ratio:.1f}" for ratio in ratios)]
    row(f"`{text}`", *cells(usual), *rest)
