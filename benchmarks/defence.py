"""Repeat the figures of docs/defence.md. MODEL is the folder that `wsnlab harden` wrote.

python benchmarks/defence.py attacks MODEL [KEY=VALUE...]   harm won back, for each attack
python benchmarks/defence.py grid DEFENCE                   evade against a grid ten times as large
python benchmarks/defence.py speed OLD_PYTHON [MODEL]       a defended round, here and in 0.1.0
"""

import subprocess
import sys
import time
from itertools import product
from tempfile import TemporaryDirectory

import numpy as np

from wsnlab import api, sim
from wsnlab.defence.evade import confirm
from wsnlab.defence.files import defence_or_none, open_defence
from wsnlab.defence.ranges import position_of
from wsnlab.defence.tactics import PLAIN, Tactics, changed_keys, tactics_in
from wsnlab.defence.together import Play, play_together
from wsnlab.defence.trials import try_out
from wsnlab.defence.worst_case import OPTIMISER, WorstCase
from wsnlab.detect.optimisers import OPTIMISERS

SEEDS, RUNS, JOBS = (101, 102, 103), 5, 2
BUDGET = 300  # a tenth of the grid
OLD = """
import sys, time
from wsnlab import api, sim
from wsnlab.defence import guard_of
scenario, detector = sim.load_scenario("default"), api.Detector.load(sys.argv[1])
start = time.process_time()
rounds = sum(len(list(sim.Engine(scenario, run, guard=guard_of(detector, scenario)).rounds()))
             for run in range(10))
print((time.process_time() - start) / rounds)
"""


def attacks(model: str, *overrides: str) -> None:
    """Every attacker lies about others in the last column, which is the share banned."""
    defences = [None, *map(open_defence, (model, "reputation", "sprt"))]
    kinds = [kind(count=10) for kind in sim.ATTACKS.values() if not kind.needs_sensing]
    kinds += [kind(count=10, eagerness=0.0) for kind in sim.ATTACKS.values() if kind.as_head]
    kinds += [sim.ATTACKS["jamming"](count=10, follows=1.0)]
    framing = [each.model_copy(update={"liars": 1.0, "lie": "frame"}) for each in kinds]
    trials = [((each,), range(RUNS)) for each in kinds + framing]
    seeds = [sim.load_scenario("long", overrides, seed) for seed in SEEDS]
    done = [try_out(scenario, defences, trials, JOBS) for scenario in seeds]
    harm, banned = (
        np.array([[[getattr(one, name) for one in row] for row in table] for table in done])
        for name in ("harm", "honest_banned")
    )
    won = 1 - harm / harm[:, :1]
    print("attack | harm | won back: model (range), reputation, sprt | banned, and when framed")
    for k, attack in enumerate(kinds):
        model_won = won[:, 1, k]
        print(
            changed_keys(attack), f"| {harm[:, 0, k].mean():.1%} {harm[:, 1, k].mean():.1%}",
            f"| {model_won.mean():.0%} ({model_won.min():.0%} to {model_won.max():.0%})",
            *(f"| {won[:, rule, k].mean():.0%}" for rule in (2, 3)),
            *(f"| {banned[:, d, k].mean():.2%} {banned[:, d, k + len(kinds)].mean():.2%}"
              for d in (1, 2, 3)),
            f"| won back when framed {won[:, 1, k + len(kinds)].mean():.0%}",
        )  # fmt: skip


def lattice(tactics: Tactics) -> list[np.ndarray]:
    """Every combination of some habits, at three strengths, or at two of each if it has two."""
    habits = product(
        ({"eagerness": each} for each in (0, 0.05**0.5, 0.2**0.5, 1)),  # `Tactics` squares it
        ({}, {"liars": 1}),
        ({}, {"lie_low": 20}),
        ({}, {"cycle.on": 1, "cycle.off": 4}, {"cycle.on": 10, "cycle.off": 10}),
        ({}, {"region.crowding": 1}),
    )
    fixed = [PLAIN | {k: v for part in habit for k, v in part.items()} for habit in habits]
    own = tactics.own
    steps = 3 if len(own) == 1 else 2
    strengths = list(product(np.linspace(0.85, 0.15, steps, endpoint=False), repeat=len(own)))
    common = {name: span for name, span in tactics.ranges.items() if name not in own}
    return [np.append(position_of(common, keys), at) for keys in fixed for at in strengths]


def grid(name: str) -> None:
    """Both have the same runs, the same finals, and the same new runs to confirm on."""
    scenario, defence = sim.load_scenario("long", seed=SEEDS[0]), defence_or_none(name)
    kinds = tactics_in(scenario, without=["jamming"])
    for method in ("evade", "grid"):
        search = WorstCase(scenario, defence, jobs=JOBS)
        if method == "evade":
            search.search(kinds, OPTIMISERS[OPTIMISER], BUDGET)
        for each in kinds if method == "grid" else ():
            search.measure([(each.at(point),) for point in lattice(each)])
        worst, figures = confirm(scenario, defence, search.finalists(), JOBS)
        print(method, len(search.tried), figures, *map(changed_keys, worst.attacks), flush=True)


def speed(old_python: str, hardened: str | None = None) -> None:
    """Each release trains `history-catboost` on its default scenario, and defends that."""
    with TemporaryDirectory() as folder:
        for python, name in ((old_python, "old"), (sys.executable, "new")):
            for line in (
                f"simulate default --set runs=10 --seed 2 --out {name}-data",
                f"detect {name}-data --method history-catboost --observable --effort quick "
                f"--out {name}",
            ):
                command = [python, "-m", "wsnlab", *line.split()]
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
        command = [old_python, "-c", OLD, f"{folder}/old"]
        before = float(subprocess.check_output(command, cwd=folder))
        cases = {
            "0.1.0's model, ideal observer": (f"{folder}/old", ["observer=ideal"]),
            "history-catboost": (f"{folder}/new", []),
        } | ({"hardened": (hardened, [])} if hardened else {})
        print(f"0.1.0: {before * 1e6:.0f} µs a round")
        for name, (model, overrides) in cases.items():
            scenario, detector = sim.load_scenario("default", overrides), api.Detector.load(model)
            defence = open_defence(model if name == "hardened" else detector)
            play_together(defence, [Play(scenario, 0)])
            start = time.process_time()
            done = play_together(defence, [Play(scenario, run) for run in range(40)])
            now = (time.process_time() - start) / sum(len(each.flagged) for each in done)
            print(f"{name}: {now * 1e6:.0f} µs, {before / now:.1f} times as fast")


if __name__ == "__main__":
    PARTS = {"attacks": attacks, "grid": grid, "speed": speed}
    if len(sys.argv) < 3 or sys.argv[1] not in PARTS:
        sys.exit(__doc__)
    PARTS[sys.argv[1]](*sys.argv[2:])
