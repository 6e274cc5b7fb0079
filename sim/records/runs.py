"""A scenario's runs, in order: as a stream of blocks, or in memory."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, islice
from typing import TYPE_CHECKING

from wsnlab.sim.attacks.adversary import check_regions
from wsnlab.sim.engine import Engine, RunStream
from wsnlab.sim.observer.ideal import Block, stack
from wsnlab.sim.records.results import Harm, Results, compare, summarise
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError

if TYPE_CHECKING:
    import pandas as pd

BATCH_NODES = 4_000  # side by side: enough to outweigh the cost of calling NumPy
BATCH_ROWS = 300_000  # that runs side by side may hold in memory; longer runs stream, one by one
WORTH_WORKERS = 4_000_000  # with fewer rows, starting workers takes longer than they save
MOST_WORKERS = 8  # each holds a batch, and more would only wait for the reader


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

    labels, runs = pd.array(scenario.labels, "str"), []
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
    if jobs is not None and jobs < 1:
        raise ScenarioError(f"jobs must be at least 1, or None for every core, not {jobs}.")
    check_regions(scenario)
    wanted = scenario.records or float("inf")

    def up_to_wanted(blocks: Iterable[Block]) -> Iterator[Block]:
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

    for run in _whole_runs(scenario, jobs):
        yield RunStream(run.nodes, up_to_wanted(run.blocks))
        if not wanted:
            return


def _batches(scenario: Scenario, runs: range) -> list[range]:
    """These runs, in equal groups to play side by side."""
    nodes = scenario.network.nodes
    most = min(BATCH_NODES // nodes, BATCH_ROWS // (nodes * scenario.rounds))
    most = max(most, 1) if scenario.shares_arrays else 1
    size = math.ceil(len(runs) / math.ceil(len(runs) / most))
    return [runs[first : first + size] for first in range(0, len(runs), size)]


def _whole_runs(scenario: Scenario, jobs: int | None) -> Iterator[RunStream]:
    runs, run_rows = scenario.fewest_runs, scenario.network.nodes * scenario.rounds
    # If nodes die, `records` takes more runs than the fewest.
    starts = count(0, runs) if scenario.records else [0]
    batches = (
        batch for start in starts for batch in _batches(scenario, range(start, start + runs))
    )
    if jobs == 1 or run_rows > 2 * BATCH_ROWS or run_rows * runs < WORTH_WORKERS:
        for batch in batches:
            yield from Engine(scenario, batch).runs()
        return

    from joblib import Parallel, cpu_count, delayed

    workers = min(jobs or cpu_count(), cpu_count(), MOST_WORKERS)
    with Parallel(workers) as parallel:
        # In waves, so that finished runs cannot pile up ahead of a slow reader.
        while wave := list(islice(batches, workers)):
            yield from chain(*parallel(delayed(_played)(scenario, batch) for batch in wave))


def _played(scenario: Scenario, batch: range) -> list[RunStream]:
    return [RunStream(run.nodes, list(run.blocks)) for run in Engine(scenario, batch).runs()]


def measure_harm(scenario: Scenario, run: int | range = 0) -> list[Harm]:
    """What each kind of attack cost a run, or each of a range, against the same seed without it."""
    runs = run if isinstance(run, range) else range(run, run + 1)
    return [harm for batch in _batches(scenario, runs) for harm in _harms(scenario, batch)]


def _harms(scenario: Scenario, batch: range) -> Iterator[Harm]:
    @cache
    def results(*without: str) -> list[Results]:
        runs = Engine(scenario, batch, without).runs()
        tables = (stack([block.rounds for block in run.blocks]) for run in runs)
        return [summarise(rounds, scenario.timing.round_s) for rounds in tables]

    everything = [attack.kind for attack in scenario.attacks]
    for place, run in enumerate(batch):
        kinds = list(dict.fromkeys(attack.kind for attack in scenario.attacks_in(run).values()))
        several = {kind: [kind] for kind in kinds} | {"all": everything}
        for name, without in (
            several if len(kinds) > 1 else dict.fromkeys(kinds, everything)
        ).items():
            yield compare(name, results()[place], results(*without)[place])


def play_round(scenario: Scenario, number: int, run: int = 0) -> Round:
    """The state of one round as it ended, for `trace` and `topology`."""
    if not 1 <= number <= scenario.rounds:
        raise ScenarioError(f"There is no round {number}. Choose from 1 to {scenario.rounds}.")
    scenario.check_run(run)
    for round in Engine(scenario, run).rounds():
        if round.number == number:
            return round
    raise ScenarioError(f"Run {run} ended with round {round.number}. Choose no later a round.")
