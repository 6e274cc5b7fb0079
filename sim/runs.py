"""A scenario's runs, in order: as a stream of blocks, or in memory."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import TYPE_CHECKING

import numpy as np

from wsnlab.sim.adversary import check_regions
from wsnlab.sim.engine import Engine
from wsnlab.sim.recording import Block, Table, stack
from wsnlab.sim.results import Harm, Results, compare, summarise
from wsnlab.sim.scenario import Scenario
from wsnlab.sim.settings import ScenarioError
from wsnlab.sim.state import Round

if TYPE_CHECKING:
    import pandas as pd

WAVE_ROWS = 1_000_000  # the most that workers hand back at once; longer runs stream, one by one
WORTH_WORKERS = 2_000_000  # with fewer rows, starting workers takes longer than they save


@dataclass(frozen=True)
class RunStream:
    """One run. Read its blocks to the end before asking for the next run."""

    nodes: Table
    blocks: Iterator[Block]


@dataclass(frozen=True)
class Run:
    """One run, in memory."""

    records: pd.DataFrame
    rounds: pd.DataFrame
    nodes: pd.DataFrame
    results: Results


def simulate_runs(scenario: Scenario, jobs: int | None = 1) -> list[Run]:
    """Simulate every run of a scenario in memory, on `jobs` cores (None: all)."""
    import pandas as pd

    labels, runs = np.array(scenario.labels, object), []
    for stream in stream_runs(scenario, jobs):
        blocks = list(stream.blocks)
        records = stack([block.records for block in blocks])
        rounds = stack([block.rounds for block in blocks])
        runs.append(
            Run(
                pd.DataFrame(records | {"label": labels[records["label"]]}),
                pd.DataFrame(rounds),
                pd.DataFrame(stream.nodes | {"attack": labels[stream.nodes["attack"]]}),
                summarise(rounds, scenario.timing.round_s),
            )
        )
    return runs


def stream_runs(scenario: Scenario, jobs: int | None = 1) -> Iterator[RunStream]:
    """The runs in order, holding few records at a time. They do not depend on `jobs`."""
    check_regions(scenario)
    wanted = scenario.records or float("inf")

    def up_to_wanted(blocks: Iterator[Block]) -> Iterator[Block]:
        nonlocal wanted
        for block in blocks:
            if len(block.records["run"]) > wanted:
                rows = int(wanted)
                rounds = block.records["round"][rows - 1] - block.rounds["round"][0] + 1
                block = Block(
                    {name: column[:rows] for name, column in block.records.items()},
                    {name: column[:rounds] for name, column in block.rounds.items()},
                )
            wanted -= len(block.records["run"])
            yield block
            if not wanted:
                return

    for nodes, blocks in _whole_runs(scenario, jobs):
        yield RunStream(nodes, up_to_wanted(iter(blocks)))
        if not wanted:
            return


def _whole_runs(
    scenario: Scenario, jobs: int | None
) -> Iterator[tuple[Table, Iterator[Block] | list[Block]]]:
    numbers = count() if scenario.records else iter(range(scenario.runs))
    run_rows = scenario.network.nodes * scenario.rounds
    rows = scenario.records or run_rows * scenario.runs
    if jobs == 1 or 2 * run_rows > WAVE_ROWS or rows < WORTH_WORKERS:
        for number in numbers:
            engine = Engine(scenario, number)
            yield engine.nodes(), engine.blocks()
        return

    from joblib import Parallel, cpu_count, delayed

    wave_runs = WAVE_ROWS // run_rows
    workers = min(jobs or cpu_count(), cpu_count(), wave_runs)
    with Parallel(workers) as parallel:
        # In waves, so that finished runs cannot pile up ahead of a slow reader.
        while wave := list(islice(numbers, wave_runs)):
            yield from parallel(delayed(_whole_run)(scenario, number) for number in wave)


def _whole_run(scenario: Scenario, number: int) -> tuple[Table, list[Block]]:
    engine = Engine(scenario, number)
    return engine.nodes(), list(engine.blocks())


def measure_harm(scenario: Scenario, run: int = 0) -> list[Harm]:
    """What each kind of attack in a run cost it, against the same seed without that kind."""

    def results(without: Collection[str]) -> Results:
        blocks = Engine(scenario, run, without).blocks()
        return summarise(stack([block.rounds for block in blocks]), scenario.timing.round_s)

    kinds = list(dict.fromkeys(attack.kind for attack in scenario.attacks_in(run).values()))
    cases = {kind: [kind] for kind in kinds} | ({"all": kinds} if len(kinds) > 1 else {})
    attacked = results(())
    return [compare(name, attacked, results(without)) for name, without in cases.items()]


def play_round(scenario: Scenario, number: int, run: int = 0) -> Round:
    """The state of one round as it ended, for `trace` and `topology`."""
    if not 1 <= number <= scenario.rounds:
        raise ScenarioError(f"There is no round {number}. Choose from 1 to {scenario.rounds}.")
    scenario.check_run(run)
    for round in Engine(scenario, run).rounds():
        if round.number == number:
            return round
    raise ScenarioError(f"Run {run} ended with round {round.number}. Choose no later a round.")
