"""A scenario's runs, in order: as a stream of blocks, or in memory."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import TYPE_CHECKING

from wsnlab.sim.attacks.adversary import check_regions
from wsnlab.sim.engine import Engine
from wsnlab.sim.records.blocks import Block, RunStream, stack
from wsnlab.sim.records.results import Harm, Results, compare, summarise
from wsnlab.sim.round.state import Round
from wsnlab.sim.scenario.scenario import Scenario
from wsnlab.sim.scenario.section import ScenarioError

if TYPE_CHECKING:
    import pandas as pd

WORKER_ROWS = 200_000  # that a worker plays at a time; much longer runs stream, one by one
WORTH_WORKERS = 4_000_000  # with fewer rows, starting workers takes longer than they save
MOST_WORKERS = 8  # each holds its rows, and more would only wait for the reader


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
                    block.spent,
                )
            wanted -= len(block.records["run"])
            yield block
            if not wanted:
                return

    for run in _whole_runs(scenario, jobs):
        yield RunStream(run.nodes, up_to_wanted(run.blocks))
        if not wanted:
            return


def _whole_runs(scenario: Scenario, jobs: int | None) -> Iterator[RunStream]:
    run_rows = scenario.network.nodes * scenario.rounds
    runs = count() if scenario.records else iter(range(scenario.runs))  # deaths make more needed
    if jobs == 1 or run_rows > 2 * WORKER_ROWS or run_rows * scenario.fewest_runs < WORTH_WORKERS:
        yield from (Engine(scenario, run).stream() for run in runs)
        return

    from joblib import Parallel, cpu_count, delayed

    workers, each = min(jobs or cpu_count(), cpu_count(), MOST_WORKERS), 1 + WORKER_ROWS // run_rows
    with Parallel(workers) as parallel:
        # In waves, so that finished runs cannot pile up ahead of a slow reader.
        while wave := list(islice(runs, workers * each)):
            shares = (wave[first : first + each] for first in range(0, len(wave), each))
            yield from chain(*parallel(delayed(_played)(scenario, share) for share in shares))


def _played(scenario: Scenario, runs: list[int]) -> list[RunStream]:
    engines = (Engine(scenario, run) for run in runs)
    return [RunStream(engine.nodes(), list(engine.blocks())) for engine in engines]


def measure_harm(scenario: Scenario, run: int | range = 0) -> list[Harm]:
    """What each kind of attack cost a run, or each of a range, against its nodes behaving well."""
    return [
        harm
        for each in (run if isinstance(run, range) else [run])
        for harm in _harms(scenario, each)
    ]


def _harms(scenario: Scenario, run: int) -> Iterator[Harm]:
    def results(*without: str) -> Results:
        rounds = stack([block.rounds for block in Engine(scenario, run, without).blocks()])
        return summarise(rounds, scenario.timing.round_s)

    kinds = list(dict.fromkeys(attack.kind for attack in scenario.attacks_in(run).values()))
    spared = {kind: [kind] for kind in kinds} | ({"all": kinds} if len(kinds) > 1 else {})
    if kinds:
        attacked = results()
        yield from (compare(name, attacked, results(*without)) for name, without in spared.items())


def play_round(scenario: Scenario, number: int, run: int = 0) -> Round:
    """The state of one round as it ended, for `trace` and `topology`."""
    if not 1 <= number <= scenario.rounds:
        raise ScenarioError(f"There is no round {number}. Choose from 1 to {scenario.rounds}.")
    scenario.check_run(run)
    for round in Engine(scenario, run).rounds():
        if round.number == number:
            return round
    raise ScenarioError(f"Run {run} ended with round {round.number}. Choose no later a round.")
