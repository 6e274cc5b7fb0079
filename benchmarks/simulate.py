"""The simulator's speed and memory, as ratios within one run.

Usage: python benchmarks/simulate.py BASELINE [--only speed|options|scale|memory]

BASELINE is a script that takes NODES and ROUNDS and prints its records per CPU second.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from wsnlab import sim
from wsnlab.simulation import simulate

FOUR = [{"kind": kind, "share": 0.04} for kind in list(sim.ATTACKS)[:4]]
OPTIONS = {
    **{kind: f'attacks=[{{kind="{kind}", share=0.1}}]' for kind in sim.ATTACKS},
    **{kind: f"protocol={kind}" for kind in ("leach-c", "sep", "direct")},
    "multi-hop": "protocol.multi_hop=true",
    "loss": "channel.loss=0.1",
    "shadowing": "channel.shadowing_db=6",
    "failing radios": "faults.failing_radios=0.1",
    "dying heads": "faults.dying_heads=0.1",
}
# The peak is read by the process itself, since a child's figure would include its parent's.
MEMORY = """
import re, sys
from wsnlab.simulation import simulate
simulate("default", out=sys.argv[1], overrides=sys.argv[2:], jobs=1)
print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def network(nodes: int, records: int, *overrides: str, rounds: int = 72) -> sim.Scenario:
    """100 nodes a hectare, with batteries that outlast the run wherever a node stands."""
    keys = {
        "records": records,
        "rounds": rounds,
        "network": {"nodes": nodes, "density": 100, "initial_energy": 1e6},
        "attacks": FOUR,
    }
    return sim.load_scenario(keys, overrides)


def in_memory(scenario: sim.Scenario) -> int:
    runs = sim.stream_runs(scenario)
    return sum(len(block.records["run"]) for run in runs for block in run.blocks)


def to_disk(scenario: sim.Scenario, split: bool = True) -> int:
    with tempfile.TemporaryDirectory() as folder:
        return simulate(scenario, out=folder, jobs=1, split=split).summary["records"]


def rate(work: Callable[[sim.Scenario], int], scenario: sim.Scenario) -> float:
    """Records per CPU second: the best of three, so that imports and neighbours do not count."""
    best = 0.0
    for _ in range(3):
        start = time.process_time()
        best = max(best, work(scenario) / (time.process_time() - start))
    return best


def output_of(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, *map(str, arguments)], text=True)


def speed(baseline: Path) -> None:
    for case, scenario in (
        ("100 nodes", network(100, 144_000)),
        ("1,000 nodes", network(1000, 144_000)),
        ("the default scenario", sim.load_scenario("default", ["runs=25"])),
    ):
        nodes = scenario.network.nodes
        slow = max(float(output_of(baseline, nodes, 2000 // nodes)) for _ in range(3))
        for name, work in (
            ("in memory", in_memory),
            ("with --no-split", partial(to_disk, split=False)),
            ("with all files", to_disk),
        ):
            fast = rate(work, scenario)
            print(f"{case}, {name}: {fast:,.0f}/s, {fast / slow:.1f} x {slow:,.0f}/s")


def options(baseline: Path) -> None:
    for nodes in (100, 1000):
        records = round(3000 * math.sqrt(nodes))
        plain = rate(in_memory, network(nodes, records, "attacks=[]"))
        for name, override in OPTIONS.items():
            cost = plain / rate(in_memory, network(nodes, records, "attacks=[]", override))
            print(f"{nodes} nodes, {name}: {cost:.2f} x the cost of plain LEACH")


def scale(baseline: Path) -> None:
    small = rate(in_memory, network(1000, 144_000))
    for name, overrides in (("constant density", []), ("one hectare", ["network.field=[100,100]"])):
        scenario = network(100_000, 600_000, "network.nodes=100000", *overrides, rounds=6)
        print(f"100,000 nodes, {name}: {rate(in_memory, scenario) / small:.2f} x the rate of 1,000")


def memory(baseline: Path) -> None:
    if sys.platform != "linux":
        print("Peak memory is measured on Linux only.")
        return
    size = ["network.nodes=100000", "network.density=100", "network.initial_energy=1e9"]
    with tempfile.TemporaryDirectory() as folder:
        peak = output_of("-c", MEMORY, folder, "records=10000000", "rounds=100", *size)
    print(f"10,000,000 records of 100,000 nodes: {int(peak) / 1024:.0f} MiB at the peak")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, options, scale, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    for name, part in parts.items():
        if given.only in (None, name):
            part(given.baseline)
