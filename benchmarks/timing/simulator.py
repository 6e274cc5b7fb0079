"""The simulator against the baseline, and each of its options against plain LEACH."""

import json
import re
from pathlib import Path
from statistics import median

import tomli_w

from timing.bench import Bench, heading, row, verdict
from timing.measuring import call, command, python

FIVE = [
    {"kind": kind, "share": 0.04}
    for kind in ("blackhole", "grayhole", "flooding", "scheduling", "starvation")
]
DOCS = Path(__file__).parents[2] / "docs"
PLUGINS = {"starvation.py": "attacks.md", "repeats.py": "records.md"}  # the pages' examples
TROUBLE = ["network.initial_energy=8", "channel.loss=0.02", "faults.failing_radios=0.03"]
# One short run first, so that imports do not count.
SETUP = """
from wsnlab.api import simulate
from wsnlab.sim import load_scenario, simulate_runs, stream_runs
scenario = load_scenario('network.toml', [*{overrides}, 'runs=2', 'rounds=9', 'network.nodes=100'])
{expression}
scenario = load_scenario('network.toml', {overrides})
"""
STREAM = "sum(len(block.records['run']) for run in stream_runs(scenario) for block in run.blocks)"
FILES = "simulate(scenario, jobs=1, {}).summary['records']"
WAYS = {
    "In memory, `stream_runs`": STREAM,
    "As DataFrames, `simulate_runs`": "sum(len(run.records) for run in simulate_runs(scenario))",
    "To Parquet alone, with no split": FILES.format("formats=['parquet'], split=False"),
    "To the default files, with no split": FILES.format("split=False"),
    "To all default files": FILES.format(""),
    "The whole command, with its start-up": None,
}
IN_MEMORY = {"In memory, `stream_runs`": STREAM}
NETWORKS = (  # name, nodes, runs, overrides, ways, and the target as a multiple of the baseline
    ("100 nodes", 100, 100, [], WAYS, 60),
    ("The same with loss, faults and deaths", 100, 100, TROUBLE, IN_MEMORY, None),
    ("1,000 nodes", 1000, 12, [], WAYS, 100),
    ("100,000 nodes", 100_000, 1, ["rounds=20"], IN_MEMORY, 50),
)
OTHER_OPTIONS = (
    "protocol.multi_hop=true",
    "channel.loss=0.1",
    "channel.shadowing_db=6",
    "channel.range=40",
    "faults.failing_radios=0.1",
    "faults.dying_heads=0.1",
    "sensing=model",
    "sensing.aggregate=median",
    "mobility=random-waypoint",
    "plugins=['repeats.py']",
    "observer=base",
    "observer=watchdogs",
)
MOST_COST = 3


def against_baseline(bench: Bench) -> None:
    columns = ("Network", "Records go", "Per CPU second", "Baseline", "Ratio", "Target")
    heading("The simulator against the baseline", *columns)
    for name, nodes, runs, overrides, ways, target in NETWORKS:
        folder = network(bench, nodes, runs)
        script = [str(bench.baseline), str(min(nodes, 1000)), str(max(20, 7200 // nodes))]
        slow = median(float(python(script, folder).output) for _ in range(3))
        for place, (way, expression) in enumerate(ways.items()):
            fast = rate(expression, overrides, folder) if expression else whole_rate(folder)
            met = f"{target}: {verdict(fast / slow >= target)}" if target and not place else ""
            row(name * (not place), way, f"{fast:,.0f}", f"{slow:,.0f}", f"{fast / slow:.1f}", met)


def options(bench: Bench) -> None:
    sizes = {"80 runs of 100 nodes": (100, 80), "8 runs of 1,000": (1000, 8)}
    heading("Each option against plain LEACH", "Option", *sizes, f"At most {MOST_COST}")
    known = json.loads(command("list --json", bench.folder()).output)
    cases = {kind: f'attacks=[{{kind="{kind}", share=0.1}}]' for kind in known["attacks"]}
    cases |= {kind: f"protocol={kind}" for kind in known["protocols"] if kind != "leach"}
    cases |= {override: override for override in OTHER_OPTIONS}

    def rates(*overrides: str) -> list[float]:
        keys = ["attacks=[]", *overrides]
        return [rate(STREAM, keys, network(bench, *size)) for size in sizes.values()]

    plain = list(map(median, zip(*(rates() for _ in range(3)), strict=True)))
    for name, override in cases.items():
        costs = [base / own for base, own in zip(plain, rates(override), strict=True)]
        row(f"`{name}`", *(f"{cost:.2f}" for cost in costs), verdict(max(costs) <= MOST_COST))


def network(bench: Bench, nodes: int, runs: int) -> Path:
    """A folder with network.toml: 100 nodes a hectare, whose batteries outlast the run."""
    keys = {"seed": 907, "runs": runs, "rounds": 72, "attacks": FIVE, "plugins": ["starvation.py"]}
    for name, page in PLUGINS.items():
        plugin = re.search("```python\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.S)
        (bench.folder() / name).write_text(plugin[1], encoding="utf-8")
    keys["observer"] = "ideal"
    keys["network"] = {"nodes": nodes, "density": 100, "initial_energy": 1e6}
    (bench.folder() / "network.toml").write_text(tomli_w.dumps(keys), encoding="utf-8")
    return bench.folder()


def rate(expression: str, overrides: list[str], folder: Path) -> float:
    """Records per CPU second, of an expression that gives their number."""
    cost = call(SETUP.format(overrides=overrides, expression=expression), expression, folder)
    return int(cost.output) / cost.cpu_s


def whole_rate(folder: Path) -> float:
    cost = command("simulate network.toml --json", folder)
    return json.loads(cost.output)["records"] / cost.cpu_s
