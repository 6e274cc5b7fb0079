"""What makes a simulation's folder ready to deposit: a split, ARFF, a card and checksums."""

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from wsnlab.sim import COLUMNS, Scenario
from wsnlab.sim.scenario.provenance import held_out_nodes, leaks
from wsnlab.simulation.record_files import parquet_writer

CARD, CHECKSUMS, RECORDS = "README.md", "SHA256SUMS", "records.parquet"


@dataclass(frozen=True)
class Part:
    name: str
    runs: list[int]
    classes: dict[str, int]
    nodes: list[int] | None  # None: all


def publish(
    scenario: Scenario,
    summary: Mapping[str, Any],
    folder: Path,
    formats: Sequence[str],
    split: bool,
) -> None:
    """Add to what `write_simulation` wrote. The split and ARFF are made from records.parquet."""
    records, parts = folder / RECORDS, []
    if records.exists():
        if split and summary["runs"] > 1:
            parts = _parts(records, scenario, summary["runs"])
        _derive(records, scenario, parts, formats)
        if "parquet" not in formats:
            records.unlink()
    template = (files("wsnlab.report") / "card.md").read_text(encoding="utf-8")
    engine = jinja2.Environment(trim_blocks=True, finalize=_as_text, keep_trailing_newline=True)
    card = engine.from_string(template).render(
        scenario=scenario,
        summary=summary,
        columns=COLUMNS,
        parts=parts,
        leaks=leaks(scenario),
        files=[path.relative_to(folder).as_posix() for path in _files(folder)],
    )
    (folder / CARD).write_text(card, encoding="utf-8")
    lines = []
    for path in _files(folder):
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        lines.append(f"{digest}  {path.relative_to(folder).as_posix()}\n")
    (folder / CHECKSUMS).write_text("".join(lines), encoding="utf-8", newline="\n")


def _parts(records: Path, scenario: Scenario, runs: int) -> list[Part]:
    """A fifth of the runs for testing, with each class on both sides where that can be."""
    from wsnlab.detect.splitting.dealing import deal
    from wsnlab.detect.splitting.plans import TEST_SHARE

    labels, held = scenario.labels, held_out_nodes(scenario, TEST_SHARE, scenario.seed)
    counts = np.zeros((2, runs, len(labels)), int)  # what each side would take from each run
    with pq.ParquetFile(records) as file:
        for batch in file.iter_batches(columns=["run", "node", "label"]):
            label = pc.index_in(batch["label"], pa.array(labels)).to_numpy()
            tested = 0 if held is None else held[batch["node"].to_numpy()] * 1
            np.add.at(counts, (tested, batch["run"].to_numpy(), label), 1)
    if held is None:
        counts[1] = counts[0]
    run, label = counts[1].nonzero()
    side = np.zeros(runs, int)
    side[run] = deal(label, run, [1 - TEST_SHARE, TEST_SHARE], scenario.seed)
    if not side.any():
        return []
    return [
        Part(
            name,
            np.flatnonzero(side == k).tolist(),
            dict(zip(labels, counts[k, side == k].sum(axis=0).tolist(), strict=True)),
            None if held is None else np.flatnonzero(held == k).tolist(),
        )
        for k, name in enumerate(("train", "test"))
    ]


def _derive(records: Path, scenario: Scenario, parts: list[Part], formats: Sequence[str]) -> None:
    """One pass over the records, a row group at a time."""
    with ExitStack() as stack:
        enter, folder = stack.enter_context, records.parent / "split"
        source = enter(pq.ParquetFile(records))
        writers: list[tuple[Callable[[pa.Table], None], Part | None]] = []
        if "arff" in formats:
            writers.append((enter(_arff(records.with_suffix(".arff"), scenario)), None))
        for part in parts:
            folder.mkdir(exist_ok=True)
            if "parquet" in formats:
                file = enter(parquet_writer(folder / f"{part.name}.parquet", scenario))
                writers.append((file.write_table, part))
            if "arff" in formats:
                writers.append((enter(_arff(folder / f"{part.name}.arff", scenario)), part))
        for group in range(source.num_row_groups if writers else 0):
            table = source.read_row_group(group, use_threads=False)
            for write, side in writers:
                write(table if side is None else _rows_of(table, side))


def _rows_of(table: pa.Table, part: Part) -> pa.Table:
    """A run's rows lie together, so slices do what a filter would, without a copy."""
    run, runs = table["run"].to_numpy(), part.runs
    here = runs[bisect_left(runs, run[0]) : bisect_right(runs, run[-1])]
    ends = zip(run.searchsorted(here), run.searchsorted(here, "right"), strict=True)
    table = pa.concat_tables([table[start:stop] for start, stop in ends] or [table[:0]])
    return table if part.nodes is None else table.filter(pc.field("node").isin(part.nodes))


@contextmanager
def _arff(path: Path, scenario: Scenario) -> Iterator[Callable[[pa.Table], None]]:
    """Features and label only, since WEKA would learn from identifiers and ground truth."""
    labels, barred = scenario.labels, leaks(scenario)
    features = [c.name for c in COLUMNS if c.role == "feature" and c.name not in barred]
    escaped = [name.replace("\\", "\\\\").replace('"', '\\"') for name in labels]
    classes = ",".join(f'"{name}"' for name in escaped)
    header = ["@relation wsnlab", *(f"@attribute {name} numeric" for name in features)]
    header += [f"@attribute label {{{classes}}}", "@data", ""]
    options = pyarrow.csv.WriteOptions(include_header=False)
    with path.open("wb") as file:

        def write(table: pa.Table) -> None:
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(table.select([*features, "label"]), text, options)
            rows = text.getvalue().to_pybytes()
            for name, arff in zip(labels, escaped, strict=True):  # CSV escapes in another way
                if name != arff:
                    in_csv = name.replace('"', '""')
                    rows = rows.replace(f',"{in_csv}"\n'.encode(), f',"{arff}"\n'.encode())
            file.write(rows)

        file.write("\n".join(header).encode())
        yield write


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _as_text(value: object) -> str:
    """A user's text, kept from being read as Markdown or HTML."""
    return "".join("\\" * (mark in "\\|<>[]*`#") + mark for mark in " ".join(str(value).split()))
