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

from wsnlab.record_files import parquet_writer
from wsnlab.sim import COLUMNS, Scenario

CARD, CHECKSUMS, RECORDS = "README.md", "SHA256SUMS", "records.parquet"
FEATURES = [column.name for column in COLUMNS if column.role == "feature"]


@dataclass(frozen=True)
class Part:
    name: str
    runs: list[int]
    classes: dict[str, int]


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
        _derive(records, scenario.labels, parts, formats)
        if "parquet" not in formats:
            records.unlink()
    template = (files("wsnlab.report") / "card.md").read_text(encoding="utf-8")
    engine = jinja2.Environment(trim_blocks=True, finalize=_as_text, keep_trailing_newline=True)
    card = engine.from_string(template).render(
        scenario=scenario,
        summary=summary,
        columns=COLUMNS,
        parts=parts,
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
    from wsnlab.detect.protocols import TEST_SHARE
    from wsnlab.detect.splits import deal

    labels = scenario.labels
    counts = np.zeros((runs, len(labels)), int)
    with pq.ParquetFile(records) as file:
        for batch in file.iter_batches(columns=["run", "label"]):
            label = pc.index_in(batch["label"], pa.array(labels)).to_numpy()
            np.add.at(counts, (batch["run"].to_numpy(), label), 1)
    run, label = counts.nonzero()
    side = np.zeros(runs, int)
    side[run] = deal(label, run, [1 - TEST_SHARE, TEST_SHARE], scenario.seed)
    if not side.any():
        return []
    return [
        Part(
            name,
            np.flatnonzero(side == k).tolist(),
            dict(zip(labels, counts[side == k].sum(axis=0).tolist(), strict=True)),
        )
        for k, name in enumerate(("train", "test"))
    ]


def _derive(
    records: Path, labels: Sequence[str], parts: list[Part], formats: Sequence[str]
) -> None:
    """One pass over the records, a row group at a time."""
    with ExitStack() as stack:
        enter, folder = stack.enter_context, records.parent / "split"
        source = enter(pq.ParquetFile(records))
        writers: list[tuple[Callable[[pa.Table], None], list[int] | None]] = []
        if "arff" in formats:
            writers.append((enter(_arff(records.with_suffix(".arff"), labels)), None))
        for part in parts:
            folder.mkdir(exist_ok=True)
            if "parquet" in formats:
                file = enter(parquet_writer(folder / f"{part.name}.parquet"))
                writers.append((file.write_table, part.runs))
            if "arff" in formats:
                writers.append((enter(_arff(folder / f"{part.name}.arff", labels)), part.runs))
        for group in range(source.num_row_groups if writers else 0):
            table = source.read_row_group(group, use_threads=False)
            for write, runs in writers:
                write(table if runs is None else _of_runs(table, runs))


def _of_runs(table: pa.Table, runs: list[int]) -> pa.Table:
    """A run's rows lie together, so slices do what a filter would, without a copy."""
    run = table["run"].to_numpy()
    here = runs[bisect_left(runs, run[0]) : bisect_right(runs, run[-1])]
    ends = zip(run.searchsorted(here), run.searchsorted(here, "right"), strict=True)
    return pa.concat_tables([table[start:stop] for start, stop in ends] or [table[:0]])


@contextmanager
def _arff(path: Path, labels: Sequence[str]) -> Iterator[Callable[[pa.Table], None]]:
    """Features and label only, since WEKA would learn from identifiers and ground truth."""
    escaped = [name.replace("\\", "\\\\").replace('"', '\\"') for name in labels]
    classes = ",".join(f'"{name}"' for name in escaped)
    header = ["@relation wsnlab", *(f"@attribute {name} numeric" for name in FEATURES)]
    header += [f"@attribute label {{{classes}}}", "@data", ""]
    options = pyarrow.csv.WriteOptions(include_header=False)
    with path.open("wb") as file:

        def write(table: pa.Table) -> None:
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(table.select([*FEATURES, "label"]), text, options)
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
