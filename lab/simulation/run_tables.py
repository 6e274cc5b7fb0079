"""Streams runs into a folder: their records, their rounds and their nodes."""

import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wsnlab import sim
from wsnlab.output import OutputError
from wsnlab.output.progress import Progress
from wsnlab.sim.observer.columns import MEASUREMENTS
from wsnlab.sim.records.blocks import Columns, RunStream, exact, stack
from wsnlab.sim.records.results import summarise
from wsnlab.simulation.record_files import Write, csv_file, open_records
from wsnlab.simulation.split import SIDES, SPLIT_FORMATS, Split

BATCH_ROWS = 100_000
MOST_PENDING = 2  # batches that may wait for the writer
LEAST_BYTES = 30  # of a record in one file; about half of what is usual


@dataclass(frozen=True)
class Written:
    classes: dict[str, int]  # the records of each
    results: list[sim.Results]  # of each run
    false_names: int  # records in names that no node has
    prices: dict[str, float]  # joules for each record, by the observer's measurement


class _Batches:
    """Gathers small tables, since each write has a fixed cost, and has `pool` write them."""

    def __init__(self, pool: Executor | None, *writers: Write) -> None:
        self.pool, self.writers, self.rows = pool, writers, 0
        self.tables: list[Columns] = []
        self.pending: deque[Future[None]] = deque()

    def add(self, table: Columns) -> None:
        self.tables.append(table)
        self.rows += len(table["run"])
        if self.rows >= BATCH_ROWS or len(self.tables) >= 1000:
            self.flush(MOST_PENDING)

    def flush(self, leave: int = 0) -> None:
        """Hand over what has gathered, and wait until at most so many batches are unwritten."""
        tables, self.tables, self.rows = self.tables, [], 0
        if tables and self.pool:
            self.pending.append(self.pool.submit(self._write, tables))
        elif tables:
            self._write(tables)
        while len(self.pending) > leave:
            self.pending.popleft().result()

    def _write(self, tables: list[Columns]) -> None:
        table = {name: np.ascontiguousarray(column) for name, column in stack(tables).items()}
        for write in self.writers:
            write(table)


@contextmanager
def _sides(
    split: Split, folder: Path, formats: list[str], scenario: sim.Scenario
) -> Iterator[Write]:
    """A writer that gives each side of the split its own rows."""
    folder.mkdir()
    with ExitStack() as files:
        writers = [
            [files.enter_context(open_records(name, folder, scenario, side)) for name in formats]
            for side in SIDES
        ]

        def write(records: Columns) -> None:
            masks = split.sides(records["run"], exact(records, "node"), records["label"])
            for own, mask in zip(writers, masks, strict=True):
                if mask.any():
                    rows = {name: column[mask] for name, column in records.items()}
                    for each in own:
                        each(rows)

        yield write
    if not split.parts():
        shutil.rmtree(folder)


def write_tables(
    scenario: sim.Scenario,
    folder: Path,
    runs: Iterable[RunStream],
    formats: list[str],
    report: Progress,
    split: Split | None = None,
    threads: int = 1,
) -> Written:
    """Write the records in each format, rounds.csv and nodes.csv."""
    labels, results, false_names, spent = scenario.labels, [], 0, np.zeros(len(MEASUREMENTS))
    counts = np.zeros(len(labels), int)
    total = scenario.records or scenario.runs * scenario.rounds
    _check_room(folder, formats, scenario.records or scenario.runs * scenario.network.nodes)
    with ExitStack() as files:
        enter = files.enter_context
        writers = [enter(open_records(name, folder, scenario)) for name in formats]
        if split:
            divided = [name for name in formats if name in SPLIT_FORMATS]
            writers.append(enter(_sides(split, folder / "split", divided, scenario)))
        rounds = _Batches(None, enter(csv_file(folder / "rounds.csv", labels, None)))
        nodes = _Batches(None, enter(csv_file(folder / "nodes.csv", labels, "attack")))
        # One thread keeps the batches in order. It is entered last, so it ends before files close.
        records = _Batches(enter(ThreadPoolExecutor(1)) if threads > 1 else None, *writers)
        for number, run in enumerate(runs):
            parts = []
            for block in run.blocks:
                records.add(block.records)
                parts.append(block.rounds)
                counts += np.bincount(block.records["label"], minlength=len(labels))
                spent += block.spent * len(block.records["node"])
                false_names += int((block.records["node"] >= scenario.network.nodes).sum())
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
    classes = dict(zip(labels, counts.tolist(), strict=True))
    return Written(classes, results, false_names, scenario.collection.prices(spent / counts.sum()))


def _check_room(folder: Path, formats: list[str], records: int) -> None:
    needed, free = records * len(formats) * LEAST_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        raise OutputError(
            f"These records would take over {needed / 1e9:.3g} GB, and the disk has "
            f"{free / 1e9:.3g} GB free. Ask for fewer, or give --out on another disk."
        )
