"""Streams runs into a folder: their records, their rounds and their nodes."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from wsnlab import sim
from wsnlab.output import OutputError
from wsnlab.output.progress import Progress
from wsnlab.sim.records.blocks import Columns, RunStream, stack
from wsnlab.sim.records.results import summarise
from wsnlab.simulation.record_files import csv_file, open_records

BATCH_ROWS = 100_000
LEAST_BYTES = 30  # of a record in one file; about half of what is usual


class _Batches:
    """Gathers small tables, since each write has a fixed cost."""

    def __init__(self, *writers: Callable[[Columns], None]) -> None:
        self.writers, self.rows = writers, 0
        self.tables: list[Columns] = []

    def add(self, table: Columns) -> None:
        self.tables.append(table)
        self.rows += len(table["run"])
        if self.rows >= BATCH_ROWS or len(self.tables) >= 1000:
            self.flush()

    def flush(self) -> None:
        if self.tables:
            table, self.tables, self.rows = stack(self.tables), [], 0
            for write in self.writers:
                write(table)


def write_tables(
    scenario: sim.Scenario,
    folder: Path,
    runs: Iterable[RunStream],
    formats: list[str],
    report: Progress,
) -> tuple[dict[str, int], list[sim.Results]]:
    """Returns the records of each class, and the results of each run."""
    labels, results = scenario.labels, []
    counts = np.zeros(len(labels), int)
    total = scenario.records or scenario.runs * scenario.rounds
    _check_room(folder, formats, scenario.records or scenario.runs * scenario.network.nodes)
    with ExitStack() as files:
        enter = files.enter_context
        records = _Batches(*(enter(open_records(name, folder, scenario)) for name in formats))
        rounds = _Batches(enter(csv_file(folder / "rounds.csv", labels, None)))
        nodes = _Batches(enter(csv_file(folder / "nodes.csv", labels, "attack")))
        for number, run in enumerate(runs):
            parts = []
            for block in run.blocks:
                records.add(block.records)
                parts.append(block.rounds)
                counts += np.bincount(block.records["label"], minlength=len(labels))
                played = number * scenario.rounds + block.rounds["round"][-1]
                report("Simulating", int(counts.sum() if scenario.records else played), total)
            if number == 0 and not scenario.records:  # only now is it known how long a run lives
                _check_room(folder, formats, int(counts.sum()) * (scenario.runs - 1))
            table = stack(parts)
            rounds.add(table)
            nodes.add(run.nodes)
            results.append(summarise(table, scenario.timing.round_s))
        for batches in (records, rounds, nodes):
            batches.flush()
    report("Simulating", total, total)
    return dict(zip(labels, counts.tolist(), strict=True)), results


def _check_room(folder: Path, formats: list[str], records: int) -> None:
    needed, free = records * len(formats) * LEAST_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise OutputError(
            f"These records would take over {needed / 1e9:.3g} GB, and the disk has "
            f"{free / 1e9:.3g} GB free. Ask for fewer, or give --out on another disk."
        )
