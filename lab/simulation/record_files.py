"""Writers that stream the simulator's records to disk, one for each format."""

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from wsnlab.leaks import leaks
from wsnlab.sim import COLUMNS, Scenario
from wsnlab.sim.records.blocks import Columns, as_happened
from wsnlab.sim.records.columns import RECORDS_FORMAT


class Write(Protocol):
    def __call__(self, records: Columns, /) -> None: ...


def open_records(
    name: str, folder: Path, scenario: Scenario, stem: str = "records"
) -> AbstractContextManager[Write]:
    """Open the file of this format in `folder`, as a function that appends records to it."""
    if name == "wsn-ds":
        return _wsn_ds(folder, scenario)
    return {"parquet": _parquet, "csv": _csv, "arff": _arff}[name](
        folder / f"{stem}.{name}", scenario
    )


def _arrow(columns: Columns, labels: tuple[str, ...], label: str = "label") -> pa.Table:
    """A number that is missing becomes a null, which is an empty cell in CSV."""
    arrays = {
        name: pa.array(column, from_pandas=column.dtype == "float32")
        for name, column in columns.items()
    }
    return pa.table(arrays | {label: pa.array(labels).take(columns[label])})


def _parquet_writer(path: Path, scenario: Scenario) -> pyarrow.parquet.ParquetWriter:
    """A file of records that carries the declaration of its columns."""
    declared = {
        c.name: {"role": c.role, "observable": c.observable, "unit": c.unit, "meaning": c.meaning}
        for c in scenario.columns
    }
    schema = pa.schema(
        [
            pa.field(c.name, pa.type_for_alias(c.dtype), c.dtype == "float32")
            for c in scenario.columns
        ],
        metadata={
            "wsnlab": json.dumps(
                {"format": RECORDS_FORMAT, "columns": declared, "leaks": leaks(scenario)}
            )
        },
    )
    # Dictionaries of numbers, and statistics that nobody filters on, double the time.
    return pyarrow.parquet.ParquetWriter(
        path,
        schema,
        use_dictionary=["network", "site", "label"],
        write_statistics=["run", "round", "label"],
    )


@contextmanager
def _parquet(path: Path, scenario: Scenario) -> Iterator[Write]:
    with _parquet_writer(path, scenario) as file:
        yield lambda records: file.write_table(_arrow(records, scenario.labels).cast(file.schema))


@contextmanager
def csv_file(path: Path, labels: tuple[str, ...], label: str | None) -> Iterator[Write]:
    """Append tables to a CSV file. The column `label` holds places in `labels`."""
    plain = not any(mark in name for name in labels for mark in ',"\r\n')
    options = pyarrow.csv.WriteOptions(
        include_header=False, batch_size=8192, quoting_style="none" if plain else "needed"
    )
    with path.open("wb") as file:

        def write(columns: Columns) -> None:
            if not file.tell():
                file.write((",".join(columns) + "\n").encode())
            table = _arrow(columns, labels, label) if label else pa.table(columns)
            pyarrow.csv.write_csv(table, file, options)

        yield write


def _csv(path: Path, scenario: Scenario) -> AbstractContextManager[Write]:
    return csv_file(path, scenario.labels, "label")


@contextmanager
def _arff(path: Path, scenario: Scenario) -> Iterator[Write]:
    """Features and label only, since WEKA would learn from identifiers and ground truth."""
    labels, barred = scenario.labels, leaks(scenario)
    features = [c.name for c in scenario.columns if c.role == "feature" and c.name not in barred]
    escaped = [name.replace("\\", "\\\\").replace('"', '\\"') for name in labels]
    classes = ",".join(f'"{name}"' for name in escaped)
    header = ["@relation wsnlab", *(f"@attribute {name} numeric" for name in features)]
    header += [f"@attribute label {{{classes}}}", "@data", ""]
    options = pyarrow.csv.WriteOptions(include_header=False, null_string="?")
    with path.open("wb") as file:

        def write(records: Columns) -> None:
            table = _arrow(records, labels)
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


@contextmanager
def _wsn_ds(folder: Path, scenario: Scenario) -> Iterator[Write]:
    nodes, epoch = scenario.network.nodes, round(1 / scenario.protocol.head_share)
    # An id is the epoch, two digits of round and three of node, or more where those are too few.
    node_span, round_span = 10 ** max(3, len(str(nodes))), 10 ** max(2, len(str(epoch)))

    def as_wsn_ds(records: Columns) -> Columns:
        stage, into = np.divmod(records["round"].astype(np.int64) - 1, epoch)
        prefix = ((stage + 1) * round_span + into + 1) * node_span
        head = np.where(records["head"] < 0, nodes, records["head"])  # the base follows the nodes
        original = {
            c.wsn_ds: records[c.name].round(5) if c.dtype == "float64" else records[c.name]
            for c in COLUMNS
            if c.wsn_ds
        }
        first = {" id": prefix + records["node"], " Time": records["time"]}
        return first | {" Is_CH": original[" Is_CH"], " who CH": prefix + head} | original

    with csv_file(folder / "wsn-ds.csv", scenario.labels, "Attack type") as write:
        yield lambda records: write(as_wsn_ds(as_happened(records)))
